package dev.sluice.provider;

import dev.sluice.quota.Blame;
import dev.sluice.quota.Meter;
import dev.sluice.quota.Observation;
import dev.sluice.store.Spends.Spend;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The quota's leave for one request. It ends with one call of {@link #settle} or {@link #refund}. */
public interface Pass {
    Provider provider();

    /** What to store with the ledger row, if the provider has a ceiling that must outlast a restart. */
    @Nullable
    Spend spend();

    /** The request is leaving. */
    default void sent() {}

    /** The headers of an answer whose body will take a while. */
    default void headers(List<Meter> meters) {}

    Blame settle(Observation observation);

    /** The request was never sent. */
    void refund();
}
