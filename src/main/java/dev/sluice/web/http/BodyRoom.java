package dev.sluice.web.http;

import dev.sluice.support.Alarm;
import dev.sluice.support.ApiError;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The callers who hold a part of the memory budget, or wait for one. One who stalls while others wait loses its part.
 * Any thread may call.
 */
final class BodyRoom {
    /** A request is held as it came, as the input cut from it, and in the commit's or the answer's copies of that. */
    static final int REQUEST_COPIES = 4;

    /** Only for a request. An answer waits as long as it takes, since a 503 would deny work that its call has done. */
    static final long LONGEST_WAIT_MS = 60_000;

    /** A call that is still open this long after its body came waits for a model, and holds one copy. */
    private static final long COPYING_MS = 5000;

    private static final long TICK_MS = 1000;

    /** The caller at the other end of a body, in or out. */
    interface Arrival {
        long moved();

        /** False while the caller waits for Sluice. */
        boolean setsThePace();

        void refuse(ApiError refusal);
    }

    private final Scheduler loop;
    private final Alarm alarm;
    private final Set<Stay> stays = new LinkedHashSet<>();

    BodyRoom(Scheduler loop) {
        this.loop = loop;
        this.alarm = new Alarm(loop, this::tick);
    }

    /** Watches the guest until the stay is ended, which releases the claim. */
    synchronized Stay enter(Arrival guest, MemoryBudget.Claim claim, long longestWaitMs) {
        var stay = new Stay(guest, claim, longestWaitMs);
        if (stays.isEmpty()) {
            loop.execute(() -> alarm.ringBy(loop.now() + TICK_MS));
        }
        stays.add(stay);
        return stay;
    }

    private synchronized void tick() {
        long now = loop.now();
        List.copyOf(stays).forEach(stay -> stay.check(now));
        if (!stays.isEmpty()) {
            alarm.ringBy(now + TICK_MS);
        }
    }

    final class Stay {
        private final MemoryBudget.Claim claim;
        private final long longestWaitMs;
        private Arrival guest;
        private Pace pace = new Pace(loop.now());
        private boolean inLine;
        private long inLineSince;
        private long arrivedBytes;
        private long arrivedAt;

        private Stay(Arrival guest, MemoryBudget.Claim claim, long longestWaitMs) {
            this.guest = guest;
            this.claim = claim;
            this.longestWaitMs = longestWaitMs;
        }

        /** Returns whether the guest has this much now. A stay that has ended holds nothing, and waits for nothing. */
        boolean tryHold(long bytes) {
            synchronized (BodyRoom.this) {
                return !stays.contains(this) || claim.tryResize(bytes);
            }
        }

        /** The same, but after false the guest is in line, and {@code admitted} runs on the event loop. */
        boolean hold(long bytes, Runnable admitted) {
            synchronized (BodyRoom.this) {
                inLineSince = loop.now();
                inLine = stays.contains(this)
                        && !claim.resize(bytes, () -> {
                            leaveLine();
                            admitted.run();
                        });
                return !inLine;
            }
        }

        /** The request's whole body is there. From now on its caller has only to read the answer. */
        void arrived(Arrival recipient) {
            synchronized (BodyRoom.this) {
                if (stays.contains(this)) {
                    arrivedBytes = guest.moved();
                    arrivedAt = loop.now();
                    guest = recipient;
                    leaveLine();
                    claim.set(REQUEST_COPIES * arrivedBytes);
                }
            }
        }

        /** Harmless a second time. */
        void end() {
            synchronized (BodyRoom.this) {
                stays.remove(this);
                claim.release();
            }
        }

        private void leaveLine() {
            synchronized (BodyRoom.this) {
                inLine = false;
                pace = new Pace(loop.now());
            }
        }

        private void check(long now) {
            if (arrivedBytes > 0 && now - arrivedAt >= COPYING_MS && stays.contains(this)) {
                claim.set(arrivedBytes);
                arrivedBytes = 0;
            }
            if (inLine) {
                if (now - inLineSince >= longestWaitMs) {
                    turnAway(new ApiError(
                            503, "Other large requests have filled the memory for a minute. Send it again."));
                }
            } else if (!guest.setsThePace()) {
                pace = new Pace(now);
            } else if (pace.lags(guest.moved(), now) && claim.keepsOthersWaiting()) {
                turnAway(Pace.refusal());
            }
        }

        private void turnAway(ApiError refusal) {
            guest.refuse(refusal);
            end();
        }
    }
}
