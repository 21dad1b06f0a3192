package dev.sluice.dispatch;

import dev.sluice.dispatch.admission.Gate;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.Router;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.store.write.Controls;
import dev.sluice.store.write.Tx;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a new dispatcher finds in the store.
 *
 * @param starts by queue, the starts that still count against its interval
 * @param running the tasks that living replicas still run
 */
record RecoveredState(Controls controls, Map<String, List<RateRecord>> starts, List<Task> running, Router router) {

    /** Also queues again what dead replicas were running. */
    static RecoveredState take(Tx tx, Providers providers, Origins origins, Scheduler loop, MemoryBudget memory) {
        Map<String, List<RateRecord>> starts = new HashMap<>();
        for (QueueSettings queue : tx.controls().queues().values()) {
            if (queue.limitsRate()) {
                starts.put(
                        queue.name(),
                        RateRecords.recent(tx.sql(), Gate.limiterOf(queue.name()), queue.interval(), tx.now()));
            }
        }
        return new RecoveredState(
                tx.controls(), starts, TaskRescuer.rescue(tx), new Router(providers, origins, loop, memory, tx.sql()));
    }
}
