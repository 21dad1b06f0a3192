package dev.sluice.provider.routing;

import dev.sluice.model.Tenant;
import dev.sluice.model.Tenants;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting;
import dev.sluice.quota.GovernorPermit;
import dev.sluice.quota.TenantTurns;
import dev.sluice.quota.facts.Observation;
import dev.sluice.support.Scheduler;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Divides each model's quota among the tenants by weight: its tokens while it is short of those, and otherwise its
 * requests. Lives on the event loop.
 */
public final class QuotaShares {
    /** Model names come from users. To forget a model only lets its tenants start level again. */
    private static final int MOST_MODELS = 1000;
    /** A shortage is remembered for this long, so that it outlasts the burst that follows the reset of a window. */
    private static final long MEMORY_MS = 10_000;

    private final class ModelShares {
        final TenantTurns requests = newTurns();
        final TenantTurns tokens = newTurns();
        long waitedUntil;
        long tokensLastShort;
        /** Stands in for a request whose member of the pool is not short of tokens. */
        double lastTokens;
    }

    /** What one permit has cost its tenant, until its end says better. */
    static final class Charge {
        private final ModelShares shares;
        private final Tenant tenant;
        private final GovernorPermit permit;
        private final double tokens;

        private Charge(ModelShares shares, Tenant tenant, GovernorPermit permit, double tokens) {
            this.shares = shares;
            this.tenant = tenant;
            this.permit = permit;
            this.tokens = tokens;
        }

        void settle(Observation observation) {
            Usage usage = observation.usage();
            if (observation.kind() == Observation.Kind.RATE_LIMITED) {
                refund();
            } else if (usage != null) {
                permit.bindingTokens(usage).ifPresent(used -> shares.tokens.correct(tenant, used - tokens));
            }
        }

        void refund() {
            shares.requests.correct(tenant, -1);
            shares.tokens.correct(tenant, -tokens);
        }
    }

    private final Supplier<Tenants> tenants;
    private final Scheduler loop;
    private final Map<String, ModelShares> byModel = new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);
    private int tasksAtHand;

    QuotaShares(Supplier<Tenants> tenants, Scheduler loop) {
        this.tenants = tenants;
        this.loop = loop;
    }

    /** Turns at one thing, whose length goes by the starts of that thing alone. */
    public TenantTurns newTurns() {
        return new TenantTurns(loop::now, () -> tasksAtHand);
    }

    /** No turn gets longer than the tasks that a lane is sure to have in memory. */
    public void limitTurnsTo(int tasks) {
        tasksAtHand = tasks;
    }

    /** The turns at the model's quota, or null if nobody has lately had to wait for it. */
    public @Nullable TenantTurns ifContested(String model) {
        ModelShares shares = byModel.get(model);
        return shares != null && isRecent(shares.waitedUntil) ? turnsOf(shares) : null;
    }

    double turnOf(Tenant tenant, String model) {
        ModelShares shares = byModel.get(model);
        return shares == null ? 0 : turnsOf(shares).of(tenant);
    }

    private TenantTurns turnsOf(ModelShares shares) {
        return isRecent(shares.tokensLastShort) ? shares.tokens : shares.requests;
    }

    private boolean isRecent(long time) {
        return time > 0 && loop.now() - MEMORY_MS < time;
    }

    /** A request has to wait for the model's quota, until that time if it is known. */
    void noteWait(String model, Waiting reason) {
        ModelShares shares = byModel.get(model);
        if (shares != null) {
            shares.waitedUntil = reason.until() == Waiting.INDEFINITELY ? loop.now() : reason.until();
            shares.tokensLastShort = isRecent(shares.tokensLastShort) ? shares.waitedUntil : 0;
        }
    }

    /** Null where there are no tenants. */
    @Nullable
    Charge charge(Tenant tenant, String model, GovernorPermit permit) {
        Tenants all = tenants.get();
        if (!all.any()) {
            return null;
        }
        ModelShares shares = byModel.computeIfAbsent(model, first -> new ModelShares());
        if (byModel.size() > MOST_MODELS) {
            byModel.remove(byModel.keySet().iterator().next());
        }
        OptionalDouble binding = permit.bindingTokens(null);
        if (binding.isPresent()) {
            shares.lastTokens = binding.getAsDouble();
            shares.tokensLastShort = loop.now();
        }
        double tokens = isRecent(shares.tokensLastShort) ? shares.lastTokens : 0;
        shares.requests.charge(tenant, 1, all.weightOf(tenant));
        shares.tokens.charge(tenant, tokens, all.weightOf(tenant));
        return new Charge(shares, tenant, permit, tokens);
    }
}
