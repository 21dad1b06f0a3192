package dev.sluice.dispatch.attempt;

import dev.sluice.pipeline.digest.Digest;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.store.Store;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/**
 * What the attempts of one dispatcher share.
 *
 * @param inOffice whether that dispatcher is sure to be the only one
 */
public record AttemptContext(
        Store store, long epoch, BooleanSupplier holdsLease, QuotaLine line, Digest digest, RandomGenerator random) {}
