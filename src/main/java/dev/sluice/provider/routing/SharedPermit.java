package dev.sluice.provider.routing;

import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.health.Blame;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import org.jspecify.annotations.Nullable;

/** The route of a pack's permit, by which one of its tasks reserves its own budgets. The quota is the pack's to settle. */
public class SharedPermit implements QuotaPermit {
    private final QuotaPermit ofPack;

    public SharedPermit(QuotaPermit ofPack) {
        this.ofPack = ofPack;
    }

    @Override
    public Provider provider() {
        return ofPack.provider();
    }

    @Override
    public @Nullable RateRecord rateRecord() {
        return null;
    }

    @Override
    public Blame settle(Observation observation) {
        throw new IllegalStateException("Only the pack is sent.");
    }

    @Override
    public void refund() {}
}
