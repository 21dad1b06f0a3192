package dev.sluice.dispatch;

import dev.sluice.dispatch.lanes.Contenders;
import dev.sluice.dispatch.lanes.Lane;
import dev.sluice.dispatch.lanes.LaneOrder;
import dev.sluice.dispatch.lanes.Lanes;
import dev.sluice.dispatch.lanes.ModelLanes;
import dev.sluice.dispatch.lanes.Precedence;
import dev.sluice.dispatch.packing.Packer;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.Router;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Which task starts next: the best of those at the head of a model's line whose budget and quota allow it. */
final class StartOrder {
    private final Lanes lanes;
    private final Precedence precedence;
    private final Map<String, QueueState> queues;
    private final Router router;
    private final QuotaLine line;
    private final Prober prober;
    private final Packer packer;
    private final BudgetWaits budgets;
    private final SidelinedTasks sidelined;
    private final List<Task> inTheWay = new ArrayList<>();
    private long round;

    StartOrder(
            Lanes lanes,
            Precedence precedence,
            Map<String, QueueState> queues,
            Router router,
            QuotaLine line,
            Prober prober,
            SidelinedTasks sidelined,
            BudgetWaits budgets,
            Packer packer) {
        this.sidelined = sidelined;
        this.lanes = lanes;
        this.precedence = precedence;
        this.queues = queues;
        this.router = router;
        this.line = line;
        this.prober = prober;
        this.packer = packer;
        this.budgets = budgets;
    }

    /** Asks again about the models that were found to be stuck. */
    void beginRound() {
        round++;
    }

    /** The task to start now, or null if there is none, or if it is still being loaded. */
    @Nullable
    Task next() {
        Task task = best();
        while (!inTheWay.isEmpty()) {
            inTheWay.forEach(lanes::setAside);
            inTheWay.clear();
            beginRound();
            task = best();
        }
        return task;
    }

    private @Nullable Task best() {
        var search = new Search();
        for (Contenders contenders : lanes.byQueue()) {
            if (queueOf(contenders.queue).takesTask() && lanes.inOrder(contenders.queue)) {
                contenders.walk(search);
            }
        }
        return search.bestTask;
    }

    /** Asks the models' budgets and quotas, until it comes to a model with no lane ahead of the best so far. */
    private final class Search implements Contenders.Visitor {
        private @Nullable Lane best;
        private @Nullable Task bestTask;

        @Override
        public boolean visit(Lane itsBest, ModelLanes model) {
            if (best != null && !precedence.acrossModels(itsBest, best)) {
                return false;
            }
            if (model.stuckInRound == round) {
                return true;
            }
            Lane lane = firstInLine(model);
            Task head = lane == null ? null : candidateOf(lane);
            // Only the first in line is tried, so small requests cannot starve a large one.
            Task task = head == null || budgets.fit(head).hopeless() ? head : allowed(head, model);
            if (lane == null || (head != null && task == null)) {
                model.stuckInRound = round;
            } else if (best == null || precedence.acrossModels(lane, best)) {
                best = lane;
                bestTask = task;
            }
            return true;
        }
    }

    /** The head of the line or, on a held model, the task that is to probe it. Null if the quota allows neither. */
    private @Nullable Task allowed(Task head, ModelLanes model) {
        if (packer.hasPlaceFor(head)) {
            return head;
        }
        if (line.checkStart(head) != null) {
            if (sidelined.take(head)) {
                inTheWay.add(head);
            }
            return null;
        }
        Task task = prober.inPlaceOf(head, model, this::mayProbe);
        return task == null || task.seq() == head.seq() || line.checkStart(task) == null ? task : null;
    }

    private boolean mayProbe(Task task) {
        QueueState queue = queueOf(task.spec().queue());
        return queue.takesTask() && budgets.fit(task).admitted();
    }

    private @Nullable Lane firstInLine(ModelLanes model) {
        Lane first = null;
        for (LaneOrder order : model.byQueue.values()) {
            Lane lane = order.first();
            QueueState queue = queueOf(lane.key.queue());
            if ((first == null || precedence.withinModel(lane, first))
                    && queue.takesTask()
                    && lanes.inOrder(lane.key.queue())) {
                Lane ready = firstWithinBudget(order);
                first = ready != null && (first == null || precedence.withinModel(ready, first)) ? ready : first;
            }
        }
        return first;
    }

    /** A lane that waits for a budget holds back only the lanes that share it, so that they cannot starve its request. */
    private @Nullable Lane firstWithinBudget(LaneOrder order) {
        for (LaneOrder.TenantLanes tenant : order.tenants()) {
            for (Lane lane : tenant.lanes) {
                Task task = candidateOf(lane);
                BudgetScope budget = task == null ? null : budgets.crowding(task);
                if (budget == null) {
                    if (task != null || lane.keepsItsPlace()) {
                        return lane;
                    }
                } else if (budget.kind() == BudgetScope.Kind.QUEUE) {
                    return null;
                } else if (budget.kind() == BudgetScope.Kind.TENANT) {
                    break;
                }
            }
        }
        return null;
    }

    private @Nullable Task candidateOf(Lane lane) {
        if (router.probing(lane.key.model())) {
            return lane.leastTried();
        }
        Task head = lane.head();
        if (head == null || !runsShortOfRetries(head) || !router.inDoubt(lane.key.model())) {
            return head;
        }
        // Where starts are further apart than its back-off, one task after another would use up its retries alone.
        Task other = lane.leastTried();
        return other != null && other.spec().priority() == head.spec().priority() ? other : head;
    }

    /** A first retry keeps its place in line, unless it is also the last. */
    private static boolean runsShortOfRetries(Task task) {
        int retries = task.attemptCounts().retries();
        return retries > 1 || (retries == 1 && task.spec().maxRetries() == 1);
    }

    private QueueState queueOf(String name) {
        return Objects.requireNonNull(queues.get(name));
    }
}
