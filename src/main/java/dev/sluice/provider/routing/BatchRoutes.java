package dev.sluice.provider.routing;

import dev.sluice.model.Binding;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.transport.Provider;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Routes the requests that are to be lines of a batch. They draw on no quota, and wait for no hold. */
final class BatchRoutes {
    private final Providers providers;
    private final BoundRoutes bound;

    BatchRoutes(Providers providers, BoundRoutes bound) {
        this.providers = providers;
        this.bound = bound;
    }

    /** Why the request has nowhere to go, or null if it has. */
    @Nullable
    Waiting check(RequestEstimate target) {
        return memberFor(target) != null
                ? null
                : new Waiting(
                        Reason.UNKNOWN_MODEL,
                        Waiting.INDEFINITELY,
                        target.model() + ": no provider that could take the request has a Batch API");
    }

    /** Routes a request that {@link #check} has just allowed. */
    QuotaPermit acquire(RequestEstimate target) {
        return QuotaPermit.unmetered(Objects.requireNonNull(memberFor(target)));
    }

    /** A start that only collects answers sends nothing, so any provider will do. */
    private @Nullable Provider memberFor(RequestEstimate target) {
        Pool pool = providers.pool(target.model());
        if (target.collects() || pool == null) {
            return target.collects() ? providers.all().get(0) : null;
        } else if (target.boundTo() == Binding.NONE || !pool.hasSeveral()) {
            return pool.batchMember();
        }
        Provider maker = bound.memberFor(target.boundTo(), pool);
        return maker != null && maker.settings().hasBatchApi() ? maker : null;
    }
}
