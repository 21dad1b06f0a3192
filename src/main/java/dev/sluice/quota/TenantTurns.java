package dev.sluice.quota;

import dev.sluice.model.Tenant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;

/**
 * Start-time fair queueing of the tenants who compete for one thing. The tenant with the lowest turn goes next.
 *
 * <pre>
 * clock = max(clock, turn)                     when a tenant has had a turn, of {@link TurnLength} starts
 * turn  = clock + (cost + owed) ÷ weight       so a share that went unused is not saved up
 * </pre>
 *
 * A turn never falls, so a sorted copy of it only needs a second look when it comes first.
 */
public final class TenantTurns {
    private static final class Account {
        double turn;
        /** What the turn's starts have cost so far, and what earlier ones cost beyond their estimates, or less. */
        double owed;

        int startsInTurn;
    }

    private final Map<Tenant, Account> accounts = new HashMap<>();
    private final TurnLength length;
    private double clock;

    public TenantTurns(LongSupplier time, IntSupplier tasksAtHand) {
        this.length = new TurnLength(time, tasksAtHand);
    }

    public double of(Tenant tenant) {
        Account account = accounts.get(tenant);
        return account == null ? 0 : account.turn;
    }

    public void charge(Tenant tenant, double cost, long weight) {
        Account account = accounts.computeIfAbsent(tenant, first -> new Account());
        account.owed += cost;
        if (++account.startsInTurn < length.afterStart()) {
            return;
        }
        account.startsInTurn = 0;
        double due = account.owed;
        account.owed = Math.min(0, due);
        clock = Math.max(clock, account.turn);
        account.turn = clock + Math.max(0, due) / (double) weight;
    }

    /** Settles the difference with the tenant's next charges. */
    public void correct(Tenant tenant, double difference) {
        accounts.computeIfAbsent(tenant, first -> new Account()).owed += difference;
    }
}
