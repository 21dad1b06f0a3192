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

    public RequestEstimate unbound() {
        return new RequestEstimate(model, demand, bytes);
    }

    /** Whether it may be for vectors, since it writes no text. */
    public boolean embeds() {
        return demand.outputCap() == 0;
    }
}
