package dev.sluice.model;

/**
 * One task's part of a request that several share: the stretch between two marks on a whole. The tasks' stretches adjoin,
 * so their parts of any amount add up to it exactly.
 *
 * @param sharedBy how many parts there are
 */
public record Slice(long from, long to, long whole, int sharedBy) {

    /** The request is counted with this part alone. */
    public boolean isFirst() {
        return from == 0;
    }

    public long of(long amount) {
        return amount * to / whole - amount * from / whole;
    }

    /** The same part in whole tokens of so many, so that a task pays for just the tokens that it is given. */
    public Slice inTokens(long tokens) {
        return tokens == 0 ? this : new Slice(tokens * from / whole, tokens * to / whole, tokens, sharedBy);
    }

    public Money of(Money amount) {
        return amount.part(to, whole).minus(amount.part(from, whole));
    }
}
