package dev.sluice.provider.routing;

import dev.sluice.config.ProviderSettings;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.Governor;
import dev.sluice.quota.GovernorPermit;
import dev.sluice.quota.ceilings.Ceilings;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Outlook;
import dev.sluice.quota.health.Blame;
import dev.sluice.quota.health.Probe;
import dev.sluice.store.SavedState;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.support.Scheduler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Routes requests at dispatch: says whether a provider has room, and gives the permit. It has a governor for each provider. */
public final class Router {
    /** A minute, and a margin for the time between a permit and its request. */
    private static final long CEILING_WINDOW_MS = 62_000;

    private final Providers providers;
    private final Scheduler loop;
    private final Map<Provider, Governor> governors = new HashMap<>();
    private Runnable onChange = () -> {};
    private boolean unsaved;

    /** Carries on from what the last dispatcher stored. */
    public Router(Providers providers, Scheduler loop, Sql sql) {
        this.providers = providers;
        this.loop = loop;
        long now = loop.now();
        for (Provider provider : providers.all()) {
            ProviderSettings settings = provider.settings();
            var governor = new Governor(
                    settings.name(),
                    new Ceilings(settings.rpm(), settings.tpm(), settings.maxConcurrency(), settings.share()));
            byte[] learned = SavedState.read(sql, savedAs(provider));
            if (learned != null) {
                governor.restore(learned, now);
            }
            RateRecords.recent(sql, limiterOf(provider), CEILING_WINDOW_MS, now)
                    .forEach(spend -> governor.recall(spend.at(), spend.amount()));
            governors.put(provider, governor);
        }
    }

    /** What was learned at one address says nothing of another. */
    private static String savedAs(Provider provider) {
        return limiterOf(provider) + "@" + provider.settings().baseUrl().getRawAuthority();
    }

    private static String limiterOf(Provider provider) {
        return "provider:" + provider.name();
    }

    static @Nullable RateRecord rateRecordOf(Provider provider, long tokens, long now) {
        return provider.settings().rpm() == 0 && provider.settings().tpm() == 0
                ? null
                : new RateRecord(limiterOf(provider), now, tokens, CEILING_WINDOW_MS);
    }

    /** Called whenever a request that had to wait might now go. */
    public void onChange(Runnable action) {
        onChange = action;
    }

    public Governor governor(Provider provider) {
        return Objects.requireNonNull(governors.get(provider));
    }

    /** Why the quota does not allow the request now, or null if it does. */
    public @Nullable Waiting check(RequestEstimate target, boolean live) {
        Provider provider = providers.find(target.model());
        return provider == null
                ? new Waiting(Reason.UNKNOWN_MODEL, Waiting.INDEFINITELY, target.model() + ": no provider lists it")
                : governor(provider).check(target.model(), target.demand(), live, loop.now());
    }

    /** The same for a task that only someone's question is about. It changes nothing. */
    public @Nullable Waiting peek(RequestEstimate target) {
        Provider provider = providers.find(target.model());
        return provider == null
                ? check(target, false)
                : governor(provider).peek(target.model(), target.demand(), loop.now());
    }

    /** Null unless the model is held. */
    public @Nullable Probe nextProbe(String model) {
        Provider provider = providers.find(model);
        return provider == null ? null : governor(provider).nextProbe(model);
    }

    /** Ends the holds that have had no task behind them for a while. Returns whether any hold is left. */
    public boolean lapseHolds(Predicate<String> hasTasks) {
        governors.values().forEach(governor -> unsaved |= governor.lapseHolds(hasTasks, loop.now()));
        return governors.values().stream().anyMatch(Governor::holdsAny);
    }

    /** Routes a request that {@link #check} has just allowed. */
    QuotaPermit acquire(RequestEstimate target, long taskKey, boolean live) {
        Provider provider = providers.require(target.model(), "model");
        return new LocalPermit(
                provider, governor(provider).take(target.model(), target.demand(), taskKey, live, loop.now()));
    }

    /** Counts a request that another replica has in flight, until the returned action is run. */
    public Runnable adopt(String model) {
        Provider provider = providers.find(model);
        return provider == null
                ? () -> {}
                : new LocalPermit(provider, governor(provider).adopt(model, loop.now()))::refund;
    }

    /** Whether the model is on hold, and only probes go through. */
    public boolean probing(String model) {
        Provider provider = providers.find(model);
        return provider != null && governor(provider).probing(model);
    }

    public boolean inDoubt(String model) {
        Provider provider = providers.find(model);
        return provider != null && governor(provider).inDoubt(model);
    }

    public @Nullable Outlook outlook(String model, List<TokenDemand> upcoming) {
        Provider provider = providers.find(model);
        return provider == null ? null : governor(provider).outlook(model, upcoming, loop.now());
    }

    public void resume(Provider provider) {
        governor(provider).resume(loop.now());
        changed();
    }

    /** The learned quotas to save, or none if nothing was learned since the last call. */
    public Map<String, byte[]> takeUnsaved() {
        Map<String, byte[]> states = new HashMap<>();
        if (unsaved) {
            governors.forEach((provider, governor) -> states.put(savedAs(provider), governor.save()));
        }
        unsaved = false;
        return states;
    }

    private void changed() {
        unsaved = true;
        onChange.run();
    }

    private final class LocalPermit implements QuotaPermit {
        private final Provider provider;
        private final GovernorPermit permit;

        LocalPermit(Provider provider, GovernorPermit permit) {
            this.provider = provider;
            this.permit = permit;
        }

        @Override
        public Provider provider() {
            return provider;
        }

        @Override
        public @Nullable RateRecord rateRecord() {
            return rateRecordOf(provider, permit.reservedTokens(), loop.now());
        }

        @Override
        public void sent() {
            permit.sent(loop.now());
        }

        @Override
        public void headers(List<Meter> meters) {
            permit.headers(meters, loop.now());
            changed();
        }

        @Override
        public Blame settle(Observation observation) {
            Blame blame = permit.settle(observation, loop.now());
            changed();
            return blame;
        }

        @Override
        public void refund() {
            permit.refund();
            changed();
        }
    }
}
