package dev.sluice.provider.wire;

import dev.langchain4j.model.output.FinishReason;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Usage;
import dev.sluice.quota.facts.Observation;
import dev.sluice.support.json.Json;
import io.vertx.core.MultiMap;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Judges one answer. A success is one JSON object that holds no error and is of use to whoever asked. */
final class ReplyReader {
    private static final List<String> REQUEST_IDS =
            List.of("x-request-id", "request-id", "apim-request-id", "mistral-correlation-id");
    private static final int LONGEST_REQUEST_ID = 200;

    /** Stands for the model's own cap where the request sets none. */
    private static final int USUAL_OUTPUT_CAP = 8_192;

    private final SentRequest request;
    private final int status;
    private final MultiMap headers;
    private final long now;
    private @Nullable Usage usage;
    private @Nullable String finishReason;

    ReplyReader(SentRequest request, int status, MultiMap headers, long now) {
        this.request = request;
        this.status = status;
        this.headers = headers;
        this.now = now;
    }

    /** What is no JSON object, such as a stream's last event, holds nothing. */
    static Chunk judgeChunk(byte[] data) {
        AnswerScan scan = AnswerScan.of(data);
        if (scan == null) {
            return Chunk.TEXT;
        }
        ErrorBody error = scan.error();
        if (error == null) {
            return new Chunk(true, scan.usage(), null);
        }
        var reader = new ReplyReader(SentRequest.UNKNOWN, 200, MultiMap.caseInsensitiveMultiMap(), 0);
        reader.usage = scan.usage();
        return new Chunk(true, scan.usage(), reader.failureInside(error));
    }

    Verdict judge(Endpoint endpoint, byte[] body) {
        if (status < 200 || status > 299) {
            return judgeError(ErrorBody.parse(body));
        }
        if (!endpoint.runsModel() && endpoint != Endpoint.MODELS) {
            // The usage and the error in a stored response are those of the request that made it.
            return body.length == 0 || AnswerScan.isOneObject(body) ? answered() : invalid("one JSON object");
        }
        AnswerScan scan = AnswerScan.of(body);
        if (scan == null) {
            return judgeOddBody(endpoint, body);
        }
        usage = scan.usage();
        ErrorBody error = scan.error();
        if (error != null) {
            return failureInside(error);
        }
        return switch (endpoint) {
            case CHAT, RESPONSES, MESSAGES -> judgeCompletion(endpoint, scan);
            case EMBEDDINGS ->
                scan.vectors() >= request.embeddingInputs() ? answered() : invalid("a vector for each input");
            case MODELS -> scan.hasData() ? answered() : invalid("a list of models");
            // These are only relayed, so their use is for the caller to judge.
            default -> answered();
        };
    }

    private Verdict judgeError(ErrorBody error) {
        // Gemini says that flex is full as it says that it is overloaded.
        Fault fault = status == 503 && request.asksForFlex()
                ? Fault.NO_FLEX_CAPACITY
                : ErrorForms.classify(status, error, request);
        boolean passing =
                (status == 409 || fault == Fault.UNEXPLAINED) && "true".equalsIgnoreCase(headers.get("x-should-retry"));
        return failure(passing ? Fault.PROVIDER_ERROR : fault, error);
    }

    private Verdict judgeOddBody(Endpoint endpoint, byte[] body) {
        ErrorBody error = ErrorBody.parse(body);
        if (error.status() != 0) {
            return failureInside(error);
        }
        // Together lists its models in a bare array.
        return endpoint == Endpoint.MODELS && isArray(body) ? answered() : invalid("one JSON object");
    }

    private static boolean isArray(byte[] body) {
        try {
            return Json.MAPPER.readTree(body).isArray();
        } catch (IOException malformed) {
            return false;
        }
    }

    private Verdict judgeCompletion(Endpoint endpoint, AnswerScan scan) {
        if (scan.unfinished()) {
            return failure(Fault.UNFINISHED, ErrorBody.saying("the response is still running in the background"));
        }
        Completion completion = scan.completion();
        FinishReason reason = completion.finishReason();
        boolean present = scan.hasCompletion(endpoint);
        if (!present && reason != FinishReason.CONTENT_FILTER && spentMostOfItsCap(endpoint)) {
            reason = FinishReason.LENGTH;
        }
        boolean usable = present && completion.hasContent();
        if (!usable && reason == FinishReason.CONTENT_FILTER) {
            String refusal = completion.refusal();
            return empty(
                    Fault.REFUSED,
                    reason,
                    refusal == null ? "a content filter stopped the answer" : "the model refused: " + refusal);
        } else if (!usable && reason == FinishReason.LENGTH) {
            return empty(Fault.CUT_OFF, reason, "the limit on output was reached before the model wrote any answer");
        } else if (!usable && !(present && reason == FinishReason.STOP)) {
            // Only a model that stopped of its own accord may have had nothing to say.
            return invalid("an answer of " + endpoint.path());
        }
        finishReason = nameOf(reason);
        return answered();
    }

    /** When reasoning uses up the cap, Gemini may send no choice at all, and only the usage tells why. */
    private boolean spentMostOfItsCap(Endpoint endpoint) {
        return usage != null
                && usage.outputTokens() > 0
                && 2 * usage.outputTokens() >= request.demand(endpoint).mostOutput(USUAL_OUTPUT_CAP);
    }

    private static String nameOf(FinishReason reason) {
        return switch (reason) {
            case LENGTH -> "length";
            case CONTENT_FILTER -> "content_filter";
            case TOOL_EXECUTION -> "tool_calls";
            case STOP, OTHER -> "stop";
        };
    }

    private Verdict answered() {
        var observation = new Observation(
                Observation.Kind.ANSWERED, RateHeaders.meters(headers, now), Observation.NO_HINT, usage);
        return new Verdict(observation, null, null, requestId(), finishReason, null);
    }

    private Verdict empty(Fault fault, FinishReason reason, String message) {
        finishReason = nameOf(reason);
        return failure(fault, ErrorBody.saying(message));
    }

    private Verdict invalid(String expected) {
        return failure(Fault.INVALID_ANSWER, ErrorBody.saying("the body is not " + expected));
    }

    private Verdict failureInside(ErrorBody error) {
        return failure(ErrorForms.classifyInside(error, request), error);
    }

    private Verdict failure(Fault fault, ErrorBody error) {
        long hint =
                fault == Fault.RATE_LIMITED ? RetryHint.ofRefusal(headers, error, now) : RetryHint.stated(headers, now);
        String message = "HTTP " + status + ": " + (error.message().isEmpty() ? "no message" : error.message());
        return new Verdict(
                new Observation(fault.kind(), RateHeaders.meters(headers, now), hint, usage),
                fault.errorCode(),
                message,
                requestId(),
                finishReason,
                fault);
    }

    private @Nullable String requestId() {
        return requestId(headers);
    }

    static @Nullable String requestId(MultiMap headers) {
        for (String name : REQUEST_IDS) {
            String id = headers.get(name);
            if (id != null && id.length() <= LONGEST_REQUEST_ID) {
                return id;
            }
        }
        return null;
    }
}
