package dev.sluice.request;

import dev.sluice.dispatch.attempt.FailedRequest;
import dev.sluice.provider.wire.AnswerScan;
import dev.sluice.quota.health.Blame;
import dev.sluice.store.ledger.Ledger;
import io.vertx.core.MultiMap;
import org.jspecify.annotations.Nullable;

/**
 * How a request ended.
 *
 * @param failure null if {@code body} is a good answer
 * @param retryAfterMs the provider's hint, or a negative number
 * @param maybeProcessed whether the provider may have done the work, and charged for it
 * @param finishReason as in the verdict
 */
public record Outcome(
        byte[] body,
        MultiMap headers,
        @Nullable ProviderFailure failure,
        Blame blame,
        long retryAfterMs,
        boolean maybeProcessed,
        Ledger.Settlement settlement,
        @Nullable String finishReason) {

    public Outcome settled(Ledger.Settlement other) {
        return new Outcome(body, headers, failure, blame, retryAfterMs, maybeProcessed, other, finishReason);
    }

    /** The settlement of a task's request, whose ledger row also tells why it failed. */
    public Ledger.Settlement settlementWithError() {
        return failure == null ? settlement : settlement.withError(failure.detail());
    }

    /** Whether the body can be shown as it is inside other JSON. */
    public boolean bodyIsJson() {
        return AnswerScan.isOneObject(body);
    }

    /** What the retry policy goes by, for a request that failed. */
    public FailedRequest.Cause cause() {
        FailedRequest.Exposure exposure = !maybeProcessed
                ? FailedRequest.Exposure.UNPROCESSED
                : settlement.ending().status() < 300
                        ? FailedRequest.Exposure.MAYBE_BILLED
                        : FailedRequest.Exposure.MAYBE_PROCESSED;
        return new FailedRequest.Cause(blame, failure != null && failure.retryable(), exposure, retryAfterMs);
    }

    /** The same request, whose answer turned out to be of no use. */
    public Outcome spoiled(ProviderFailure fault) {
        Ledger.Ending was = settlement.ending();
        var ending =
                new Ledger.Ending(fault.code(), was.durationMs(), was.status(), was.usage(), was.providerRequestId());
        return new Outcome(
                body,
                headers,
                fault,
                Blame.TASK,
                -1,
                true,
                new Ledger.Settlement(settlement.entry(), ending, settlement.charged()),
                finishReason);
    }
}
