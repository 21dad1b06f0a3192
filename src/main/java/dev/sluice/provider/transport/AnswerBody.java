package dev.sluice.provider.transport;

import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.netty.channel.ChannelConfig;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.net.impl.ConnectionBase;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a provider's answer whole, no faster than the memory budget allows. While it waits, the rest stays in the
 * socket. The claim is left at the answer's size, for its owner to release. Lives on the event loop.
 */
final class AnswerBody {
    /** A task's own share covers this much, so the usual answer never meets the budget. */
    private static final int UNCLAIMED_BYTES = 16 << 10;

    /** As parts and joined, and later joined and in the commit. */
    private static final int COPIES = 2;

    /** Room is claimed well ahead, so that a few large answers finish where many would each stop half-way. */
    private static final int FIRST_LARGE_STEP = 4 << 20;

    private static final long SILENCE_MS = 2000;

    private final MemoryBudget.Claim claim;
    private final long mostBytes;
    private final Scheduler loop;
    private final List<Buffer> parts = new ArrayList<>(2);
    private long size;
    private long allowed = UNCLAIMED_BYTES;
    private @Nullable ChannelConfig paused;
    private long pausedAt;
    private long pausedMs;
    private Scheduler.@Nullable Timer silence;
    private boolean over;

    AnswerBody(MemoryBudget.Claim claim, Scheduler loop) {
        this.claim = claim;
        this.mostBytes = claim.largestBody();
        this.loop = loop;
    }

    void read(HttpClientResponse answer, Consumer<byte[]> onWhole, Consumer<String> onTooLarge) {
        answer.handler(part -> {
            if (over) {
                return;
            }
            parts.add(part);
            size += part.length();
            if (size > mostBytes) {
                onTooLarge.accept("The answer is larger than " + (mostBytes >> 20) + " MB.");
            } else if (size > allowed) {
                makeRoom(answer);
            }
        });
        answer.endHandler(end -> {
            if (!over) {
                onWhole.accept(joined());
            }
        });
    }

    /** How long Sluice itself has kept the answer waiting. */
    long pausedMs() {
        return pausedMs + (paused == null ? 0 : loop.now() - pausedAt);
    }

    /** Drops an answer that has not ended. */
    void abandon() {
        if (!over) {
            end(0);
        }
    }

    private void makeRoom(HttpClientResponse answer) {
        if (paused == null) {
            long step = 2 * size;
            long wanted = Math.min(
                    mostBytes,
                    COPIES * step <= MemoryBudget.SMALL_CLAIM_BYTES ? step : Math.max(step, FIRST_LARGE_STEP));
            if (claim.resize(COPIES * wanted, () -> allow(wanted))) {
                allow(wanted);
                return;
            }
            pausedAt = loop.now();
            paused = ((ConnectionBase) answer.request().connection()).channel().config();
        }
        // Pausing the response would let Vert.x buffer further reads, for each of thousands of connections.
        paused.setAutoRead(false);
    }

    private void allow(long bytes) {
        if (!over) {
            allowed = bytes;
            resume();
            watchForSilence(size);
        }
    }

    /** A provider that falls silent must not keep others from the room that was claimed ahead for it. */
    private void watchForSilence(long sizeBefore) {
        stopWatching();
        silence = loop.at(loop.now() + SILENCE_MS, () -> {
            if (paused != null) {
                return;
            }
            if (size > sizeBefore) {
                watchForSilence(size);
            } else {
                allowed = size;
                claim.set(COPIES * size);
            }
        });
    }

    private void stopWatching() {
        if (silence != null) {
            silence.cancel();
        }
    }

    private void resume() {
        if (paused != null) {
            pausedMs = pausedMs();
            paused.setAutoRead(true);
            paused = null;
        }
    }

    private byte[] joined() {
        byte[] whole = new byte[(int) size];
        int at = 0;
        for (Buffer part : parts) {
            part.getBytes(whole, at);
            at += part.length();
        }
        end(size);
        return whole;
    }

    private void end(long keptBytes) {
        over = true;
        parts.clear();
        stopWatching();
        // The last part may have come with the read before the pause, and the connection goes back to its pool.
        resume();
        if (size > UNCLAIMED_BYTES) {
            claim.set(COPIES * keptBytes);
        }
    }
}
