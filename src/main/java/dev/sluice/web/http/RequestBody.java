package dev.sluice.web.http;

import dev.sluice.support.ApiError;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.function.Function;

/** Reads a body whatever its content type says, and refuses one past its limit as soon as that is known. */
public final class RequestBody {
    /** Parsing more than this would hold up the other connections of an event loop. */
    private static final int PARSED_IN_PLACE = 256 * 1024;

    private RequestBody() {}

    /** {@code subject} begins a sentence, as in "A task". */
    public static <T> Uni<T> parse(HttpServerRequest request, int limit, String subject, Function<byte[], T> parser) {
        return WholeBody.read(request, (int) accept(request, limit, subject), subject)
                .chain(body -> {
                    Uni<T> parsed = Uni.createFrom().item(() -> parser.apply(body));
                    return body.length > PARSED_IN_PLACE
                            ? parsed.runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
                            : parsed;
                });
    }

    /** Checks the declared length, and only then asks a waiting client for the body. Returns the most that may come. */
    static long accept(HttpServerRequest request, long limit, String subject) {
        String declared = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        long mostBytes = declared == null ? limit : Long.parseLong(declared.strip());
        if (mostBytes > limit) {
            throw tooLarge(limit, subject);
        }
        if (request.headers().contains(HttpHeaders.EXPECT, HttpHeaders.CONTINUE, true)) {
            request.response().writeContinue();
        }
        return mostBytes;
    }

    public static ApiError tooLarge(long limit, String subject) {
        String size = limit >= 1 << 30
                ? (limit >> 30) + " GB"
                : limit >= 1 << 20 ? (limit >> 20) + " MB" : (limit >> 10) + " KB";
        return new ApiError(413, subject + " may have at most " + size + ".");
    }

    static ApiError cutOff() {
        return new ApiError(400, "The body was cut off.");
    }
}
