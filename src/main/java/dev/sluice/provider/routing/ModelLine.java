package dev.sluice.provider.routing;

import dev.sluice.model.Tenant;
import dev.sluice.model.Waiting;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The order of those who want one model's quota. Tenants go by their turns. A tenant's own turns go to its live calls,
 * then to the later steps of its running tasks, then to new starts; while live calls have to wait, every tenth goes to
 * its backlog. Starts do not stand in line: the dispatcher asks for the next one in each of its rounds.
 */
final class ModelLine {
    private static final int LIVE_TURNS = 9;

    record Waiter(Ticket ticket, long patientUntil, UniEmitter<? super LocalPermit> emitter) {}

    private final class TenantLine {
        final Tenant tenant;
        final Set<Waiter> live = new LinkedHashSet<>();
        final Set<Waiter> steps = new LinkedHashSet<>();
        int liveTurns;

        TenantLine(Tenant tenant) {
            this.tenant = tenant;
        }

        boolean isEmpty() {
            return live.isEmpty() && steps.isEmpty();
        }

        boolean owesBacklog() {
            return liveTurns >= LIVE_TURNS && (!steps.isEmpty() || tenant.equals(asked));
        }
    }

    /** What the head of the line was last told. */
    @Nullable
    Waiting reason;

    private final ToDoubleFunction<Tenant> turnOf;
    private final Map<Tenant, TenantLine> byTenant = new LinkedHashMap<>();

    /** Whose start, one that can come soon, was asked for in this round of the dispatcher, and in the last. */
    private @Nullable Tenant asks;

    private @Nullable Tenant asked;

    ModelLine(ToDoubleFunction<Tenant> turnOf) {
        this.turnOf = turnOf;
    }

    void join(Waiter waiter) {
        TenantLine own = byTenant.computeIfAbsent(waiter.ticket.tenant(), TenantLine::new);
        Set<Waiter> waiters = waiter.ticket.live() ? own.live : own.steps;
        waiters.add(waiter);
        waiter.emitter.onTermination(() -> waiters.remove(waiter));
    }

    /** Whether a request that is not in line may go now. */
    boolean letsPass(Ticket ticket) {
        Tenant tenant = ticket.tenant();
        TenantLine first = first();
        if (first != null && !first.tenant.equals(tenant) && !isAhead(tenant, first.tenant)) {
            return false;
        }
        TenantLine own = byTenant.get(tenant);
        if (ticket.turn() == Ticket.Turn.START) {
            return own == null || (own.steps.isEmpty() && (own.live.isEmpty() || own.owesBacklog()));
        }
        return !isAhead(asks, tenant)
                && (own == null
                        || (own.live.isEmpty() && (own.steps.isEmpty() || (ticket.live() && !own.owesBacklog()))));
    }

    /** Null if no start waits for the quota. */
    void askForStart(@Nullable Tenant tenant) {
        asks = tenant;
    }

    void beginRound() {
        asked = asks;
        asks = null;
    }

    /** Null if nobody waits, or if it is the turn of a start. */
    @Nullable
    Waiter head() {
        TenantLine first = first();
        if (first == null || isAhead(asked, first.tenant)) {
            return null;
        }
        Set<Waiter> waiters = first.live.isEmpty() || first.owesBacklog() ? first.steps : first.live;
        return waiters.isEmpty() ? null : waiters.iterator().next();
    }

    void served(Ticket ticket) {
        TenantLine own = byTenant.get(ticket.tenant());
        if (own != null) {
            own.liveTurns = ticket.live() ? own.liveTurns + 1 : 0;
        }
    }

    boolean hasWaiters() {
        return first() != null;
    }

    /** Each has those who have waited longest first. */
    List<Set<Waiter>> waiters() {
        return byTenant.values().stream()
                .flatMap(own -> Stream.of(own.live, own.steps))
                .toList();
    }

    /**
     * Forgets what no longer matters, and says whether that was all. An empty line still counts turns for a waiting
     * backlog, or calls that come singly would take them all.
     */
    boolean tidy() {
        byTenant.values().removeIf(own -> own.isEmpty() && (own.liveTurns == 0 || asked == null));
        return byTenant.isEmpty() && asked == null;
    }

    private @Nullable TenantLine first() {
        TenantLine first = null;
        for (TenantLine line : byTenant.values()) {
            if (!line.isEmpty() && (first == null || isAhead(line.tenant, first.tenant))) {
                first = line;
            }
        }
        return first;
    }

    private boolean isAhead(@Nullable Tenant tenant, Tenant rival) {
        return tenant != null && turnOf.applyAsDouble(tenant) < turnOf.applyAsDouble(rival);
    }
}
