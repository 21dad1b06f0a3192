package dev.sluice.web.http;

import dev.sluice.store.Store;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.WebServerRequest;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Keeps large bodies within the heap: a file is read as a stream on one of a few threads, and a body that is held whole
 * takes a part of the {@link MemoryBudget}. The others wait their turn.
 */
@Singleton
public final class LargeBodies {
    private static final int MOST_AT_ONCE = 64;
    private static final long SMALL_BYTES = 1 << 20;
    private static final int SMALL_AT_ONCE = 8;

    /** May block, and throws an {@code ApiError} for a body that is cut off or too large. */
    @FunctionalInterface
    public interface Reader<T> {
        T read(InputStream body) throws IOException;
    }

    private final FileReaders large;

    /** Bodies that are declared small do not wait behind slow large ones. */
    private final FileReaders small;

    private final Store store;
    private final SlowClientGuard guard;
    private final MemoryBudget memory;

    LargeBodies(Store store, Scheduler loop, MemoryBudget memory) {
        this.store = store;
        this.memory = memory;
        this.guard = new SlowClientGuard(loop);
        BooleanSupplier shared = () -> store.controls().tenants().any();
        this.large = new FileReaders(memory.fileReaders(2, MOST_AT_ONCE), "sluice-upload", shared);
        this.small = new FileReaders(SMALL_AT_ONCE, "sluice-small-upload", shared);
    }

    public ResponseMemory responseMemory(HttpServerRequest request) {
        return new ResponseMemory(guard, memory, request);
    }

    /** Call on the request's event loop, where the {@code Uni} also goes on. {@code subject} begins a sentence. */
    public <T> Uni<T> read(HttpServerRequest request, long limit, String subject, Reader<T> reader) {
        long mostBytes = RequestBody.accept(request, limit, subject);
        FileReaders readers = mostBytes <= SMALL_BYTES ? small : large;
        Context context = Vertx.currentContext();
        var body = new BodyStream(request, limit, subject, readers::keepOthersWaiting);

        // Not on the Uni's subscription, whose cancelling would interrupt the thread while it tidies up.
        CompletableFuture<T> read = CompletableFuture.supplyAsync(
                () -> {
                    try (MemoryBudget.Claim claim = memory.claim(Use.FILES)) {
                        claim.set(Math.min(MemoryBudget.FILE_READER_BYTES, SlowClientGuard.REQUEST_COPIES * mostBytes));
                        return reader.read(body);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                work -> readers.read(Caller.of(request).tenant(), work));
        return Uni.createFrom().completionStage(read).emitOn(next -> context.runOnContext(now -> next.run()));
    }

    /** Sends an answer that the claim counts. A caller who stops reading it while others wait is disconnected. */
    public Uni<Void> send(HttpServerRequest request, String type, byte[] body, MemoryBudget.Claim claim) {
        Uni<Void> sent = Answers.send(request.response(), type, List.of(body));
        return body.length <= Answers.SMALL_BYTES
                ? sent
                : sent.eventually(guard.watch(new ReadingClient(request), claim, Long.MAX_VALUE)::end);
    }

    /** The transfer lasts until the call is answered or its caller leaves. */
    SlowClientGuard.Transfer admit(HttpServerRequest request, SlowClientGuard.Client body) {
        SlowClientGuard.Transfer transfer =
                guard.watch(body, memory.claim(Use.REQUESTS), SlowClientGuard.LONGEST_WAIT_MS);
        // The body of a caller who left may still wait for the writer, which takes writes in order.
        endWithCall(
                request,
                transfer::end,
                () -> store.write(tx -> transfer)
                        .eventually(transfer::end)
                        .subscribe()
                        .with(written -> {}, StoreFaults.logUnlessOutage("Waiting for the writer")));
        return transfer;
    }

    static void endWithCall(HttpServerRequest request, Runnable onAnswered, Runnable onLeft) {
        ((WebServerRequest) request)
                .routingContext()
                .addEndHandler(end -> (end.succeeded() ? onAnswered : onLeft).run());
        if (request.response().closed()) {
            onLeft.run();
        }
    }
}
