package dev.sluice.model;

import dev.sluice.model.Budget.Amounts;

/**
 * What a request asks to reserve of its budgets.
 *
 * @param task whose share in the request it is for, or 0
 * @param amounts {@link #UNKNOWN} in a unit that was not worked out, which no budget of that unit admits
 * @param holder the replica that awaits the answer, or {@link #ANY_REPLICA}
 */
public record Earmark(long task, Amounts amounts, long holder) {
    public static final long UNKNOWN = -1;

    /** The answer is kept at the provider, so the reservation outlives the replica that made it. */
    public static final long ANY_REPLICA = 0;

    /** Of a request whose sender knew of no budget for it. */
    public static final Earmark NONE = new Earmark(0, new Amounts(UNKNOWN, UNKNOWN), ANY_REPLICA);

    /** Finds the task's reservation again, if it has one. */
    public static Earmark storedFor(long task) {
        return new Earmark(task, Amounts.NONE, ANY_REPLICA);
    }

    public Earmark outlivingItsHolder() {
        return equals(NONE) ? this : new Earmark(task, amounts, ANY_REPLICA);
    }

    /** A task may have several shares in one pack, so there each is known by its place. */
    public Earmark atPlace(int place) {
        return equals(NONE) ? this : new Earmark(place, amounts, holder);
    }

    public boolean fits(Budget budget) {
        long amount = amounts.in(budget.unit());
        return amount != UNKNOWN && amount <= budget.free();
    }

    /** What it reserves once it is admitted. */
    public Amounts known() {
        return new Amounts(Math.max(0, amounts.tokens()), Math.max(0, amounts.money()));
    }
}
