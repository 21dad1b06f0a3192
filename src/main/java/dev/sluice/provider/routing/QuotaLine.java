package dev.sluice.provider.routing;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.transport.Provider;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who gets a model's quota next: live calls, then the later steps of running tasks, then new starts. While live calls
 * have to wait, every tenth permit goes to the backlog. Lives on the event loop.
 */
public final class QuotaLine {
    /** The longest that a live call waits. */
    static final long LIVE_PATIENCE_MS = 60_000;

    /** After this, a running task gives up its permit and waits as a row. */
    private static final long STEP_PATIENCE_MS = 30_000;

    private static final int LIVE_TURNS = 9;
    /** While live calls yield a turn to the backlog, they check this often whether it still wants one. */
    private static final long STAND_BACK_MS = 100;

    private record Waiter(Ticket ticket, long patientUntil, UniEmitter<? super LocalPermit> emitter) {}

    private static final class Line {
        final Set<Waiter> live = new LinkedHashSet<>();
        final Set<Waiter> steps = new LinkedHashSet<>();
        int liveTurns;
        /** Whether a start that can come soon was asked for in this round of the dispatcher, and in the last. */
        boolean backlogAsks;

        boolean backlogAsked;

        @Nullable
        Waiting reason;

        boolean isEmpty() {
            return live.isEmpty() && steps.isEmpty();
        }

        boolean owesBacklog() {
            return liveTurns >= LIVE_TURNS && (!steps.isEmpty() || backlogAsked);
        }
    }

    private final Router router;
    private final Scheduler loop;
    private final Alarm alarm;
    private final Map<String, Line> lines = new HashMap<>();

    /** Each request that only some members of a pool may take has a line to itself, where it is in nobody's way. */
    private final List<Line> narrowLines = new ArrayList<>();

    private boolean closed;

    /** {@code wake} must lead to a call of {@link #serve}, and then to the dispatcher's starts. */
    public QuotaLine(Router router, Scheduler loop, Runnable wake) {
        this.router = router;
        this.loop = loop;
        this.alarm = new Alarm(loop, wake);
    }

    /** See {@link Origins#record}. For an answer that came in a batch, long after its permit. */
    public Uni<Void> recordOrigin(Endpoint endpoint, Ledger.Entry request, byte[] answer) {
        Provider maker = router.providers.findNamed(request.provider());
        return maker == null
                ? Uni.createFrom().voidItem()
                : router.origins.record(endpoint, maker, Tenant.of(request.keyName()), answer);
    }

    Router router() {
        return router;
    }

    /** Waits in line, and fails with {@link Postponed} if that takes too long. Subscribe on the event loop. */
    public Uni<QuotaPermit> acquire(RequestEstimate step, long taskKey) {
        if (step.tier() == Tier.BATCH) {
            Waiting obstacle = router.batches.check(step);
            return obstacle == null
                    ? Uni.createFrom().item(router.batches.acquire(step))
                    : Uni.createFrom().failure(new Postponed(obstacle));
        }
        return acquire(new Ticket(step, taskKey, Ticket.Turn.STEP, Set.of())).map(permit -> permit);
    }

    Uni<LocalPermit> acquire(Ticket ticket) {
        boolean live = ticket.live();
        return Uni.createFrom().emitter(emitter -> {
            if (closed) {
                emitter.fail(handedOver());
            } else if (nobodyAhead(ticket.model(), live) && router.check(ticket) == null) {
                emitter.complete(router.acquire(ticket));
            } else {
                long patientUntil = loop.now() + (live ? LIVE_PATIENCE_MS : STEP_PATIENCE_MS);
                var waiter = new Waiter(ticket, patientUntil, emitter);
                Line line = lineFor(ticket);
                Set<Waiter> waiters = live ? line.live : line.steps;
                waiters.add(waiter);
                emitter.onTermination(() -> waiters.remove(waiter));
                alarm.ringBy(loop.now());
            }
        });
    }

    private Line lineFor(Ticket ticket) {
        if (!router.narrowed(ticket)) {
            return lines.computeIfAbsent(ticket.model(), model -> new Line());
        }
        var own = new Line();
        narrowLines.add(own);
        return own;
    }

    private boolean nobodyAhead(String model, boolean live) {
        Line line = lines.get(model);
        return line == null || (line.live.isEmpty() && (line.steps.isEmpty() || (live && !line.owesBacklog())));
    }

