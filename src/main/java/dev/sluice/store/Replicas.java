package dev.sluice.store;

import dev.sluice.store.write.Tx;
import java.time.Duration;
import java.util.Set;

/** Which replicas are alive, and which of them dispatches. */
public final class Replicas {
    /** Long enough for a replica that was cut off to learn the fate of its last commit. */
    private static final long REMEMBERED_MS = Duration.ofDays(7).toMillis();

    private Replicas() {}

    public static void keepAlive(Tx tx, long replica, long leaseMs) {
        tx.sql()
                .update(
                        "INSERT INTO replicas (id, alive_until) VALUES (?, ?)"
                                + " ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until",
                        replica,
                        tx.sharedClock() + leaseMs);
    }

    public static Set<Long> living(Tx tx) {
        return Set.copyOf(tx.sql()
                .list("SELECT id FROM replicas WHERE alive_until > ?", row -> row.getLong(1), tx.sharedClock()));
    }

    /** The living dispatcher, or 0. */
    public static long leader(Tx tx) {
        return tx.sql()
                .number(
                        "SELECT id FROM replicas WHERE epoch = ? AND epoch > 0 AND alive_until > ?",
                        tx.epoch(),
                        tx.sharedClock());
    }

    /** Makes the replica the dispatcher of a new epoch, which fences off every earlier one. */
    public static void lead(Tx tx, long replica) {
        tx.sql().update("UPDATE replicas SET epoch = ? WHERE id = ?", tx.beginEpoch(), replica);
        tx.sql()
                .update(
                        "DELETE FROM replicas WHERE alive_until > 0 AND alive_until < ?",
                        tx.sharedClock() - REMEMBERED_MS);
    }

    public static int resign(Tx tx, long replica) {
        return tx.sql().update("UPDATE replicas SET epoch = 0 WHERE id = ?", replica);
    }

    /** For a store that only one process can have open. */
    public static void forgetOthers(Tx tx, long replica) {
        tx.sql().update("DELETE FROM replicas WHERE id <> ?", replica);
    }
}
