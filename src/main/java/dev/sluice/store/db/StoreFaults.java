package dev.sluice.store.db;

import dev.sluice.support.ApiError;
import dev.sluice.support.Logs;
import java.util.function.Consumer;
import org.jboss.logging.Logger;

/** Tells an outage of the store, which the writer reports and which passes, from a fault in Sluice. */
public final class StoreFaults {
    private static final Logger LOG = Logger.getLogger(StoreFaults.class);

    private StoreFaults() {}

    public static boolean isOutage(Throwable failure) {
        return (failure instanceof StoreException store && store.unavailable())
                || (failure instanceof ApiError refusal && refusal.status() == 503);
    }

    /** The failure handler of work that can be skipped during an outage. {@code work} begins a sentence. */
    public static Consumer<Throwable> logUnlessOutage(String work) {
        return failure -> {
            if (!isOutage(failure)) {
                Logs.fault(LOG, work + " met a fault in Sluice.", failure);
            }
        };
    }
}
