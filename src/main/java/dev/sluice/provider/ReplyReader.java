package dev.sluice.provider;

import dev.sluice.quota.Observation;
import dev.sluice.task.Endpoint;
import dev.sluice.task.Usage;
import io.vertx.core.MultiMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Says what a provider's answer means, in any of the dialects that docs/quota.md lists. */
public final class ReplyReader {
    private static final List<String> REQUEST_IDS =
            List.of("x-request-id", "request-id", "apim-request-id", "mistral-correlation-id");
    private static final int LONGEST_REQUEST_ID = 200;

    private final int status;
    private final MultiMap headers;
    private final long now;

    private ReplyReader(int status, MultiMap headers, long now) {
        this.status = status;
        this.headers = headers;
        this.now = now;
    }

    /** A success is one JSON object that holds no error and has the shape of this endpoint's answers. */
    public static Verdict read(Endpoint endpoint, int status, MultiMap headers, byte[] body, long now) {
        return new ReplyReader(status, headers, now).judge(endpoint, body);
    }

    /** Reads the data of one event of a streamed answer. What is no JSON object, such as the last, holds nothing. */
    public static Chunk readChunk(byte[] data) {
        AnswerScan scan = AnswerScan.of(data);
        if (scan == null) {
            return Chunk.PLAIN;
        }
        ErrorBody error = scan.error(data);
        if (error == null) {
            return scan.usage() == null ? Chunk.PLAIN : new Chunk(scan.usage(), null);
        }
        var reader = new ReplyReader(200, MultiMap.caseInsensitiveMultiMap(), 0);
        return new Chunk(scan.usage(), reader.failure(Fault.inside(error), error, scan.usage()));
    }

    private Verdict judge(Endpoint endpoint, byte[] body) {
        if (status < 200 || status > 299) {
            ErrorBody error = ErrorBody.parse(body);
            return failure(Fault.of(status, error), error, null);
        }
        AnswerScan scan = AnswerScan.of(body);
        if (scan == null) {
            ErrorBody error = ErrorBody.parse(body);
            return error.status() != 0 ? failure(Fault.inside(error), error, null) : invalid("one JSON object", null);
        }
        ErrorBody error = scan.error(body);
        if (error != null) {
            return failure(Fault.inside(error), error, scan.usage());
        } else if (!scan.answers(endpoint)) {
            return invalid("an answer of " + endpoint.path(), scan.usage());
        }
        var answered = new Observation(
                Observation.Kind.ANSWERED, RateHeaders.meters(headers, now), Observation.NO_HINT, scan.usage());
        return new Verdict(answered, null, null, requestId(), scan.finishReason(endpoint));
    }

    private Verdict invalid(String expected, @Nullable Usage usage) {
        return failure(Fault.INVALID_ANSWER, ErrorBody.saying("the body is not " + expected), usage);
    }

    private Verdict failure(Fault fault, ErrorBody error, @Nullable Usage usage) {
        long hint =
                fault == Fault.RATE_LIMITED ? RetryHint.ofRefusal(headers, error, now) : RetryHint.stated(headers, now);
        String message = "HTTP " + status + ": " + (error.message().isEmpty() ? "no message" : error.message());
        return new Verdict(
                new Observation(fault.kind, RateHeaders.meters(headers, now), hint, usage),
                fault.errorCode(),
                message,
                requestId());
    }

    private @Nullable String requestId() {
        for (String name : REQUEST_IDS) {
            String id = headers.get(name);
            if (id != null && id.length() <= LONGEST_REQUEST_ID) {
                return id;
            }
        }
        return null;
    }
}
