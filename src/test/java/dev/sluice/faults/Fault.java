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

    /** At least this many faults, in shuffled rounds that each hold every kind that the store can have. */
    static List<Fault> plan(StoreKind store, int least, Random random) {
        List<Fault> round = new ArrayList<>(Stream.of(values())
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
