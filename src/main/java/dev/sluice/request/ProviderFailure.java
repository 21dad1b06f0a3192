package dev.sluice.request;

import dev.sluice.provider.wire.Fault;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.quota.facts.Observation.Kind;
import org.jspecify.annotations.Nullable;

/** A request that brought no usable answer. */
public final class ProviderFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String code;
    private final boolean retryable;
    private final int status;
    private final byte @Nullable [] body;
    private @Nullable Fault fault;

    public ProviderFailure(String code, String message, boolean retryable, int status, byte @Nullable [] body) {
        super(message, null, false, false);
        this.code = code;
        this.retryable = retryable;
        this.status = status;
        this.body = body;
    }

    /** Null if the verdict is a success. */
    public static @Nullable ProviderFailure of(Verdict verdict, int status, byte[] body) {
        String code = verdict.errorCode();
        if (code == null) {
            return null;
        }
        Kind kind = verdict.observation().kind();
        boolean retryable = kind == Kind.RATE_LIMITED || kind == Kind.NO_FLEX_CAPACITY || kind == Kind.UNAVAILABLE;
        var failure = new ProviderFailure(
                code, String.valueOf(verdict.message()), retryable, status, body.length == 0 ? null : body);
        failure.fault = verdict.fault();
        return failure;
    }

    /** An answer that came with a 200 and is of no use, though asking again may help. */
    public static ProviderFailure invalidAnswer(String message) {
        return new ProviderFailure("invalid_answer", message, true, 200, null);
    }

    /** An answer that came with a 200 and would be no better the next time, such as a refusal. */
    public static ProviderFailure finalAnswer(Fault fault, String message) {
        var failure = new ProviderFailure(fault.errorCode(), message, false, 200, null);
        failure.fault = fault;
        return failure;
    }

    /** What was wrong with the answer, or null if no whole answer came. */
    public @Nullable Fault fault() {
        return fault;
    }

    /** The task's {@code errorCode}. */
    public String code() {
        return code;
    }

    public boolean retryable() {
        return retryable;
    }

    /** The HTTP status, or 0 if none came. */
    public int status() {
        return status;
    }

    /** The provider's error body, with its key taken out. */
    public byte @Nullable [] body() {
        return body;
    }

    public String detail() {
        return String.valueOf(getMessage());
    }
}
