package dev.sluice.provider.routing;

import dev.sluice.model.Tenant;
import dev.sluice.model.Tenants;
import dev.sluice.model.Usage;
import dev.sluice.quota.GovernorPermit;
import dev.sluice.quota.TenantTurns;
import dev.sluice.quota.facts.Observation;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Divides each model's quota among the tenants by weight. A request costs 1 or, while tokens are what the model is short
 * of, its tokens in units of a usual request's. Lives on the event loop.
 */
public final class QuotaShares {
    /** Model names come from users. To forget a model only lets its tenants start level again. */
    private static final int MOST_MODELS = 1000;

    /** The unit stays as it is for so many requests. One that followed each would favour the large ones. */
    private static final int LONGEST_SAMPLE = 1024;

    private static final class ModelShares {
        final TenantTurns turns = new TenantTurns();
        double usualTokens = 1;
        double sampledTokens;
        int sampled;
        int sampleSize = 1;

        void sample(double tokens) {
            sampledTokens += tokens;
            if (++sampled == sampleSize) {
                usualTokens = Math.max(1, sampledTokens / sampled);
                sampleSize = Math.min(LONGEST_SAMPLE, 2 * sampleSize);
                sampledTokens = 0;
                sampled = 0;
            }
        }
    }

    /** What one permit has cost its tenant, until its end says better. */
    record Charge(TenantTurns turns, Tenant tenant, GovernorPermit permit, double unit, double cost) {
        void settle(Observation observation) {
            Usage usage = observation.usage();
            if (observation.kind() == Observation.Kind.RATE_LIMITED) {
                refund();
            } else if (usage != null) {
                permit.bindingTokens(usage).ifPresent(tokens -> turns.correct(tenant, tokens / unit - cost));
            }
        }

        void refund() {
            turns.correct(tenant, -cost);
        }
    }

    private final Supplier<Tenants> tenants;
    private final Map<String, ModelShares> byModel = new LinkedHashMap<>(16, 0.75f, /* accessOrder= */ true);

    QuotaShares(Supplier<Tenants> tenants) {
        this.tenants = tenants;
    }

    /** Of tenants who want the model's quota, the one with the lowest goes first. */
    public double turnOf(Tenant tenant, String model) {
        ModelShares shares = byModel.get(model);
        return shares == null ? 0 : shares.turns.of(tenant);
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
        OptionalDouble tokens = permit.bindingTokens(null);
        tokens.ifPresent(shares::sample);
        double cost = tokens.orElse(shares.usualTokens) / shares.usualTokens;
        shares.turns.charge(tenant, cost, all.weightOf(tenant));
        return new Charge(shares.turns, tenant, permit, shares.usualTokens, cost);
    }
}
