package dev.sluice.dispatch;

import dev.sluice.dispatch.attempt.AttemptContext;
import dev.sluice.dispatch.lanes.LaneOrder;
import dev.sluice.dispatch.lanes.ModelLanes;
import dev.sluice.model.Event;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.routing.Router;
import dev.sluice.quota.health.Probe;
import dev.sluice.request.MinimalRequest;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.store.tasks.Backlog;
import dev.sluice.store.tasks.Backlog.LaneKey;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Finds what to send to a held model. Bad tasks tend to lie together, so probes are untried tasks from all over the
 * backlog: its end first, and each further one a golden section away, which never returns to a place.
 */
final class Prober {
    private static final double GOLDEN_SECTION = 0.6180339887;
    private static final int LANES_A_SEARCH = 16;

    /** The search for one model's next probe. */
    private static final class Search {
        int begun;
        boolean underWay;
        boolean ended;

        @Nullable
        Task found;
    }

    private final AttemptContext context;
    private final Router router;
    private final QuotaLine line;
    private final LongPredicate attempting;
    private final Runnable wake;
    private final Map<String, Search> searches = new HashMap<>();

    Prober(AttemptContext context, Router router, QuotaLine line, LongPredicate attempting, Runnable wake) {
        this.context = context;
        this.router = router;
        this.line = line;
        this.attempting = attempting;
        this.wake = wake;
    }

    /**
     * The task to start when the quota allows {@code head}: that one itself, unless its model is held. Null while a probe
     * is being looked for, or if a minimal request has been sent instead.
     */
    @Nullable
    Task inPlaceOf(Task head, ModelLanes lanes, Predicate<Task> mayStart) {
        String model = head.next().model();
        Probe probe = router.nextProbe(head.next(), head.seq());
        if (probe == null) {
            if (!searches.isEmpty()) {
                searches.remove(model);
            }
            return head;
        }
        Search search = searches.computeIfAbsent(model, first -> new Search());
        if (probe != Probe.MINIMAL && !search.ended) {
            look(search, lanes);
            return null;
        }
        Task untried = probe == Probe.MINIMAL ? null : search.found;
        // A task with no retries would not survive the outage that it probes.
        if (untried != null
                && mayStart.test(untried)
                && !attempting.test(untried.seq())
                && (probe == Probe.UNTRIED_OR_FAILED || untried.spec().maxRetries() > 0)) {
            return untried;
        } else if (probe == Probe.UNTRIED_OR_FAILED) {
            return head;
        }
        search.ended = false;
        sendMinimal(head);
        return null;
    }

    /** The next probe of the task's model is looked for afresh. */
    void started(Task task) {
        Search search = searches.isEmpty() ? null : searches.get(task.next().model());
        if (search != null) {
            search.ended = false;
        }
    }

    /** Forgets a find whose row has changed since. */
    void withdraw(Event event) {
        if (!searches.isEmpty()) {
            for (Search search : searches.values()) {
                search.ended &= search.found == null || search.found.seq() != event.taskSeq();
            }
        }
    }

    private void look(Search search, ModelLanes model) {
        if (search.underWay) {
            return;
        }
        double place = 1 - search.begun++ * GOLDEN_SECTION % 1;
        List<LaneKey> lanes = model.byQueue.values().stream()
                .flatMap(LaneOrder::stream)
                .map(lane -> lane.key)
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.rotate(lanes, -(int) Math.round(place * (lanes.size() - 1)));
        search.underWay = true;
        context.store()
                .writeUntilCommitted(tx -> lanes.stream()
                        .limit(LANES_A_SEARCH)
                        .map(lane -> Backlog.untried(tx.sql(), lane, place))
                        .filter(task -> task != null && tx.controls().massCancelOf(task) == null)
                        .findFirst())
                .subscribe()
                .with(found -> {
                    search.underWay = false;
                    search.ended = true;
                    search.found = found.orElse(null);
                    wake.run();
                });
    }

    private void sendMinimal(Task like) {
        var request = MinimalRequest.like(like);
        QuotaPermit pass =
                line.takeStart(request.target(), Probe.MINIMAL_KEY, like.spec().tenant());
        request.send(context.store(), context.loop(), context.memory(), pass)
                .subscribe()
                .with(outcome -> {}, StoreFaults.logUnlessOutage("A probe"));
    }
}
