package dev.sluice.provider.wire;

import static dev.sluice.provider.wire.Fault.BAD_GENERATION;
import static dev.sluice.provider.wire.Fault.BAD_KEY;
import static dev.sluice.provider.wire.Fault.FORBIDDEN;
import static dev.sluice.provider.wire.Fault.MODERATED;
import static dev.sluice.provider.wire.Fault.NO_CREDIT;
import static dev.sluice.provider.wire.Fault.NO_FLEX_CAPACITY;
import static dev.sluice.provider.wire.Fault.PROVIDER_ERROR;
import static dev.sluice.provider.wire.Fault.RATE_LIMITED;
import static dev.sluice.provider.wire.Fault.REJECTED;
import static dev.sluice.provider.wire.Fault.TOO_LARGE;
import static dev.sluice.provider.wire.Fault.UNEXPLAINED;
import static dev.sluice.provider.wire.Fault.UNKNOWN_MODEL;
import static dev.sluice.provider.wire.Fault.UNSUPPORTED_FORMAT;

import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;

/**
 * The errors that Sluice knows on sight, for tasks, digests and live calls alike. The first form that fits decides.
 * The table is only a short cut: a 4xx that fits none is {@link Fault#UNEXPLAINED}, and blames nobody yet.
 */
final class ErrorForms {
    private interface Sign extends BiPredicate<ErrorBody, SentRequest> {}

    private record Form(Fault fault, IntPredicate statuses, Sign sign) {
        /** The status is sign enough. */
        Form(Fault fault, IntPredicate statuses) {
            this(fault, statuses, (error, request) -> true);
        }
    }

    private static final IntPredicate ANY_4XX = ErrorForms::isClientError;
    private static final IntPredicate BAD_REQUEST = status(400, 422);

    private static final List<Form> FORMS = List.of(
            // llama.cpp calls these its own errors. A few such tasks would pass for an outage.
            new Form(TOO_LARGE, status(500), opening("input (\\(\\d+ tokens\\) )?is too large to process")),
            new Form(REJECTED, status(500), opening("(image|audio) input is not supported")),
            new Form(PROVIDER_ERROR, ANY_4XX.negate().or(status(408))),

            // Throttles and single requests that look like an empty account.
            new Form(RATE_LIMITED, ANY_4XX, label("in_flight_budget_exhausted")), // OpenRouter
            new Form(TOO_LARGE, ANY_4XX, label("weight_exceeds_budget")), // OpenRouter
            new Form(RATE_LIMITED, status(400, 429), anywhere("/error-code#token-limit")), // DashScope
            new Form(NO_FLEX_CAPACITY, status(429), label("resource_unavailable", "flex_unavailable")), // OpenAI
            new Form(NO_FLEX_CAPACITY, status(429), opening("flex does not have sufficient resources")), // OpenAI
            new Form(NO_FLEX_CAPACITY, status(498)), // Groq

            // The account's money.
            new Form(NO_CREDIT, status(402)),
            new Form(
                    NO_CREDIT,
                    ANY_4XX,
                    label(
                            "insufficient_quota",
                            "credit_balance_exhausted",
                            "api_key_spend_limit_exceeded",
                            "organization_spend_limit_exceeded",
                            "project_spend_limit_exceeded",
                            "organization_usage_limit_exceeded",
                            "billing_hard_limit_reached",
                            "billing_not_active",
                            "billing_error", // Anthropic
                            "enforced_spend_limit_reached", // Anthropic
                            "blocked_api_access", // Groq
                            "budget_exceeded", // LiteLLM
                            "arrearage", // DashScope
                            "exceeded_current_quota_error")), // Moonshot
            new Form(NO_CREDIT, status(429), label("1113")), // Zhipu
            new Form(
                    NO_CREDIT,
                    ANY_4XX,
                    opening(
                            "your credit balance is too low", // Anthropic
                            "you have reached your specified (\\w+ )?api usage limits", // Anthropic
                            "your team \\S+ has either used all available credits", // xAI
                            "your prepayment credits are depleted", // Gemini
                            "your (project|billing account) has exceeded its (monthly )?spending cap")), // Gemini

            // A 429 is a matter of waiting, unless the request is above the whole allowance.
            new Form(TOO_LARGE, ANY_4XX, opening("request too large")),
            new Form(RATE_LIMITED, status(429)),

            // The model, the key and the region.
            new Form(
                    UNKNOWN_MODEL,
                    ANY_4XX,
                    label(
                            "model_not_found",
                            "invalid_model", // Mistral
                            "model_decommissioned", // Groq
                            "model_not_available", // Together
                            "deploymentnotfound")), // Azure
            new Form(BAD_KEY, status(401)),
            new Form(REJECTED, BAD_REQUEST, opening("the file \\S+ is not in an active state")), // Gemini
            new Form(
                    BAD_KEY,
                    ANY_4XX,
                    label(
                            "invalid_api_key",
                            "authentication_error", // Anthropic
                            "organization_restricted", // Groq
                            "api_key_invalid", // Gemini
                            "failed_precondition")), // Gemini, in a region that it does not serve
            new Form(
                    BAD_KEY,
                    BAD_REQUEST,
                    opening(
                            "api key not valid|please pass a valid api key", // Gemini
                            "incorrect api key provided")), // xAI
            new Form(
                    UNKNOWN_MODEL,
                    BAD_REQUEST,
                    opening(
                            "invalid model",
                            "model not exist", // DeepSeek
                            "model not found|the model \\S+ does not exist", // xAI
                            "the provided model identifier is invalid", // Bedrock
                            ".* is not a valid model id$")), // OpenRouter

            // This one request: its size,
            new Form(TOO_LARGE, status(413)),
            new Form(
                    TOO_LARGE,
                    ANY_4XX,
                    label(
                            "context_length_exceeded",
                            "string_above_max_length",
                            "request_too_large", // Anthropic
                            "exceed_context_size_error", // llama.cpp
                            "1261")), // Zhipu
            new Form(
                    TOO_LARGE,
                    BAD_REQUEST,
                    opening(
                            "this model's maximum (context|prompt) length", // vLLM, xAI
                            "prompt is too long", // Anthropic
                            "(<400> \\S+ )?range of input length should be", // DashScope
                            "(invalid request: )?your request exceeded model token limit")), // Moonshot

            // its content,
            new Form(BAD_GENERATION, BAD_REQUEST, label("json_validate_failed")), // Groq
            new Form(MODERATED, status(403), (error, request) -> error.givesModerationReasons()), // OpenRouter
            new Form(
                    REJECTED,
                    BAD_REQUEST,
                    label(
                            "content_filter", // Azure, Moonshot
                            "content_policy_violation",
                            "invalid_prompt",
                            "data_inspection_failed", // DashScope
                            "1301")), // Zhipu
            new Form(REJECTED, BAD_REQUEST, opening("content exists risk")), // DeepSeek

            // a stored thing that it refers to. Any other 404 is a wrong model or address, which look alike.
            new Form(REJECTED, status(404), ErrorForms::namesAField),
            new Form(
                    REJECTED,
                    status(404),
                    anywhere(
                            "vector[ _]store|no such file object",
                            "(file|response|item|conversation|container|prompt) with id",
                            "\\b(vs_|file[-_]\\d|file-|resp_|conv_|cntr_|pmpt_)\\w")),
            new Form(UNKNOWN_MODEL, status(404)),
            new Form(FORBIDDEN, status(403)),

            // Few providers have a code for a prompt that is too long or a format that is not taken.
            new Form(
                    TOO_LARGE,
                    BAD_REQUEST,
                    ownWords(
                            "context[ _](length|window|size|limit)|maximum context|max_model_len",
                            "(prompt|input|request|message|text|length)s? (is |are |was )?too (long|large|big)",
                            "too many (input )?tokens|reduce the length|range of input length",
                            "exceed(s|ed)? (the )?(model |max |maximum )?(number of tokens|token limit|(input|prompt) length)",
                            "total message size \\d+ exceeds|prompt token count of \\d+ exceeds")),
            new Form(
                    UNSUPPORTED_FORMAT,
                    BAD_REQUEST,
                    ownWords(
                            "response[ _.]?(format|mime)|schema|json[ _](object|mode)",
                            "structured[ _]output|guided[ _]|grammar")),

            // A field of the request. The type "invalid_request_error" proves nothing: account errors have it too.
            new Form(REJECTED, ANY_4XX, ErrorForms::namesAField),
            new Form(
                    REJECTED,
                    BAD_REQUEST,
                    label("missing_required_parameter", "unknown_parameter", "unsupported_parameter")),
            new Form(REJECTED, BAD_REQUEST, anywhere("extra_forbidden|\"loc\":\\[\"body\""))); // Mistral, vLLM

