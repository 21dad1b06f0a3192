package dev.sluice.queue;

import dev.sluice.provider.Providers;
import dev.sluice.provider.Quotas;
import dev.sluice.store.Controls;
import dev.sluice.store.QueueTable;
import dev.sluice.store.Spends;
import dev.sluice.store.Spends.Spend;
import dev.sluice.store.Tx;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Task;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a new dispatcher finds in the store.
 *
 * @param starts by queue, the starts that still count against its interval
 * @param running the tasks that living replicas still run
 */
record Inheritance(
        Controls controls,
        Map<String, Long> tokensUsed,
        Map<String, List<Spend>> starts,
        List<Task> running,
        Quotas quotas) {

    /** Also queues again what dead replicas were running. */
    static Inheritance take(Tx tx, Providers providers, Scheduler engine) {
        Map<String, List<Spend>> starts = new HashMap<>();
        for (QueueSettings queue : tx.controls().queues().values()) {
            if (queue.limitsRate()) {
                starts.put(
                        queue.name(),
                        Spends.recent(tx.sql(), Gate.limiterOf(queue.name()), queue.interval(), tx.now()));
            }
        }
        return new Inheritance(
                tx.controls(),
                QueueTable.tokensCounted(tx.sql()),
                starts,
                Orphans.rescue(tx),
                new Quotas(providers, engine, tx.sql()));
    }
}
