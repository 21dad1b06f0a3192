package dev.sluice.quota;

import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;
import java.util.function.ToDoubleFunction;

/** A provider put together from limits, latencies and faults. */
final class SimulatedProvider {
    record Reply(Observation observation, long delayMs) {}

    /** How a limit shows in the headers. */
    enum Shown {
        NOT,
        EXACT_RESET,
        IN_THOUSANDS,
        RESET_IN_SECONDS,
        WINDOW_ONLY,
        WINDOW_AND_RESET_IN_SECONDS
    }

    private record Rule(SimulatedLimit limit, Meter.Unit unit, ToDoubleFunction<Job> charge, Shown shown) {}

    private final List<Rule> rules = new ArrayList<>();
    private final PriorityQueue<Long> freeAt = new PriorityQueue<>();
    private final PriorityQueue<Long> endings = new PriorityQueue<>();

    LongSupplier latency;
    long hintUnitMs;
    int mostAtOnce = Integer.MAX_VALUE;
    int slots;
    long timeoutMs = 600_000;

    /** May answer with a kind of failure in the provider's place. */
    BiFunction<Job, Long, Kind> fault = (job, now) -> null;

    long faultHintMs = Observation.NO_HINT;

    int peakInFlight;

    SimulatedProvider(LongSupplier latency) {
        this.latency = latency;
    }

    SimulatedProvider requests(SimulatedLimit limit, Shown shown) {
        rules.add(new Rule(limit, Meter.Unit.REQUESTS, job -> 1, shown));
        return this;
    }

    SimulatedProvider tokens(SimulatedLimit limit, Shown shown, ToDoubleFunction<Job> charge) {
        rules.add(new Rule(limit, Meter.Unit.TOKENS, charge, shown));
        return this;
    }

    /** Refusals say when to return, rounded up to this unit. */
    SimulatedProvider hinting(long unitMs) {
        hintUnitMs = unitMs;
        return this;
    }

    /** Works on this many requests at a time, and queues the rest. */
    SimulatedProvider queueing(int slotCount) {
        slots = slotCount;
        return this;
    }

    SimulatedProvider refusingAbove(int inFlight) {
        mostAtOnce = inFlight;
        return this;
    }

    SimulatedProvider failing(BiFunction<Job, Long, Kind> faults) {
        fault = faults;
        return this;
    }

    Reply serve(Job job, long now) {
        Kind failure = fault.apply(job, now);
        if (failure != null) {
            return new Reply(new Observation(failure, List.of(), faultHintMs, null), 0);
        }
        while (!endings.isEmpty() && endings.peek() <= now) {
            endings.remove();
        }
        if (!admit(job, now) || endings.size() >= mostAtOnce) {
            return new Reply(new Observation(Kind.RATE_LIMITED, meters(now), hint(job, now), null), 0);
        }
        long start = slots > 0 && freeAt.size() == slots ? Math.max(now, freeAt.remove()) : now;
        long end = start + latency.getAsLong();
        if (slots > 0) {
            freeAt.add(end);
        }
        endings.add(end);
        peakInFlight = Math.max(peakInFlight, endings.size());
        return end - now > timeoutMs
                ? new Reply(Observation.of(Kind.UNAVAILABLE), timeoutMs)
                : new Reply(new Observation(Kind.ANSWERED, meters(now), Observation.NO_HINT, job.usage), end - now);
    }

    /** A refused request still counts against announced request limits. */
    boolean admit(Job job, long now) {
        boolean admitted = true;
        for (Rule rule : rules) {
            admitted &= rule.limit.remaining(now) >= rule.charge.applyAsDouble(job);
        }
        for (Rule rule : rules) {
            if (admitted || (rule.unit == Meter.Unit.REQUESTS && rule.shown == Shown.EXACT_RESET)) {
                rule.limit.spend(rule.charge.applyAsDouble(job), now);
            }
        }
        return admitted;
    }

    private long hint(Job job, long now) {
        long wait = 0;
        for (Rule rule : rules) {
            wait = Math.max(wait, rule.limit.msUntil(rule.charge.applyAsDouble(job), now));
        }
        return hintUnitMs == 0 ? Observation.NO_HINT : roundedUp(wait, hintUnitMs);
    }

    private List<Meter> meters(long now) {
        List<Meter> meters = new ArrayList<>();
        for (Rule rule : rules) {
            if (rule.shown == Shown.NOT) {
                continue;
            }
            long whole = rule.limit.msUntil((double) rule.limit.limit(), now);
            long reset = switch (rule.shown) {
                case EXACT_RESET, IN_THOUSANDS -> whole;
                case RESET_IN_SECONDS, WINDOW_AND_RESET_IN_SECONDS -> roundedUp(whole, 1000);
                case NOT, WINDOW_ONLY -> Meter.UNSTATED;
            };
            boolean named = rule.shown == Shown.WINDOW_ONLY || rule.shown == Shown.WINDOW_AND_RESET_IN_SECONDS;
            double left = rule.limit.remaining(now);
            long remaining = rule.shown == Shown.IN_THOUSANDS ? 1000 * Math.round(left / 1000) : (long) left;
            String name = "limit-" + meters.size();
            meters.add(
                    new Meter(name, rule.unit, rule.limit.limit(), remaining, reset, named ? 60_000 : Meter.UNSTATED));
        }
        return meters;
    }

    private static long roundedUp(long ms, long unit) {
        return (ms + unit - 1) / unit * unit;
    }

    /** The least time in which the limits admit these jobs. */
    double idealMs(List<Job> jobs, double meanLatencyMs) {
        int width = slots > 0 ? slots : mostAtOnce;
        double ideal = jobs.size() * meanLatencyMs / width;
        for (Rule rule : rules) {
            ideal = Math.max(
                    ideal,
                    rule.limit.idealMs(jobs.stream().mapToDouble(rule.charge).sum()));
        }
        return ideal + meanLatencyMs;
    }
}
