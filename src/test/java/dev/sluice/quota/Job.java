package dev.sluice.quota;

import dev.sluice.task.Demand;
import dev.sluice.task.Tally;
import dev.sluice.task.Usage;

/** A simulated task: what its body suggests, what it really uses, and how it has fared. */
final class Job {
    final Demand demand;
    final Usage usage;
    long key;
    boolean live;
    long arrivesAt;
    long firstSentAt = -1;
    int attempts;
    Tally tally = Tally.NONE;

    Job(int estimate, int cap, long input, long output) {
        demand = new Demand(estimate, cap);
        usage = new Usage(input, output);
    }

    static Job small() {
        return new Job(100, 100, 100, 16);
    }

    Job arrivingAt(long time) {
        arrivesAt = time;
        return this;
    }

    Job live() {
        live = true;
        return this;
    }
}
