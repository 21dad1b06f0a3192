package dev.sluice.request;

/** A request is a line of a provider's batch, and has no answer yet. Its task is to wait for that as a row. */
public final class Parked extends RuntimeException {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack and no cause.
    public static final Parked INSTANCE = new Parked();

    private Parked() {
        super(null, null, false, false);
    }
}
