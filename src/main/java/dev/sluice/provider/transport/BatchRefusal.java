package dev.sluice.provider.transport;

import dev.sluice.provider.wire.BatchFormat;

/** A call to a provider's Batch API that did not succeed. */
public final class BatchRefusal extends RuntimeException {
    /** The status for what the provider should have, and does not give. */
    public static final int GONE = 404;

    private static final long serialVersionUID = 1L;

    private final int status;
    private final byte[] body;

    public BatchRefusal(int status, byte[] body) {
        super(BatchFormat.judgeRefusal(status, body).message(), null, false, false);
        this.status = status;
        this.body = body;
    }

    /** The status is 0 if no answer came. */
    public BatchRefusal(int status, String message) {
        super(message, null, false, false);
        this.status = status;
        this.body = new byte[0];
    }

    public static boolean isGone(Throwable failure) {
        return failure instanceof BatchRefusal refusal && refusal.status == GONE;
    }

    /** Whether the provider is certain not to have done what was asked. */
    public static boolean isCertain(Throwable failure) {
        return failure instanceof BatchRefusal refusal
                && refusal.status / 100 == 4
                && refusal.status != 408
                && refusal.status != 499;
    }

    public int status() {
        return status;
    }

    public byte[] body() {
        return body;
    }
}
