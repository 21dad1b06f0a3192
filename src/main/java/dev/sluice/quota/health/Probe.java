package dev.sluice.quota.health;

import dev.sluice.quota.facts.TrackedRequest;

/** What to send to a held model, to learn whether the provider or the failed tasks are at fault. */
public enum Probe {
    /** A minimal request of Sluice's own. */
    MINIMAL,
    /** A task that has not failed, far from those that have. A minimal request if there is none. */
    UNTRIED_OR_MINIMAL,
    /** The same, but a task that has failed if there is none: an empty account may still pay for a minimal request. */
    UNTRIED_OR_FAILED;

    /** Stands in for a task's number when a minimal request takes its permit. */
    public static final long MINIMAL_KEY = TrackedRequest.MINIMAL_KEY;
}
