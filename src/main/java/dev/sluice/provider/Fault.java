package dev.sluice.provider;

import dev.sluice.quota.Observation.Kind;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/** What can be wrong with an answer, and how to tell. Words in a message decide only what no field tells apart. */
enum Fault {
    RATE_LIMITED(Kind.RATE_LIMITED),
    PROVIDER_ERROR(Kind.UNAVAILABLE),
    INVALID_ANSWER(Kind.UNAVAILABLE),
    BAD_KEY(Kind.BAD_KEY),
    NO_CREDIT(Kind.NO_CREDIT),
    UNKNOWN_MODEL(Kind.UNKNOWN_MODEL),
    FORBIDDEN(Kind.FORBIDDEN),
    REJECTED(Kind.REJECTED),
    TOO_LARGE(Kind.REJECTED);

    private static final int GROQ_FLEX_TIER_FULL = 498;

    private static final Set<String> NO_CREDIT_LABELS = Set.of(
            "insufficient_quota",
            "credit_balance_exhausted",
            "organization_spend_limit_exceeded",
            "project_spend_limit_exceeded",
            "organization_usage_limit_exceeded",
            "enforced_spend_limit_reached",
            "billing_hard_limit_reached",
            "billing_not_active",
            "billing_error");
    private static final Set<String> BAD_KEY_LABELS =
            Set.of("invalid_api_key", "api_key_invalid", "authentication_error");
    private static final Set<String> UNKNOWN_MODEL_LABELS =
            Set.of("model_not_found", "invalid_model", "model_decommissioned", "deploymentnotfound");
    private static final Set<String> TOO_LARGE_LABELS =
            Set.of("context_length_exceeded", "exceed_context_size_error", "request_too_large");
    private static final Set<String> RATE_LABELS =
            Set.of("rate_limit_exceeded", "rate_limit_error", "rate_limited", "resource_exhausted");
    private static final Set<String> BAD_REQUEST_LABELS = Set.of("invalid_request_error", "invalid_prompt");

    private static final List<String> NEVER_FITS_WORDS = List.of("request too large");
    private static final List<String> TOO_LARGE_WORDS =
            List.of("this model's maximum context length", "prompt is too long");
    private static final List<String> NO_CREDIT_WORDS = List.of("your credit balance is too low");
    private static final List<String> BAD_KEY_WORDS = List.of("api key not valid", "please pass a valid api key");
    private static final List<String> UNKNOWN_MODEL_WORDS = List.of("invalid model", "model not exist");
    private static final Pattern LLAMA_TOO_LARGE =
            Pattern.compile("input (\\(\\d+ tokens\\) )?is too large to process");
    private static final List<String> LLAMA_UNSUPPORTED_WORDS =
            List.of("image input is not supported", "audio input is not supported");

    final Kind kind;

    Fault(Kind kind) {
        this.kind = kind;
    }

    String errorCode() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** For an error that came with a success status, and so has to say itself what it is. */
    static Fault inside(ErrorBody error) {
        if (error.status() != 0) {
            return of(error.status(), error);
        } else if (error.labelled(RATE_LABELS)) {
            return of(429, error);
        }
        Fault fault = of(400, error);
        return fault != REJECTED || error.labelled(BAD_REQUEST_LABELS) ? fault : PROVIDER_ERROR;
    }

    static Fault of(int status, ErrorBody error) {
        if (status == 500) {
            return ofServerError(error);
        } else if (status < 400 || status > 500 || status == 408 || status == GROQ_FLEX_TIER_FULL) {
            return PROVIDER_ERROR;
        } else if (status == 402 || error.labelled(NO_CREDIT_LABELS)) {
            return NO_CREDIT;
        } else if (status == 429) {
            return error.opensWith(NEVER_FITS_WORDS) ? TOO_LARGE : RATE_LIMITED;
        } else if (error.labelled(UNKNOWN_MODEL_LABELS)) {
            return UNKNOWN_MODEL;
        } else if (status == 401 || error.labelled(BAD_KEY_LABELS)) {
            return BAD_KEY;
        } else if (status == 413 || error.labelled(TOO_LARGE_LABELS)) {
            return TOO_LARGE;
        } else if (status == 404) {
            // A wrong address looks the same as a wrong model, and should keep the backlog too.
            return error.param().isEmpty() || error.param().equals("model") ? UNKNOWN_MODEL : REJECTED;
        }
        return status == 403 ? FORBIDDEN : ofBadRequest(error);
    }

    /** llama.cpp calls these its own errors. A few such tasks would pass for an outage, and hold their model. */
    private static Fault ofServerError(ErrorBody error) {
        if (LLAMA_TOO_LARGE.matcher(error.message()).lookingAt()) {
            return TOO_LARGE;
        }
        return error.opensWith(LLAMA_UNSUPPORTED_WORDS) ? REJECTED : PROVIDER_ERROR;
    }

    private static Fault ofBadRequest(ErrorBody error) {
        if (error.opensWith(NO_CREDIT_WORDS)) {
            return NO_CREDIT;
        } else if (error.opensWith(BAD_KEY_WORDS)) {
            return BAD_KEY;
        } else if (error.opensWith(UNKNOWN_MODEL_WORDS) || error.message().endsWith(" is not a valid model ID")) {
            return UNKNOWN_MODEL;
        }
        return error.opensWith(TOO_LARGE_WORDS) ? TOO_LARGE : REJECTED;
    }
}
