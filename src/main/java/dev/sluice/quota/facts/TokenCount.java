package dev.sluice.quota.facts;

import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;
import org.jspecify.annotations.Nullable;

/** How one limit on tokens counts a request. */
@FunctionalInterface
public interface TokenCount {
    /** An estimate, unless the answer's usage is given. */
    double of(TokenDemand demand, @Nullable Usage usage);
}
