package dev.sluice.quota;

import dev.sluice.model.AttemptCounts;
import dev.sluice.model.Money;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;

/** A simulated task: what its body suggests, what it really uses, and how it has fared. */
final class Job {
    final TokenDemand demand;
    final Usage usage;
    long key;
    boolean live;
    long arrivesAt;
    long firstSentAt = -1;
    int attempts;
    AttemptCounts attemptCounts = AttemptCounts.NONE;

    Job(int estimate, int cap, long input, long output) {
        this(estimate, cap, input, 0, output);
    }

    Job(int estimate, int cap, long input, long cached, long output) {
        demand = new TokenDemand(estimate, cap);
        usage = new Usage(input, output, cached, 0, 0, Money.ZERO, 0, Usage.Terms.USUAL);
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