    private static final Set<String> RATE_LABELS =
            Set.of("rate_limit_exceeded", "rate_limit_error", "rate_limited", "resource_exhausted");
    private static final Set<String> BAD_REQUEST_LABELS = Set.of("invalid_request_error");

    private ErrorForms() {}

    static Fault classify(int status, ErrorBody error, SentRequest request) {
        for (Form form : FORMS) {
            if (form.statuses().test(status) && form.sign().test(error, request)) {
                return form.fault();
            }
        }
        return UNEXPLAINED;
    }

    /** For an error that came with a success status, and so has to say itself what it is. */
    static Fault classifyInside(ErrorBody error, SentRequest request) {
        if (error.status() != 0) {
            return classify(error.status(), error, request);
        } else if (error.labelled(RATE_LABELS)) {
            return classify(429, error, request);
        }
        Fault fault = classify(400, error, request);
        boolean vague = fault == UNEXPLAINED || fault == UNSUPPORTED_FORMAT;
        return vague && !error.labelled(BAD_REQUEST_LABELS) ? PROVIDER_ERROR : fault;
    }

    private static boolean isClientError(int status) {
        return status / 100 == 4;
    }

    private static boolean namesAField(ErrorBody error, SentRequest request) {
        return !error.param().equals("model") && request.hasField(error.param());
    }

    private static IntPredicate status(Integer... statuses) {
        return Set.of(statuses)::contains;
    }

    /** The error's code, type or a like field, in lower case. */
    private static Sign label(String... names) {
        Set<String> labels = Set.of(names);
        return (error, request) -> error.labelled(labels);
    }

    /** The first words of the message, which are the provider's own whatever it goes on to quote. */
    private static Sign opening(String... patterns) {
        Pattern words = anyOf(patterns);
        return (error, request) -> words.matcher(error.message()).lookingAt();
    }

    private static Sign anywhere(String... patterns) {
        Pattern words = anyOf(patterns);
        return (error, request) -> words.matcher(error.message()).find();
    }

    /** Words anywhere in the error, even in another that it wraps, unless they are quoted from the request. */
    private static Sign ownWords(String... patterns) {
        Pattern words = anyOf(patterns);
        return (error, request) -> request.isNotTheSourceOf(words, error.text());
    }

    private static Pattern anyOf(String... patterns) {
        return Pattern.compile(String.join("|", patterns), Pattern.CASE_INSENSITIVE);
    }
}
