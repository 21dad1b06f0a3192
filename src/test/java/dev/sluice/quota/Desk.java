package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting;
import dev.sluice.quota.ceilings.Ceilings;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import java.util.List;

/** Drives a governor by hand, one request at a time. */
final class Desk {
    static final TokenDemand SMALL = new TokenDemand(100, 100);
    static final Ceilings NO_CEILINGS = new Ceilings(0, 0, 0, 1);

    Governor governor;
    long now = Simulation.EPOCH;
    String model = "m";
    private long nextTask = 1_000;

    Desk() {
        this(NO_CEILINGS);
    }

    Desk(Ceilings ceilings) {
        governor = new Governor("p", ceilings);
    }

    static Observation answer(Meter... meters) {
        return new Observation(Kind.ANSWERED, List.of(meters), Observation.NO_HINT, new Usage(100, 10));
    }

    static Observation refusal(long retryAfterMs) {
        return new Observation(Kind.RATE_LIMITED, List.of(), retryAfterMs, null);
    }

    /** A limit on requests that refills evenly over a minute. */
    static Meter perMinute(long limit, long remaining) {
        long reset = 60_000 * (limit - remaining) / limit;
        return new Meter("requests", Meter.Unit.REQUESTS, limit, remaining, reset, Meter.UNSTATED);
    }

    Waiting check() {
        return governor.check(model, SMALL, false, now);
    }

    Waiting checkLive() {
        return governor.check(model, SMALL, true, now);
    }

    /** Moves the clock to when a request may go, and returns how far that was. */
    long await() {
        long began = now;
        for (Waiting wait = check(); wait != null; wait = check()) {
            assertThat(wait.until()).isGreaterThan(now).isLessThan(Waiting.INDEFINITELY);
            now = wait.until();
        }
        return now - began;
    }

    GovernorPermit send(long task) {
        await();
        GovernorPermit permit = governor.take(model, SMALL, task, false, now);
        permit.sent(now);
        return permit;
    }

    GovernorPermit send() {
        return send(nextTask++);
    }

    Blame call(long task, Observation observation) {
        GovernorPermit permit = send(task);
        now += 10;
        return permit.settle(observation, now);
    }

    Blame call(Observation observation) {
        return call(nextTask++, observation);
    }

    Blame call(Kind kind) {
        return call(Observation.of(kind));
    }

    /** Puts a new governor in this one's place, as after a restart that took this long. */
    void restart(long downMs) {
        byte[] saved = governor.save();
        now += downMs;
        governor = new Governor("p", NO_CEILINGS);
        governor.restore(saved, now);
    }

    ModelReport report() {
        return governor.report(now).stream()
                .filter(report -> report.model().equals(model))
                .findAny()
                .orElseThrow();
    }
}
