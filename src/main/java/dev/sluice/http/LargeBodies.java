package dev.sluice.http;

import dev.sluice.task.Threads;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Reads bodies too large to hold, each on a thread of its own. Those that the heap has no room for wait their turn. */
@Singleton
public final class LargeBodies {
    private static final long HEAP_FOR_EACH = 64 << 20;
    private static final int MOST_AT_ONCE = 64;

    /** May block, and throws a {@code Refusal} for a body that is cut off or too large. */
    @FunctionalInterface
    public interface Reader<T> {
        T read(InputStream body) throws IOException;
    }

    private final Executor threads = Threads.upTo(
            (int) Math.max(2, Math.min(MOST_AT_ONCE, Runtime.getRuntime().maxMemory() / HEAP_FOR_EACH)),
            "sluice-upload");

    /** Call on the request's event loop, where the {@code Uni} also goes on. {@code subject} begins a sentence. */
    public <T> Uni<T> read(HttpServerRequest request, long limit, String subject, Reader<T> reader) {
        RequestBody.accept(request, limit, subject);
        Context context = Vertx.currentContext();
        var body = new BodyStream(request, limit, subject);
        // Not on the Uni's subscription, whose cancelling would interrupt the thread while it tidies up.
        CompletableFuture<T> read = CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return reader.read(body);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                threads);
        return Uni.createFrom().completionStage(read).emitOn(next -> context.runOnContext(now -> next.run()));
    }
}
