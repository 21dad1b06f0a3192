package dev.sluice.provider.transport;

import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a provider's answer whole, no faster than the memory budget allows. While it waits, the rest stays in the
 * socket, or with the provider. The claim is left at the answer's size, for its owner to release. Lives on the event loop.
 */
final class AnswerBody {
    /** As parts and joined, and later joined and in the commit. */
    private static final int COPIES = 2;

    /** Room is claimed well ahead, so that a few large answers finish where many would each stop half-way. */
    private static final int FIRST_LARGE_STEP = 4 << 20;

    private static final int LEAST_STEP = 16 << 10;

    /** Some providers send a space now and then until the answer is ready, and a part costs a hundred bytes to keep. */
    private static final int SMALL_PART_BYTES = 1024;

    private static final long SILENCE_MS = 2000;

    private final MemoryBudget.Claim claim;
    private final long mostBytes;
    private final Scheduler loop;
    private final List<Buffer> parts = new ArrayList<>(2);
    private long size;
    private long allowed;
    private long onItsWay;
    private boolean claiming;
    private @Nullable Carrier paused;
    private long pausedAt;
    private long pausedMs;
    private Scheduler.@Nullable Timer silence;
    private boolean over;

    AnswerBody(MemoryBudget.Claim claim, Scheduler loop) {
        this.claim = claim;
        this.mostBytes = claim.largestBody();
        this.loop = loop;
    }

    void read(HttpClientResponse answer, Carrier carrier, Consumer<byte[]> onWhole, Consumer<String> onTooLarge) {
        allowed = carrier.beginAnswer();
        answer.handler(part -> {
            if (over) {
                return;
            }
            keep(part);
            if (size > mostBytes) {
                onTooLarge.accept("The answer is larger than " + (mostBytes >> 20) + " MB.");
            } else if (size > allowed || (!claiming && carrier.nearlyShut())) {
                makeRoom(carrier);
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

    private void keep(Buffer part) {
        int last = parts.size() - 1;
        if (last >= 0 && parts.get(last).length() + part.length() <= SMALL_PART_BYTES) {
            Buffer before = parts.get(last);
            parts.set(
                    last,
                    Buffer.buffer(before.length() + part.length())
                            .appendBuffer(before)
                            .appendBuffer(part));
        } else {
            parts.add(part);
        }
        size += part.length();
    }

    private void makeRoom(Carrier carrier) {
        claiming = true;
        if (paused == null) {
            long step = Math.max(LEAST_STEP, 2 * size);
            long wanted = Math.min(
                    mostBytes,
                    COPIES * step <= MemoryBudget.SMALL_CLAIM_BYTES ? step : Math.max(step, FIRST_LARGE_STEP));
            if (claim.resize(COPIES * wanted, () -> allow(carrier, wanted))) {
                allow(carrier, wanted);
                return;
            }
            pausedAt = loop.now();
            paused = carrier;
        }
        carrier.shut();
    }

    /** What arrives beyond {@code bytes} before the carrier is shut again takes the place of the second copy. */
    private void allow(Carrier carrier, long bytes) {
        if (!over) {
            allowed = bytes;
            endPause();
            onItsWay = carrier.letIn(bytes);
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
                claim.set(Math.max(COPIES * size, size + onItsWay));
            }
        });
    }

    private void stopWatching() {
        if (silence != null) {
            silence.cancel();
        }
    }

    private void endPause() {
        pausedMs = pausedMs();
        paused = null;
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
        if (paused != null) {
            paused.letIn(0);
        }
        endPause();
        if (claiming) {
            claim.set(COPIES * keptBytes);
        }
    }
}
