package dev.sluice.request;

/** A task's chain must not go on: the task is someone else's now, has lost its turn, or Sluice is stopping. */
public final class Stopped extends RuntimeException {
    private static final long serialVersionUID = 1L;

    @SuppressWarnings("StaticAssignmentOfThrowable") // It has no stack and no cause.
    public static final Stopped INSTANCE = new Stopped();

    private Stopped() {
        super(null, null, false, false);
    }
}
