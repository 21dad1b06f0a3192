package dev.sluice.http;

import dev.sluice.task.Refusal;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.Optional;
import java.util.function.Function;

/** Reads a body whatever its content type says, and refuses one past its limit as soon as that is known. */
public final class RequestBody {
    /** Parsing more than this would hold up the other connections of an event loop. */
    private static final int PARSED_IN_PLACE = 256 * 1024;

    private RequestBody() {}

    /** {@code subject} begins a sentence, as in "A task". */
    public static <T> Uni<T> parse(HttpServerRequest request, int limit, String subject, Function<byte[], T> parser) {
        accept(request, limit, subject);
        return read(request, limit, subject).chain(body -> {
            Uni<T> parsed = Uni.createFrom().item(() -> parser.apply(body));
            return body.length > PARSED_IN_PLACE
                    ? parsed.runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
                    : parsed;
        });
    }

    /** Checks the declared length, and only then asks a waiting client for the body. */
    public static void accept(HttpServerRequest request, long limit, String subject) {
        if (declaredBytes(request).orElse(0L) > limit) {
            throw tooLarge(limit, subject);
        }
        if (request.headers().contains(HttpHeaders.EXPECT, HttpHeaders.CONTINUE, true)) {
            request.response().writeContinue();
        }
    }

    static Optional<Long> declaredBytes(HttpServerRequest request) {
        return Optional.ofNullable(request.getHeader(HttpHeaders.CONTENT_LENGTH))
                .map(length -> Long.parseLong(length.strip()));
    }

    public static Refusal tooLarge(long limit, String subject) {
        String size = limit >= 1 << 30
                ? (limit >> 30) + " GB"
                : limit >= 1 << 20 ? (limit >> 20) + " MB" : (limit >> 10) + " KB";
        return new Refusal(413, subject + " may have at most " + size + ".");
    }

    private static Uni<byte[]> read(HttpServerRequest request, int limit, String subject) {
        return Uni.createFrom().emitter(reader -> {
            Buffer body = Buffer.buffer();
            if (request.isEnded()) {
                reader.complete(body.getBytes());
                return;
            }
            request.handler(part -> {
                        if (body.length() + part.length() > limit) {
                            reader.fail(tooLarge(limit, subject));
                        } else {
                            body.appendBuffer(part);
                        }
                    })
                    .exceptionHandler(cut -> reader.fail(new Refusal(400, "The body was cut off.")))
                    .endHandler(end -> reader.complete(body.getBytes()))
                    .resume();
        });
    }
}
