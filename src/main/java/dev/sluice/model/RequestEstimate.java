package dev.sluice.model;

/**
 * What must be known of a request to schedule it: its model, its likely tokens and the size of its body.
 *
 * @param boundTo the {@link Binding} that ties it to one account
 */
public record RequestEstimate(String model, TokenDemand demand, int bytes, long boundTo) {
    public RequestEstimate(String model, TokenDemand demand, int bytes) {
        this(model, demand, bytes, Binding.NONE);
    }

    public Tier tier() {
        return demand.tier();
    }

    /** The same request on another tier. Embeddings have no flex tier. */
    public RequestEstimate on(Tier tier) {
        Tier offered = tier == Tier.FLEX && embeds() ? Tier.STANDARD : tier;
        return new RequestEstimate(
                model, new TokenDemand(demand.promptTokens(), demand.outputCap(), offered), bytes, boundTo);
    }

    /** Stands for a start that takes up the answers of a provider's batch. It needs no quota and no budget. */
    public RequestEstimate collecting() {
        return new RequestEstimate(model, new TokenDemand(0, 0, Tier.BATCH), 0);
    }

    public boolean collects() {
        return bytes == 0 && demand.tier() == Tier.BATCH;
    }

    public RequestEstimate unbound() {
        return new RequestEstimate(model, demand, bytes);
    }

    /** Whether it may be for vectors, since it writes no text. */
    public boolean embeds() {
        return demand.outputCap() == 0;
    }
}
