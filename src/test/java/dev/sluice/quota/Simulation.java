package dev.sluice.quota;

import dev.sluice.dispatch.attempt.FailedRequest;
import dev.sluice.dispatch.attempt.RetryPolicy;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import dev.sluice.quota.health.Probe;
import dev.sluice.request.ProviderFailure;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** A backlog, a network and a provider around the real governor and retry policy, on a simulated clock. It has no store, and
 * so is fast enough for long races; DispatchRig runs the real dispatcher. */
final class Simulation {
    static final String MODEL = "m";

    /** Time 0 of a simulation on the governor's clock. */
    static final long EPOCH = 1_800_000_000_000L;

    private static final int MAX_RETRIES = 3;
    private static final RetryPolicy POLICY = new RetryPolicy();
    private static final long LONGEST_MS = 3 * 86_400_000L;

    /** A request as the provider saw it. */
    record Arrival(long at, Job job, Kind kind) {}

    private record Event(long at, long order, Runnable action) {}

    final Random random;
    final List<Job> jobs = new ArrayList<>();
    final List<Arrival> arrivals = new ArrayList<>();
    SimulatedProvider provider;
    Governor governor = new Governor("p", Desk.NO_CEILINGS);

    /** The most that a request takes each way, and from its permit to its leaving. */
    int networkMs = 10;

    int commitMs = 5;

    /** The longest that Sluice, and apart from it the provider, stands still in each second. */
    int stallMs;

    /** The part of the key's quota that another client spends. */
    double neighbourPart;

    int neighbourSent;
    int neighbourRefused;

    /** Time that does not count against the pace. */
    long lostMs;

    /** What the seed drew, for the message of a failed test. */
    String drawn = "";

    long now;
    int failed;
    int refused;
    int inFlight;
    int peakInFlight;

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private final TreeSet<Job> waiting =
            new TreeSet<>(Comparator.<Job, Boolean>comparing(job -> !job.live).thenComparingLong(job -> job.key));
    private final long stallSeed;
    private long scheduled;
    private long timerAt = Long.MAX_VALUE;
    private long committedAt;
    private int finished;

    Simulation(long seed) {
        stallSeed = new Random(seed).nextLong();
        random = new Random(stallSeed);
    }

    long between(long low, long high) {
        return low + (long) (random.nextDouble() * (high - low));
    }

    /** As likely to be in one order of magnitude as in another. */
    double anyScale(double low, double high) {
        return low * Math.pow(high / low, random.nextDouble());
    }

    /** Latencies as uneven as those of answers of very different lengths. */
    long skewed(long mean) {
        return Math.max(1, (long) (mean * Math.exp(0.7 * random.nextGaussian() - 0.245)));
    }

    void at(long time, Runnable action) {
        events.add(new Event(time, scheduled++, action));
    }

    Job add(Job job) {
        job.key = jobs.size();
        jobs.add(job);
        at(job.arrivesAt, () -> waiting.add(job));
        return job;
    }

    Simulation backlog(int count, Supplier<Job> make) {
        for (int i = 0; i < count; i++) {
            add(make.get());
        }
        return this;
    }

    void neighbour(long everyMs, double part, Job job) {
        neighbourPart = part;
        at(now + everyMs, () -> {
            neighbourSent++;
            neighbourRefused += provider.admit(job, now) ? 0 : 1;
            neighbour(everyMs, part, job);
        });
    }

    Simulation run() {
        while (finished < jobs.size()) {
            Event event = events.poll();
            if (event == null || event.at > LONGEST_MS) {
                throw new AssertionError("stuck at " + now + " ms with " + (jobs.size() - finished) + " tasks left");
            }
            now = event.at;
            event.action.run();
            dispatch();
        }
        return this;
    }

    /** The end of the stall that this time falls in, if any. Most stalls are short. */
    private long awake(long time, long side) {
        if (stallMs == 0) {
            return time;
        }
        var second = new SplittableRandom(stallSeed + 1000 * side + time / 1000);
        long length = (long) (stallMs * Math.pow(second.nextDouble(), 3));
        long start = time / 1000 * 1000 + second.nextLong(1001 - length);
        return time >= start ? Math.max(time, start + length) : time;
    }

