package dev.sluice.provider.routing;

import dev.sluice.model.Endpoint;
import dev.sluice.model.Tenant;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.PackRoom;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.health.Blame;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import io.smallrye.mutiny.Uni;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The provider that a request was routed to, and its place in that provider's quota. It ends with one call of {@link #settle} or {@link #refund}. */
public interface QuotaPermit {
    Provider provider();

    /** What to store with the ledger row, if the provider has a ceiling that must outlast a restart. */
    @Nullable
    RateRecord rateRecord();

    /** Null if no other task's inputs may join the request. */
    default @Nullable PackRoom packRoom() {
        return null;
    }

    /** The request is leaving. */
    default void sent() {}

    /** The headers of an answer whose body will take a while. */
    default void headers(List<Meter> meters) {}

    /** Whether other providers serve this model too, whose vectors must be as wide as this one's. */
    default boolean comparesWidths() {
        return false;
    }

    /** Takes note of the answer's width, and returns the one that it should have. */
    default int usualWidth(VectorWidth seen) {
        return seen.numbers();
    }

    /** See {@link Origins#record}. */
    default Uni<Void> recordOrigin(Endpoint endpoint, Tenant tenant, byte[] answer) {
        return Uni.createFrom().voidItem();
    }

    Blame settle(Observation observation);

    /** Whether the failure that has been settled leaves its task another provider to go to. */
    default boolean movesOn() {
        return false;
    }

    /** The request was never sent. */
    void refund();

    /** For a request that draws on no quota. */
    static QuotaPermit unmetered(Provider provider) {
        return new QuotaPermit() {
            @Override
            public Provider provider() {
                return provider;
            }

            @Override
            public @Nullable RateRecord rateRecord() {
                return null;
            }

            @Override
            public Blame settle(Observation observation) {
                return Blame.TASK;
            }

            @Override
            public void refund() {}
        };
    }
}