    /** Why a task may not start now, or null if it may. */
    public @Nullable Waiting checkStart(RequestEstimate target, long taskKey) {
        if (target.tier() == Tier.BATCH) {
            return router.batches.check(target);
        }
        Line line = lines.get(target.model());
        Waiting own = router.check(Ticket.ofStart(target, taskKey));
        if (own != null) {
            alarm.ringBy(own.until());
        }
        if (line == null) {
            return own;
        }
        line.backlogAsks = own == null
                || own.reason() == Reason.PROVIDER_CONCURRENCY
                || (own.reason() == Reason.RATE_LIMIT && own.until() < loop.now() + LIVE_PATIENCE_MS / 2);
        if (own != null || (line.steps.isEmpty() && (line.live.isEmpty() || line.owesBacklog()))) {
            return own;
        }
        return line.reason == null ? behindOthers(target) : line.reason;
    }

    /** Takes the permit that {@link #checkStart} has just allowed. */
    public QuotaPermit takeStart(RequestEstimate target, long taskKey) {
        if (target.tier() == Tier.BATCH) {
            return router.batches.acquire(target);
        }
        Line line = lines.get(target.model());
        if (line != null) {
            line.liveTurns = 0;
            alarm.ringBy(loop.now());
        }
        return router.acquire(Ticket.ofStart(target, taskKey));
    }

    /** Gives permits to those in line whose turn has come. */
    public void serve() {
        if (!narrowLines.isEmpty()) {
            List.copyOf(narrowLines).forEach(this::serve);
            narrowLines.removeIf(Line::isEmpty);
        }
        if (!lines.isEmpty()) {
            List.copyOf(lines.values()).forEach(this::serve);
            // An empty line still counts turns for a waiting backlog, or calls that come singly would take them all.
            lines.values().removeIf(line -> line.isEmpty() && (line.liveTurns == 0 || !line.backlogAsked));
        }
    }

    private void serve(Line line) {
        line.backlogAsked = line.backlogAsks;
        line.backlogAsks = false;
        while (true) {
            Set<Waiter> waiters = line.live.isEmpty() || line.owesBacklog() ? line.steps : line.live;
            if (waiters.isEmpty()) {
                if (!line.live.isEmpty()) {
                    alarm.ringBy(loop.now() + STAND_BACK_MS);
                }
                break;
            }
            Waiter head = waiters.iterator().next();
            Waiting reason = router.check(head.ticket);
            line.reason = reason;
            if (reason == null) {
                line.liveTurns = head.ticket.live() ? line.liveTurns + 1 : 0;
                head.emitter.complete(router.acquire(head.ticket));
            } else if ((reason.until() != Waiting.INDEFINITELY && reason.until() > head.patientUntil)
                    || (!head.ticket.live() && router.probing(head.ticket))) {
                head.emitter.fail(new Postponed(reason));
            } else {

                alarm.ringBy(reason.until());
                break;
            }
        }
        dismissImpatient(line, line.live);
        dismissImpatient(line, line.steps);
    }

    private void dismissImpatient(Line line, Set<Waiter> waiters) {
        while (!waiters.isEmpty()) {
            Waiter first = waiters.iterator().next();
            if (first.patientUntil > loop.now()) {
                alarm.ringBy(first.patientUntil);
                return;
            }
            first.emitter.fail(new Postponed(line.reason == null ? behindOthers(first.ticket.target()) : line.reason));
        }
    }

    private static Waiting behindOthers(RequestEstimate target) {
        return new Waiting(Reason.RATE_LIMIT, Waiting.INDEFINITELY, target.model() + ": other requests go first");
    }

    /** Sends everyone away, since the quota now belongs to another replica or to none. */
    public void close() {
        closed = true;
        alarm.cancel();
        for (Line line :
                Stream.concat(narrowLines.stream(), lines.values().stream()).toList()) {
            List.copyOf(line.live).forEach(waiter -> waiter.emitter.fail(handedOver()));
            List.copyOf(line.steps).forEach(waiter -> waiter.emitter.fail(handedOver()));
        }
        lines.clear();
        narrowLines.clear();
    }

    private Postponed handedOver() {
        return new Postponed(new Waiting(Reason.HANDOVER, loop.now(), "the dispatcher is handing over"));
    }
}
