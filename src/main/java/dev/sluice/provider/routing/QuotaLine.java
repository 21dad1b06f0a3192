package dev.sluice.provider.routing;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tenants;
import dev.sluice.model.Tier;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.routing.ModelLine.Waiter;
import dev.sluice.provider.transport.Provider;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives out the permits of each model's quota, in the order of its {@link ModelLine}. Lives on the event loop. */
public final class QuotaLine {
    /** The longest that a live call waits. */
    static final long LIVE_PATIENCE_MS = 60_000;

    /** After this, a running task gives up its permit and waits as a row. */
    private static final long STEP_PATIENCE_MS = 30_000;

    /** While those in line yield a turn to a start, they check this often whether it still wants one. */
    private static final long STAND_BACK_MS = 100;

    private final Router router;
    private final QuotaShares shares;
    private final Scheduler loop;
    private final Alarm alarm;
    private final Map<String, ModelLine> lines = new HashMap<>();

    /** Each request that only some members of a pool may take has a line to itself, where it is in nobody's way. */
    private final List<ModelLine> narrowLines = new ArrayList<>();

    private boolean closed;

    /** {@code wake} must lead to a call of {@link #serve}, and then to the dispatcher's starts. */
    public QuotaLine(Router router, Scheduler loop, Supplier<Tenants> tenants, Runnable wake) {
        this.shares = new QuotaShares(tenants, loop);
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

    public QuotaShares shares() {
        return shares;
    }

    Router router() {
        return router;
    }

    /** Waits in line, and fails with {@link Postponed} if that takes too long. Subscribe on the event loop. */
    public Uni<QuotaPermit> acquire(RequestEstimate step, long taskKey, Tenant tenant) {
        if (step.tier() == Tier.BATCH) {
            Waiting obstacle = router.batches.check(step);
            return obstacle == null
                    ? Uni.createFrom().item(router.batches.acquire(step))
                    : Uni.createFrom().failure(new Postponed(obstacle));
        }
        return acquire(new Ticket(step, taskKey, tenant, Ticket.Turn.STEP, Set.of()))
                .map(permit -> permit);
    }

    Uni<LocalPermit> acquire(Ticket ticket) {
        return Uni.createFrom().emitter(emitter -> {
            if (closed) {
                emitter.fail(handedOver());
            } else if (letsPass(ticket) && router.check(ticket) == null) {
                emitter.complete(grant(ticket));
            } else {
                long patientUntil = loop.now() + (ticket.live() ? LIVE_PATIENCE_MS : STEP_PATIENCE_MS);
                lineFor(ticket).join(new Waiter(ticket, patientUntil, emitter));
                alarm.ringBy(loop.now());
            }
        });
    }

    private boolean letsPass(Ticket ticket) {
        ModelLine line = lines.get(ticket.model());
        return line == null || line.letsPass(ticket);
    }

    private ModelLine lineFor(Ticket ticket) {
        if (!router.narrowed(ticket)) {
            return lines.computeIfAbsent(ticket.model(), this::newLine);
        }
        ModelLine own = newLine(ticket.model());
        narrowLines.add(own);
        return own;
    }

    private ModelLine newLine(String model) {
        return new ModelLine(tenant -> shares.turnOf(tenant, model));
    }

    private LocalPermit grant(Ticket ticket) {
        LocalPermit permit = router.acquire(ticket);
        permit.chargeTo(shares);
        return permit;
    }

    /** Why the task may not start now, or null if it may. */
    public @Nullable Waiting checkStart(Task task) {
        return checkStart(task.next(), task.seq(), task.spec().tenant());
    }

    public @Nullable Waiting checkStart(RequestEstimate target, long taskKey, Tenant tenant) {
        if (target.tier() == Tier.BATCH) {
            return router.batches.check(target);
        }
        Ticket ticket = Ticket.ofStart(target, taskKey, tenant);
        ModelLine line = lines.get(target.model());
        Waiting reason = router.check(ticket);
        boolean asks = reason != null && passesSoon(reason);
        if (reason != null) {
            alarm.ringBy(reason.until());
            shares.noteWait(target.model(), reason);
        } else if (line != null && !line.letsPass(ticket)) {
            reason = line.reason == null ? behindOthers(target) : line.reason;
            asks = true;
        }
        if (asks) {
            lines.computeIfAbsent(target.model(), this::newLine).askForStart(ticket.tenant());
        } else if (line != null) {
            line.askForStart(null);
        }
        return reason;
    }

    private boolean passesSoon(Waiting reason) {
        return reason.reason() == Reason.PROVIDER_CONCURRENCY
                || (reason.reason() == Reason.RATE_LIMIT && reason.until() < loop.now() + LIVE_PATIENCE_MS / 2);
    }

    /** Takes the permit that {@link #checkStart} has just allowed. */
    public QuotaPermit takeStart(RequestEstimate target, long taskKey, Tenant tenant) {
        if (target.tier() == Tier.BATCH) {
            return router.batches.acquire(target);
        }
        Ticket ticket = Ticket.ofStart(target, taskKey, tenant);
        ModelLine line = lines.get(target.model());
        if (line != null) {
            line.served(ticket);
            if (line.hasWaiters()) {
                alarm.ringBy(loop.now());
            }
        }
        return grant(ticket);
    }

    /** Gives permits to those in line whose turn has come. */
    public void serve() {
        if (!narrowLines.isEmpty() || !lines.isEmpty()) {
            allLines().forEach(this::serve);
            narrowLines.removeIf(ModelLine::tidy);
            lines.values().removeIf(ModelLine::tidy);
        }
    }

    private List<ModelLine> allLines() {
        List<ModelLine> all = new ArrayList<>(narrowLines);
        all.addAll(lines.values());
        return all;
    }

    private void serve(ModelLine line) {
        line.beginRound();
        Waiter head = line.head();
        while (head != null && serve(line, head)) {
            head = line.head();
        }
        if (line.hasWaiters()) {
            if (head == null) {
                alarm.ringBy(loop.now() + STAND_BACK_MS);
            }
            line.waiters().forEach(waiters -> dismissImpatient(line, waiters));
        }
    }

    /** Returns whether it has left the line. */
    private boolean serve(ModelLine line, Waiter head) {
        Ticket ticket = head.ticket();
        Waiting reason = router.check(ticket);
        line.reason = reason;
        if (reason == null) {
            line.served(ticket);
            head.emitter().complete(grant(ticket));
        } else if ((reason.until() != Waiting.INDEFINITELY && reason.until() > head.patientUntil())
                || (!ticket.live() && router.probing(ticket))) {
            head.emitter().fail(new Postponed(reason));
        } else {
            alarm.ringBy(reason.until());
            shares.noteWait(ticket.model(), reason);
            return false;
        }
        return true;
    }

    private void dismissImpatient(ModelLine line, Set<Waiter> waiters) {
        while (!waiters.isEmpty()) {
            Waiter first = waiters.iterator().next();
            if (first.patientUntil() > loop.now()) {
                alarm.ringBy(first.patientUntil());
                return;
            }
            first.emitter()
                    .fail(new Postponed(
                            line.reason == null ? behindOthers(first.ticket().target()) : line.reason));
        }
    }

    private static Waiting behindOthers(RequestEstimate target) {
        return new Waiting(Reason.RATE_LIMIT, Waiting.INDEFINITELY, target.model() + ": other requests go first");
    }

    /** Sends everyone away, since the quota now belongs to another replica or to none. */
    public void close() {
        closed = true;
        alarm.cancel();
        allLines().stream()
                .flatMap(line -> line.waiters().stream())
                .flatMap(Set::stream)
                .toList()
                .forEach(waiter -> waiter.emitter().fail(handedOver()));
        lines.clear();
        narrowLines.clear();
    }

    private Postponed handedOver() {
        return new Postponed(new Waiting(Reason.HANDOVER, loop.now(), "the dispatcher is handing over"));
    }
}
