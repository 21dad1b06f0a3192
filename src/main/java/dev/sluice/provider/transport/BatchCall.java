package dev.sluice.provider.transport;

import dev.sluice.store.tasks.Chunks;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One HTTP call to a provider's Batch API. Its request and its answer pass a piece at a time. Lives on the event loop. */
final class BatchCall {
    /** A file of any size may take its time, as long as it moves. */
    private static final long SILENCE_MS = 120_000;

    private static final int BLOCK_BYTES = 512 << 10;

    /** As a buffer, a block, a line and its body. */
    private static final int COPIES = 4;

    private final Provider provider;
    private final Scheduler loop;
    private final MemoryBudget.Claim claim;
    private final UniEmitter<? super byte[]> caller;
    private final @Nullable Function<byte[], Uni<Void>> onLines;

    private Buffer unread = Buffer.buffer();
    private @Nullable HttpClientRequest request;
    private Scheduler.@Nullable Timer watch;
    private long heardAt;
    private boolean handingOn;
    private boolean over;

    /** With {@code onLines}, a good answer goes there in blocks of whole lines, and the caller gets none of it. */
    BatchCall(
            Provider provider,
            Scheduler loop,
            MemoryBudget memory,
            UniEmitter<? super byte[]> caller,
            @Nullable Function<byte[], Uni<Void>> onLines) {
        this.provider = provider;
        this.loop = loop;
        this.claim = memory.claim(MemoryBudget.Use.FILES);
        this.caller = caller;
        this.onLines = onLines;
    }

    /** {@code pieces} is subscribed to for each piece of the body, until it gives an empty one. */
    void send(Future<HttpClientRequest> opening, Uni<byte[]> pieces) {
        heardAt = loop.now();
        watchSilence();
        opening.onComplete(opened -> write(opened, pieces), this::broken);
    }

    private void write(HttpClientRequest opened, Uni<byte[]> pieces) {
        opened.exceptionHandler(this::broken);
        if (over) {
            opened.reset();
            return;
        }
        request = opened;
        opened.response().onComplete(this::read, this::broken);
        Chunks.untilDone(pieces.chain(piece -> {
                    heardAt = loop.now();
                    claim.set(over ? 0 : (long) COPIES * piece.length);
                    return Uni.createFrom()
                            .<Boolean>emitter(written -> (piece.length == 0
                                            ? opened.end()
                                            : opened.write(Buffer.buffer(piece)))
                                    .onComplete(done -> written.complete(piece.length > 0 && !over), this::broken));
                }))
                .subscribe()
                .with(done -> {}, this::fail);
    }

    private void read(HttpClientResponse answer) {
        Function<byte[], Uni<Void>> lines = answer.statusCode() / 100 == 2 ? onLines : null;
        answer.exceptionHandler(this::broken);
        answer.handler(part -> {
            if (over) {
                return;
            }
            heardAt = loop.now();
            unread.appendBuffer(part);
            claim.set((long) COPIES * unread.length());
            int whole = lines == null || unread.length() < BLOCK_BYTES ? 0 : endOfLines(part.length());
            if (lines != null && whole > 0) {
                answer.pause();
                handOn(lines, whole, answer::resume);
            } else if (unread.length() > claim.largestBody() / 2) {
                fail(new BatchRefusal(BatchRefusal.GONE, "an answer is too large for Sluice's memory"));
            }
        });
        answer.endHandler(end -> {
            if (lines == null) {
                conclude(answer.statusCode());
            } else if (!over) {
                handOn(lines, unread.length(), () -> conclude(answer.statusCode()));
            }
        });
    }

    /** After the last line break among the newest bytes, or 0. */
    private int endOfLines(int newest) {
        for (int at = unread.length(); at > unread.length() - newest; at--) {
            if (unread.getByte(at - 1) == '\n') {
                return at;
            }
        }
        return 0;
    }

    private void handOn(Function<byte[], Uni<Void>> lines, int length, Runnable then) {
        byte[] block = unread.getBytes(0, length);
        unread = unread.getBuffer(length, unread.length());
        handingOn = true;
        lines.apply(block)
                .emitOn(loop)
                .subscribe()
                .with(
                        done -> {
                            handingOn = false;
                            heardAt = loop.now();
                            then.run();
                        },
                        this::fail);
    }

    private void conclude(int status) {
        byte[] body = provider.secrets().removedFrom(unread.getBytes(), status >= 300);
        if (status / 100 != 2) {
            fail(new BatchRefusal(status, body));
        } else if (!over) {
            end();
            caller.complete(body);
        }
    }

    private void watchSilence() {
        heardAt = handingOn ? loop.now() : heardAt;
        if (loop.now() - heardAt >= SILENCE_MS) {
            fail(new BatchRefusal(0, "no answer came within " + SILENCE_MS / 1000 + " s"));
        } else {
            watch = loop.at(heardAt + SILENCE_MS, this::watchSilence);
        }
    }

    private void broken(Throwable cause) {
        fail(new BatchRefusal(0, "the connection failed: " + cause.getMessage()));
    }

    private void fail(Throwable cause) {
        if (!over) {
            end();
            if (request != null) {
                request.reset();
            }
            caller.fail(cause);
        }
    }

    private void end() {
        over = true;
        claim.release();
        if (watch != null) {
            watch.cancel();
        }
    }
}