    private void dispatch() {
        while (!waiting.isEmpty()) {
            Job head = waiting.first();
            Waiting wait = governor.check(MODEL, head.demand, head.live, EPOCH + now);
            if (wait != null) {
                setTimer(wait.until());
                return;
            }
            if (!head.live && governor.probing(MODEL)) {
                head = waiting.stream()
                        .min(Comparator.comparingInt(job -> job.attempts))
                        .orElseThrow();
                Probe probe = governor.nextProbe(MODEL);
                if (probe == Probe.MINIMAL || (probe == Probe.UNTRIED_OR_MINIMAL && head.attempts > 0)) {
                    head = Job.small();
                    head.key = Probe.MINIMAL_KEY;
                }
            }
            waiting.remove(head);
            send(head, governor.take(MODEL, head.demand, head.key, head.live, EPOCH + now));
        }
    }

    private void setTimer(long until) {
        if (until <= EPOCH + now) {
            throw new AssertionError("asked to wait until a time that has come");
        }
        long due = until - EPOCH;
        if (until != Waiting.INDEFINITELY && due < timerAt) {
            timerAt = due;
            at(awake(due + random.nextInt(3), 0), () -> timerAt = timerAt == due ? Long.MAX_VALUE : timerAt);
        }
    }

    private void send(Job job, GovernorPermit permit) {
        job.attempts++;
        job.firstSentAt = job.firstSentAt < 0 ? now : job.firstSentAt;
        peakInFlight = Math.max(peakInFlight, ++inFlight);
        committedAt = Math.max(committedAt, awake(now + between(1, commitMs), 0));
        at(committedAt, () -> {
            permit.sent(EPOCH + now);
            at(awake(now + between(networkMs / 2, networkMs), 437), () -> arrive(job, permit));
        });
    }

    private void arrive(Job job, GovernorPermit permit) {
        SimulatedProvider.Reply reply = provider.serve(job, now);
        arrivals.add(new Arrival(now, job, reply.observation().kind()));
        at(
                awake(now + reply.delayMs() + between(networkMs / 2, networkMs), 0),
                () -> end(job, permit, reply.observation()));
    }

    private void end(Job job, GovernorPermit permit, Observation observation) {
        inFlight--;
        Blame blame = permit.settle(observation, EPOCH + now);
        Kind kind = observation.kind();
        refused += kind == Kind.ANSWERED ? 0 : 1;
        if (job.key == Probe.MINIMAL_KEY) {
            return;
        } else if (kind == Kind.ANSWERED) {
            finished++;
            return;
        }
        boolean retryable = kind == Kind.RATE_LIMITED || kind == Kind.UNAVAILABLE;
        var cause = new ProviderFailure.Grounds(
                blame, retryable, ProviderFailure.Exposure.UNPROCESSED, observation.retryAfterMs());
        var failure = new FailedRequest(cause, job.attemptCounts, MAX_RETRIES, random.nextDouble());
        if (POLICY.test(failure)) {
            job.attemptCounts = POLICY.countsForRetry(failure);
            at(now + POLICY.nextDelayInMillis(failure), () -> waiting.add(job));
        } else {
            failed++;
            finished++;
        }
    }

    /** The least time in which the quota admits the backlog, over the time taken. */
    double pace() {
        double latency =
                LongStream.generate(provider.latency).limit(2000).average().orElseThrow();
        // How long the very last answers take is luck, unless they stand in the provider's queue.
        double end = provider.slots > 0 ? now : arrivals.get(arrivals.size() - 1).at + latency;
        return provider.idealMs(jobs, latency) / (1 - neighbourPart) / (end - lostMs);
    }

    double refusedPart() {
        return (double) refused / jobs.size();
    }

    long answeredBetween(long from, long to) {
        return arrivals.stream()
                .filter(arrival -> arrival.kind == Kind.ANSWERED && arrival.at >= from && arrival.at < to)
                .count();
    }
}
