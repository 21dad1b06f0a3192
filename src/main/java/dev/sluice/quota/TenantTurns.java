package dev.sluice.quota;

import dev.sluice.model.Tenant;
import java.util.HashMap;
import java.util.Map;

/**
 * Start-time fair queueing of the tenants who compete for one thing. The tenant with the lowest turn goes next.
 *
 * <pre>
 * clock = max(clock, turn)                     when a tenant is served
 * turn  = clock + (cost + owed) ÷ weight       so a share that went unused is not saved up
 * </pre>
 *
 * A turn never falls, so a sorted copy of it only needs a second look when it comes first.
 */
public final class TenantTurns {
    private static final class Account {
        double turn;
        /** What earlier requests cost beyond their estimates, or less than those. */
        double owed;
    }

    private final Map<Tenant, Account> accounts = new HashMap<>();
    private double clock;

    public double of(Tenant tenant) {
        Account account = accounts.get(tenant);
        return account == null ? 0 : account.turn;
    }

    public void charge(Tenant tenant, double cost, long weight) {
        Account account = accounts.computeIfAbsent(tenant, first -> new Account());
        double due = cost + account.owed;
        account.owed = Math.min(0, due);
        clock = Math.max(clock, account.turn);
        account.turn = clock + Math.max(0, due) / (double) weight;
    }

    /** Settles the difference with the tenant's next charges. */
    public void correct(Tenant tenant, double difference) {
        accounts.computeIfAbsent(tenant, first -> new Account()).owed += difference;
    }
}
