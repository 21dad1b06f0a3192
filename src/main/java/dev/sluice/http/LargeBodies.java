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
    private static final double HEAP_SHARE = 0.5;
    private static final int MOST_AT_ONCE = 64;
    private static final long SMALL_BYTES = 1 << 20;
    private static final int SMALL_AT_ONCE = 8;

    /** May block, and throws a {@code Refusal} for a body that is cut off or too large. */
    @FunctionalInterface
    public interface Reader<T> {
        T read(InputStream body) throws IOException;
    }

    private final Executor threads = Threads.upTo(Threads.fileReaders(HEAP_SHARE, 2, MOST_AT_ONCE), "sluice-upload");

    /** Bodies that are declared small do not wait behind slow large ones. */
    private final Executor smallThreads = Threads.upTo(SMALL_AT_ONCE, "sluice-small-upload");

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
                RequestBody.declaredBytes(request).orElse(limit) <= SMALL_BYTES ? smallThreads : threads);
        return Uni.createFrom().completionStage(read).emitOn(next -> context.runOnContext(now -> next.run()));
    }
}
