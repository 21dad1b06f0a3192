package dev.sluice.http;

import dev.sluice.task.Alarm;
import dev.sluice.task.Refusal;
import dev.sluice.task.Scheduler;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The memory that large bodies share while they are held whole. They take it in turn, and any one fits. Lives on the
 * engine's thread.
 */
final class BodyRoom {
    /** A call that is still open this long after its body came waits for a model, and holds one copy. */
    private static final long COPYING_MS = 5000;

    private static final long TICK_MS = 1000;

    /** A body that does not move on, in or out, until it is admitted. */
    interface Guest {
        long moved();

        void admit();

        void refuse(Refusal refusal);
    }

    private final Scheduler engine;
    private final long size;
    private final int copies;
    private final long longestWaitMs;
    private final Alarm alarm;
    private final Set<Claim> line = new LinkedHashSet<>();
    private final Set<Claim> admitted = new LinkedHashSet<>();
    private long used;

    /** A request is held as it came, as the input cut from it, and in the commit's or the answer's copies of that. */
    static BodyRoom forRequests(Scheduler engine, long size) {
        return new BodyRoom(engine, size, 4, 60_000);
    }

    /** An answer waits for as long as it takes, since a 503 would deny work that its call may have done. */
    static BodyRoom forAnswers(Scheduler engine, long size) {
        return new BodyRoom(engine, size, 1, Long.MAX_VALUE);
    }

    private BodyRoom(Scheduler engine, long size, int copies, long longestWaitMs) {
        this.engine = engine;
        this.size = size;
        this.copies = copies;
        this.longestWaitMs = longestWaitMs;
        this.alarm = new Alarm(engine, this::tick);
    }

    /** Any thread may call this, and the methods of the claim. */
    Claim claim(Guest guest, long mostBytes) {
        var claim = new Claim(guest, copies * mostBytes);
        engine.execute(() -> {
            line.add(claim);
            admitWhatFits();
        });
        return claim;
    }

    private void admitWhatFits() {
        while (!line.isEmpty()) {
            Claim next = line.iterator().next();
            if (!admitted.isEmpty() && used + next.weight > size) {
                break;
            }
            line.remove(next);
            admitted.add(next);
            used += next.weight;
            next.pace = new Pace(engine.now());
            next.guest.admit();
        }
        if (!admitted.isEmpty()) {
            alarm.ringBy(engine.now() + TICK_MS);
        }
    }

    private void tick() {
        long now = engine.now();
        for (Claim claim : List.copyOf(admitted)) {
            if (claim.arrivedAt > 0) {
                if (now - claim.arrivedAt >= COPYING_MS) {
                    claim.weigh(claim.guest.moved());
                }
            } else if (claim.pace.lags(claim.guest.moved(), now) && !line.isEmpty()) {
                claim.turnAway(Pace.refusal());
            }
        }
        for (Claim claim : List.copyOf(line)) {
            if (line.contains(claim) && now - claim.madeAt >= longestWaitMs) {
                claim.turnAway(
                        new Refusal(503, "Other large requests have filled the memory for a minute. Send it again."));
            }
        }
        admitWhatFits();
    }

    final class Claim {
        private final Guest guest;
        private final long madeAt = engine.now();
        private Pace pace = new Pace(madeAt);
        private long weight;
        private long arrivedAt;

        private Claim(Guest guest, long weight) {
            this.guest = guest;
            this.weight = weight;
        }

        /** The whole body is there, and its size is known even if it was not declared. */
        void arrived() {
            engine.execute(() -> {
                arrivedAt = engine.now();
                weigh(copies * guest.moved());
                admitWhatFits();
            });
        }

        /** Harmless a second time. */
        void release() {
            engine.execute(this::leave);
        }

        private void weigh(long bytes) {
            if (admitted.contains(this)) {
                used += bytes - weight;
                weight = bytes;
            }
        }

        private void turnAway(Refusal refusal) {
            guest.refuse(refusal);
            leave();
        }

        private void leave() {
            weigh(0);
            admitted.remove(this);
            line.remove(this);
            admitWhatFits();
        }
    }
}
