package dev.sluice.request;

import dev.sluice.model.Binding;
import dev.sluice.model.RequestEstimate;
import dev.sluice.provider.routing.Pool;
import dev.sluice.provider.wire.Fault;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says whether one live call goes on to another member of its pool. Each member's fault is met at most once. */
public final class LiveFailover {
    /** A gateway gave up waiting, and the model behind it may have gone on. */
    private static final Set<Integer> GATEWAY_TIMEOUTS = Set.of(504, 524);

    private final RequestEstimate request;
    private final @Nullable Pool pool;
    private final Set<String> failedAt = new HashSet<>();
    private int refusals;

    public LiveFailover(RequestEstimate request, @Nullable Pool pool) {
        this.request = request;
        this.pool = pool;
    }

    /** The members that the call must now keep away from. */
    public Set<String> failedAt() {
        return Set.copyOf(failedAt);
    }

    /** Only to be asked while nothing has been passed to the caller. */
    public boolean movesOnAfter(Outcome outcome) {
        ProviderFailure failure = outcome.failure();
        if (failure == null || pool == null || request.boundTo() != Binding.NONE || !unbilledFaultOfMember(failure)) {
            return false;
        }
        // The governor keeps the call from a member that has just refused it, and a busy pool is no case for a standby.
        boolean busy = failure.fault() == Fault.RATE_LIMITED || failure.fault() == Fault.NO_FLEX_CAPACITY;
        if (busy) {
            refusals++;
        } else {
            failedAt.add(outcome.settlement().entry().provider());
        }
        long left = pool.members().stream()
                .filter(member -> pool.admits(member, request) && !failedAt.contains(member.name()))
                .filter(member -> !busy || !pool.isStandby(member))
                .count();
        return left > (busy ? refusals : 0);
    }

    private static boolean unbilledFaultOfMember(ProviderFailure failure) {
        Fault fault = failure.fault();
        return failure.grounds().exposure() != ProviderFailure.Exposure.MAYBE_BILLED
                && !GATEWAY_TIMEOUTS.contains(failure.status())
                && (failure.retryable() || (fault != null && fault.kind().blamesMember()));
    }
}
