package dev.sluice.cluster;

import dev.sluice.store.Replicas;
import dev.sluice.store.Store;
import dev.sluice.store.write.Tx;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jboss.logging.Logger;

/** Keeps this replica's lease, and makes it the dispatcher when there is none. Lives on the event loop. */
public final class Leadership {
    /** Work that only the dispatcher does. */
    public interface Duty {
        void begin(long epoch);

        /** Starts nothing more. What is under way may finish. */
        void end();
    }

    private static final Logger LOG = Logger.getLogger(Leadership.class);
    private static final String VACANT = "vacant";
    private static final long BEAT_MS = 1000;
    private static final long SHARED_LEASE_MS = 8000;
    /** How long the dispatcher may take to find that the database is back. */
    private static final long RECONNECT_MS = 3000;

    private static final long SOLE_LEASE_MS = Duration.ofDays(36_500).toMillis();

    private final Store store;
    private final ReplicaBus bus;
    private final Scheduler loop;
    private final boolean shared;
    private final long leaseMs;
    private final Alarm nextBeat;
    private final List<Duty> duties = new ArrayList<>();
    private long epoch;
    private long leaseEnds;
    private volatile long lastBeat;
    private volatile long noTakeOverUntil;
    private volatile boolean candidate = true;

    public Leadership(Store store, Scheduler loop, ReplicaBus bus) {
        this.store = store;
        this.bus = bus;
        this.loop = loop;
        this.shared = store.database().shared();
        this.leaseMs = shared ? SHARED_LEASE_MS : SOLE_LEASE_MS;
        this.nextBeat = new Alarm(loop, this::beat);
    }

    /** Call before {@link #start}. */
    public void assign(Duty duty) {
        duties.add(duty);
    }

    public void start() {
        lastBeat = loop.now();
        bus.on(VACANT, ignored -> nextBeat.ringBy(loop.now()));
        beat();
    }

    /** Whether this replica is sure that it is still the dispatcher of that epoch. */
    public boolean holds(long claimedEpoch) {
        return epoch == claimedEpoch && loop.now() < leaseEnds;
    }

    /** Hands over at once. The lease is kept up, so that nobody takes this replica's running tasks for lost. */
    public Uni<Void> resign() {
        candidate = false;
        enter(0);
        return store.write(tx -> Replicas.resign(tx, store.replica())).chain(() -> bus.send(VACANT, ""));
    }

    private record Beat(long at, long epoch) {}

    private void beat() {
        store.writeUntilCommitted(this::renew)
                .subscribe()
                .with(
                        beat -> {
                            lastBeat = beat.at();
                            leaseEnds = beat.at() + leaseMs - BEAT_MS;
                            enter(candidate ? beat.epoch() : 0);
                            if (shared) {
                                nextBeat.ringBy(loop.now() + BEAT_MS);
                            }
                        },
                        failure -> {
                            LOG.error("The lease could not be renewed.", failure);
                            nextBeat.ringBy(loop.now() + BEAT_MS);
                        });
    }

    private Beat renew(Tx tx) {
        if (!shared) {
            Replicas.forgetOthers(tx, store.replica());
        }
        Replicas.keepAlive(tx, store.replica(), leaseMs);
        // While the database was away no lease could be renewed. Taking over would repeat the requests in flight.
        if (afterOutage(tx)) {
            noTakeOverUntil = tx.now() + RECONNECT_MS;
        }
        if (candidate && mayJudgeOthers(tx) && Replicas.leader(tx) == 0) {
            Replicas.lead(tx, store.replica());
        }
        return new Beat(tx.now(), Replicas.leader(tx) == store.replica() ? tx.epoch() : 0);
    }

    private boolean afterOutage(Tx tx) {
        return shared && tx.now() - lastBeat > RECONNECT_MS;
    }

    /** Whether an expired lease shows that its replica is dead. Just after an outage of the database it does not. */
    public boolean mayJudgeOthers(Tx tx) {
        return !afterOutage(tx) && tx.now() >= noTakeOverUntil;
    }

    private void enter(long next) {
        if (next == epoch) {
            return;
        }
        if (epoch != 0) {
            duties.forEach(Duty::end);
        }
        epoch = next;
        if (shared) {
            LOG.info(next == 0 ? "This replica no longer dispatches." : "This replica now dispatches.");
        }
        if (next != 0) {
            duties.forEach(duty -> duty.begin(next));
        }
    }
}
