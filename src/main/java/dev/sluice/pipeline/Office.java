package dev.sluice.pipeline;

import dev.sluice.pipeline.digest.Digest;
import dev.sluice.provider.QuotaLine;
import dev.sluice.store.Store;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;

/**
 * What the attempts of one dispatcher share.
 *
 * @param inOffice whether that dispatcher is sure to be the only one
 */
public record Office(
        Store store, long epoch, BooleanSupplier inOffice, QuotaLine line, Digest digest, RandomGenerator random) {}
