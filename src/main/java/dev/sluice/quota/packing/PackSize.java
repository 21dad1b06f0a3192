package dev.sluice.quota.packing;

/** How much one embeddings request carries. The tokens are Sluice's estimate. */
public record PackSize(int inputs, long tokens) {
    public static final PackSize NONE = new PackSize(0, 0);

    public PackSize plus(PackSize other) {
        return new PackSize(inputs + other.inputs, tokens + other.tokens);
    }

    boolean covers(PackSize other) {
        return inputs >= other.inputs && tokens >= other.tokens;
    }

    PackSize half() {
        return new PackSize(inputs / 2, tokens / 2);
    }
}
