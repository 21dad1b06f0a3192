package dev.sluice.provider.wire;

/** An answer that passed as a success, and whose content cannot be decoded. */
public final class MalformedAnswer extends RuntimeException {
    private static final long serialVersionUID = 1L;

    MalformedAnswer(String message) {
        super(message, null, false, false);
    }
}
