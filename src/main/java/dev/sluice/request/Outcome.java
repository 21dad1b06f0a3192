package dev.sluice.request;

import dev.sluice.model.FinishReason;
import dev.sluice.store.ledger.Ledger;
import io.vertx.core.MultiMap;
import org.jspecify.annotations.Nullable;

/**
 * How a request ended.
 *
 * @param failure null if {@code body} is a good answer
 */
public record Outcome(
        byte[] body,
        MultiMap headers,
        @Nullable ProviderFailure failure,
        Ledger.Settlement settlement,
        FinishReason finishReason) {}
