package dev.sluice.provider.wire;

import dev.sluice.quota.facts.Observation.Kind;

/** What can be wrong with an answer: what the governor learns from it, and the task's {@code errorCode}. */
public enum Fault {
    RATE_LIMITED(Kind.RATE_LIMITED, "rate_limited"),
    NO_FLEX_CAPACITY(Kind.NO_FLEX_CAPACITY, "rate_limited"),
    PROVIDER_ERROR(Kind.UNAVAILABLE, "provider_error"),
    INVALID_ANSWER(Kind.UNAVAILABLE, "invalid_answer"),
    OTHER_VECTORS(Kind.OTHER_VECTORS, "invalid_answer"),
    BAD_KEY(Kind.BAD_KEY, "bad_key"),
    NO_CREDIT(Kind.NO_CREDIT, "no_credit"),
    UNKNOWN_MODEL(Kind.UNKNOWN_MODEL, "unknown_model"),
    FORBIDDEN(Kind.FORBIDDEN, "forbidden"),
    /** A 403 that is known to be about this prompt. */
    MODERATED(Kind.REJECTED, "forbidden"),
    REJECTED(Kind.REJECTED, "rejected"),
    TOO_LARGE(Kind.REJECTED, "too_large"),
    /** The model does not take this {@code response_format}, or this schema. */
    UNSUPPORTED_FORMAT(Kind.REJECTED, "rejected"),
    /** The model wrote bad JSON, and the provider reports that as the caller's mistake. */
    BAD_GENERATION(Kind.REJECTED, "rejected"),
    UNEXPLAINED(Kind.UNEXPLAINED, "rejected"),
    /** A filter, or the model's own refusal, left no content. */
    REFUSED(Kind.ANSWERED, "refused"),
    /** The output cap was reached before there was any content. */
    CUT_OFF(Kind.ANSWERED, "cut_off"),
    /** The provider goes on with the work in the background. Asking again would start it a second time. */
    UNFINISHED(Kind.ANSWERED, "invalid_answer");

    private final Kind kind;
    private final String errorCode;

    Fault(Kind kind, String errorCode) {
        this.kind = kind;
        this.errorCode = errorCode;
    }

    public Kind kind() {
        return kind;
    }

    public String errorCode() {
        return errorCode;
    }
}
