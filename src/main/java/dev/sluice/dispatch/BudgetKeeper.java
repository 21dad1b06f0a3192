package dev.sluice.dispatch;

import dev.sluice.cluster.Chore;
import dev.sluice.cluster.Leadership;
import dev.sluice.model.Budget;
import dev.sluice.store.Replicas;
import dev.sluice.store.Store;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.budgets.ReservationTable;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Tx;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Counts as spent what dead replicas had reserved, and tells the dispatcher what living ones have done to the budgets. */
final class BudgetKeeper extends Chore {
    private static final long LOOK_AGAIN_MS = 1000;

    private final Leadership leadership;
    private final Consumer<List<Budget>> onChanged;
    private long seenVersion;
    private boolean asleep;

    BudgetKeeper(Store store, Scheduler loop, Leadership leadership, Consumer<List<Budget>> onChanged) {
        super("Keeping budgets", store, loop);
        this.leadership = leadership;
        this.onChanged = onChanged;
    }

    @Override
    protected Uni<Long> step() {
        long after = seenVersion;
        return store.write(tx -> {
                    if (leadership.mayJudgeOthers(tx)) {
                        writeOff(tx);
                    }
                    return BudgetTable.changedAfter(tx.sql(), after);
                })
                .map(changed -> {
                    changed.forEach(budget -> seenVersion = Math.max(seenVersion, budget.version()));
                    onChanged.accept(changed);
                    asleep = store.controls().budgets().isEmpty();
                    return asleep || !store.database().shared() ? WHEN_WOKEN : loop.now() + LOOK_AGAIN_MS;
                });
    }

    @Override
    protected void onCommit(Commit commit) {
        if (asleep && !commit.controls().budgets().isEmpty()) {
            asleep = false;
            wakeBy(loop.now());
        }
    }

    private static void writeOff(Tx tx) {
        Set<Long> living = Replicas.living(tx);
        ReservationTable.holders(tx.sql()).stream()
                .filter(holder -> !living.contains(holder))
                .forEach(tx.ledger().budgets()::writeOff);
    }
}
