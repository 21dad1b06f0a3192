package dev.sluice.dispatch.attempt;

import dev.sluice.dispatch.packing.Packer;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.request.budget.Balances;
import dev.sluice.store.Store;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import java.util.function.BooleanSupplier;

/**
 * What the attempts of one dispatcher share.
 *
 * @param holdsLease whether that dispatcher is sure to be the only one
 */
public record AttemptContext(
        Store store,
        Scheduler loop,
        MemoryBudget memory,
        long epoch,
        BooleanSupplier holdsLease,
        QuotaLine line,
        Packer packer,
        Balances balances,
        Pipelines pipelines) {}
