package dev.sluice.web.http;

import dev.sluice.support.Alarm;
import dev.sluice.support.ApiError;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Watches the transfers that hold memory from the budget or wait for it. A client that sends or reads too slowly while
 * others wait is rejected, which frees its memory. Any thread may call.
 */
final class SlowClientGuard {
    /**
     * A request body is in memory up to four times: as received, as the parsed input, in the commit and in the answer.
     */
    static final int REQUEST_COPIES = 4;

    /** Applies to request bodies only. An answer waits without limit, since a 503 would deny work that was done. */
    static final long LONGEST_WAIT_MS = 60_000;

    /** A call still open this long after its body arrived is waiting for a model, and needs only one copy. */
    private static final long COPYING_MS = 5000;

    private static final long TICK_MS = 1000;

    /** The caller at the other end of a body, in or out. */
    interface Client {
        long bytesMoved();

        /** False while the caller waits for Sluice. */
        boolean isBottleneck();

        void refuse(ApiError error);
    }

    private final Scheduler loop;
    private final Alarm alarm;
    private final Set<Transfer> transfers = new LinkedHashSet<>();

    SlowClientGuard(Scheduler loop) {
        this.loop = loop;
        this.alarm = new Alarm(loop, this::tick);
    }

    /** Watches the client until the transfer is ended, which releases the claim. */
    synchronized Transfer watch(Client client, MemoryBudget.Claim claim, long longestWaitMs) {
        var transfer = new Transfer(client, claim, longestWaitMs);
        if (transfers.isEmpty()) {
            loop.execute(() -> alarm.ringBy(loop.now() + TICK_MS));
        }
        transfers.add(transfer);
        return transfer;
    }

    private synchronized void tick() {
        long now = loop.now();
        List.copyOf(transfers).forEach(transfer -> transfer.check(now));
        if (!transfers.isEmpty()) {
            alarm.ringBy(now + TICK_MS);
        }
    }

    final class Transfer {
        private final MemoryBudget.Claim claim;
        private final long longestWaitMs;
        private Client client;
        private MinimumRate rate = new MinimumRate(loop.now());
        private boolean waiting;
        private long waitingSince;
        private long arrivedBytes;
        private long arrivedAt;

        private Transfer(Client client, MemoryBudget.Claim claim, long longestWaitMs) {
            this.client = client;
            this.claim = claim;
            this.longestWaitMs = longestWaitMs;
        }

        /** Returns whether the transfer now holds this much. For one that has ended it does nothing, and is true. */
        boolean tryHold(long bytes) {
            synchronized (SlowClientGuard.this) {
                return !transfers.contains(this) || claim.tryResize(bytes);
            }
        }

        /** As {@link #tryHold}, but after false it waits, and {@code admitted} then runs on the event loop. */
        boolean hold(long bytes, Runnable admitted) {
            synchronized (SlowClientGuard.this) {
                waitingSince = loop.now();
                waiting = transfers.contains(this)
                        && !claim.resize(bytes, () -> {
                            stopWaiting();
                            admitted.run();
                        });
                return !waiting;
            }
        }

        /** The request's whole body is there. From now on its caller has only to read the answer. */
        void arrived(Client reader) {
            synchronized (SlowClientGuard.this) {
                if (transfers.contains(this)) {
                    arrivedBytes = client.bytesMoved();
                    arrivedAt = loop.now();
                    client = reader;
                    stopWaiting();
                    claim.set(REQUEST_COPIES * arrivedBytes);
                }
            }
        }

        /** Harmless a second time. */
        void end() {
            synchronized (SlowClientGuard.this) {
                transfers.remove(this);
                claim.release();
            }
        }

        private void stopWaiting() {
            synchronized (SlowClientGuard.this) {
                waiting = false;
                rate = new MinimumRate(loop.now());
            }
        }

        private void check(long now) {
            if (arrivedBytes > 0 && now - arrivedAt >= COPYING_MS && transfers.contains(this)) {
                claim.set(arrivedBytes);
                arrivedBytes = 0;
            }
            if (waiting) {
                if (now - waitingSince >= longestWaitMs) {
                    reject(new ApiError(
                            503, "Other large requests have filled the memory for a minute. Send it again."));
                }
            } else if (!client.isBottleneck()) {
                rate = new MinimumRate(now);
            } else if (rate.lags(client.bytesMoved(), now) && claim.keepsOthersWaiting()) {
                reject(MinimumRate.tooSlow());
            }
        }

        private void reject(ApiError error) {
            client.refuse(error);
            end();
        }
    }
}
