package dev.sluice.request.budget;

/** A live call must ask its budget again: others took the room that it had counted on, or its cap was refused. */
public final class OverBudget extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The least output with which to ask again. */
    final int leastCap;

    public OverBudget(int leastCap) {
        super(null, null, false, false);
        this.leastCap = leastCap;
    }
}
