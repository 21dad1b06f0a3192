package dev.sluice.http;

import dev.sluice.store.Store;
import dev.sluice.task.Threads;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.WebServerRequest;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps large bodies within the heap: a file is read as a stream on one of a few threads, and a body that is held whole
 * takes a part of a {@link BodyRoom}. The others wait their turn.
 */
@Singleton
public final class LargeBodies {
    private static final double ROOM_SHARE = 0.25;
    private static final double ANSWERS_SHARE = 0.125;
    private static final double READERS_SHARE = 0.5;
    private static final int MOST_AT_ONCE = 64;
    private static final long SMALL_BYTES = 1 << 20;
    private static final int SMALL_AT_ONCE = 8;

    /** May block, and throws a {@code Refusal} for a body that is cut off or too large. */
    @FunctionalInterface
    public interface Reader<T> {
        T read(InputStream body) throws IOException;
    }

    private record Readers(int count, Executor threads, AtomicInteger bodies) {
        Readers(int count, String name) {
            this(count, Threads.upTo(count, name), new AtomicInteger());
        }

        boolean keepOthersWaiting() {
            return bodies.get() > count;
        }
    }

    private final Readers large = new Readers(Threads.fileReaders(READERS_SHARE, 2, MOST_AT_ONCE), "sluice-upload");

    /** Bodies that are declared small do not wait behind slow large ones. */
    private final Readers small = new Readers(SMALL_AT_ONCE, "sluice-small-upload");

    private final Store store;
    private final BodyRoom room;
    private final BodyRoom answers;

    LargeBodies(Store store) {
        this.store = store;
        long heap = Runtime.getRuntime().maxMemory();
        this.room = BodyRoom.forRequests(store.engine(), (long) (heap * ROOM_SHARE));
        this.answers = BodyRoom.forAnswers(store.engine(), (long) (heap * ANSWERS_SHARE));
    }

    public AnswerTurn turnToAnswer(HttpServerRequest request) {
        return new AnswerTurn(answers, request);
    }

    /** Call on the request's event loop, where the {@code Uni} also goes on. {@code subject} begins a sentence. */
    public <T> Uni<T> read(HttpServerRequest request, long limit, String subject, Reader<T> reader) {
        Readers readers = RequestBody.accept(request, limit, subject) <= SMALL_BYTES ? small : large;
        Context context = Vertx.currentContext();
        var body = new BodyStream(request, limit, subject, readers::keepOthersWaiting);
        readers.bodies().incrementAndGet();
        // Not on the Uni's subscription, whose cancelling would interrupt the thread while it tidies up.
        CompletableFuture<T> read = CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return reader.read(body);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    } finally {
                        readers.bodies().decrementAndGet();
                    }
                },
                readers.threads());
        return Uni.createFrom().completionStage(read).emitOn(next -> context.runOnContext(now -> next.run()));
    }

    /** The claim lasts until the call is answered or its caller leaves. */
    BodyRoom.Claim claimRoom(HttpServerRequest request, BodyRoom.Guest body, long mostBytes) {
        BodyRoom.Claim claim = room.claim(body, mostBytes);
        if (request.response().closed()) {
            claim.release();
        }
        ((WebServerRequest) request).routingContext().addEndHandler(end -> {
            if (end.succeeded()) {
                claim.release();
            } else {
                // The body may still wait for the writer, which takes writes in order.
                store.write(tx -> claim).subscribe().with(BodyRoom.Claim::release, storeAway -> claim.release());
            }
        });
        return claim;
    }
}
