package dev.sluice.faults;

import dev.sluice.testing.StoreKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/** What the suite does to a running service. */
enum Fault {
    KILL(false),
    /** The next fault follows before any work has been seen to go on. Only the stepped clock's plans have it. */
    KILL_IN_RECOVERY(false),
    TERMINATE(false),
    FREEZE(false),
    FULL_DISK(false),
    PROVIDER_RESETS(false),
    PROVIDER_STALLS(false),
    PROVIDER_GARBAGE(false),
    DATABASE_RESTART(true),
    CUT_CONNECTIONS(true),
    LOST_CONFIRMATIONS(true),
    SILENT_NETWORK(true);

    private final boolean needsPostgres;

    Fault(boolean needsPostgres) {
        this.needsPostgres = needsPostgres;
    }

    /** This many crashes, with other faults of a single process among them. */
    static List<Fault> crashes(int count, Random random) {
        List<Fault> others = List.of(TERMINATE, FULL_DISK, PROVIDER_RESETS, PROVIDER_STALLS, PROVIDER_GARBAGE);
        List<Fault> plan = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            if (random.nextInt(10) == 0) {
                plan.add(others.get(random.nextInt(others.size())));
            }
            plan.add(random.nextInt(4) == 0 ? KILL : KILL_IN_RECOVERY);
        }
        return plan;
    }

    /** At least this many faults, in shuffled rounds that each hold every kind that the store can have. */
    static List<Fault> plan(StoreKind store, int least, Random random) {
        List<Fault> round = new ArrayList<>(Stream.of(values())
                .filter(fault -> fault != KILL_IN_RECOVERY)
                .filter(fault -> store == StoreKind.POSTGRES || !fault.needsPostgres)
                .toList());
        List<Fault> plan = new ArrayList<>();
        while (plan.size() < least) {
            Collections.shuffle(round, random);
            plan.addAll(round);
        }
        return List.copyOf(plan.subList(0, Math.max(least, round.size())));
    }
}
