package dev.sluice.quota.concurrency;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.quota.facts.TrackedRequest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How many requests in flight are useful at a server that refuses nothing and queues the excess.
 *
 * <p>It begins with a {@link FastStart}. Latency alone cannot tell a queue from long answers, so every later change is a trial, measured on a {@link Cohort}.
 *
 * <pre>
 * throughput = requests in flight ÷ latency
 * elasticity = ln(throughput after ÷ before) ÷ ln(in flight after ÷ before)
 * trial      a cut to half if latency > 3 × the unqueued latency, else a rise by 1.5, 2 or 4 times
 * a rise     stays if elasticity > 0.5 (0.35 with uneven latencies) and throughput beats the last 6 cohorts by 10%;
 *            else limit = 1.5 × throughput × unqueued latency, kept between the old limit and the tried one
 * a cut      stays if elasticity ≤ 0.3
 * quickLimit = the most answers within 250 ms that each took under 250 ms, up to 512; the larger limit applies
 * </pre>
 */
public final class ThroughputLimit {
    public static final int MOST = 65_536;

    private static final int LEAST = 2;
    private static final int START = 16;

    /** If the first answer takes longer, even a short queue at a server with one slot could outlast a time-out. */
    static final long SLOW_MS = 10_000;

    /** However quick the answers, requests in flight rise no faster, or a limit would refuse hundreds at once. */
    static final long MS_FOR_ONE_MORE = 3;

    /** A queue that clears this fast does no harm, and large batches make the store's commits cheap. */
    private static final long QUICK_MS = 250;

    private static final int MOST_WHILE_QUICK = 512;
    private static final int LONGEST_TRIAL_BACKOFF = 16;

    /** Latencies that differ this much are not mostly spent in a queue, which evens them out. */
    private static final double UNEVEN = 0.5;

    private int limit = START;
    private boolean started;

    /** Null once it has stopped growing with the limit full, and trials have taken over. */
    private @Nullable FastStart fastStart = new FastStart();

    /** A rise is let in bit by bit, so that a limit that it runs into refuses few requests. */
    private int risingFrom = START;

    private long risingSince;
    private long risingMs;

    private Cohort cohort = new Cohort(START / 2);

    /** The limit before the trial under way, and what it gave; 0 outside a trial. */
    private int limitBeforeTrial;

    private Cohort.@Nullable Result baseline;
    private double unqueuedMs = Double.POSITIVE_INFINITY;
    private final double[] recentThroughputs = new double[6];
    private int nextRecent;
    private int gainsInARow = 1;
    private int cohortsUntilTrial;
    private int trialBackoff;

    private boolean quick;
    private int quickLimit;
    private int quickAnswers;
    private long quickSince;
    private long lastLatencyMs;
    private long cutAt;

    public int limit() {
        return Math.max(limit, quickLimit);
    }

    /** When one more may join this many in flight: a time, or never as things stand. */
    public long readyAt(int inFlight) {
        if (fastStart != null && inFlight >= Math.max(quickLimit, START) && inFlight < limit) {
            return fastStart.readyAt(inFlight);
        } else if (inFlight < Math.max(quickLimit, Math.min(risingFrom, limit))) {
            return 0;
        } else if (inFlight >= limit) {
            return Long.MAX_VALUE;
        }
        return risingSince + risingMs * (inFlight - risingFrom) / (limit - risingFrom);
    }

    public void taken(TrackedRequest request) {
        if (fastStart != null && request.othersInFlight >= Math.max(quickLimit, START)) {
            fastStart.taken(request, limit);
        }
        // With the limit far from full, something else sets the pace, and the limit is not on trial.
        if (4 * (request.othersInFlight + 1) >= 3 * limit()) {
            cohort.offer(request);
        }
    }

    public void answered(TrackedRequest request, long now) {
        lastLatencyMs = now - request.sentAt;
        if (!started) {
            started = true;
            if (lastLatencyMs > SLOW_MS && limit == START) {
                limit = FirstContact.MOST_UNANSWERED;
            }
        }
        if (lastLatencyMs < QUICK_MS) {
            if (now - quickSince >= QUICK_MS) {
                quickSince = now;
                quickAnswers = 0;
            }
            quickLimit = Math.max(quickLimit, Math.min(MOST_WHILE_QUICK, ++quickAnswers));
        } else if (fastStart != null) {
            fastStart.answered(request, now);
            limit = Math.max(limit, Math.min(MOST, fastStart.limit()));
        }
        cohort.answered(request, now);
        if (cohort.complete()) {
            judge(cohort.close(now), now);
        }
    }

    public void unanswered(TrackedRequest request) {
        cohort.withdraw(request);
    }

    /** Halves the limit if a request failed so late, among answers so slow, that it must have timed out in a queue. */
    public boolean cutIfTimedOut(TrackedRequest request, int inFlight, long now) {
        long age = now - request.sentAt;
        if (age < SLOW_MS || 2 * lastLatencyMs < age || lastLatencyMs > age || request.sentAt < cutAt) {
            return false;
        }
        cutAt = now;
        endFastStart();
        quickLimit = 0;
        limit = Math.max(LEAST, inFlight / 2);
        limitBeforeTrial = 0;
        baseline = null;
        gainsInARow = 0;
        cohort = new Cohort(START / 2);
        return true;
    }

    private void judge(Cohort.Result result, long now) {
        boolean levelledOff = fastStart != null;
        if (fastStart != null) {
            if (2 * result.latencyMs() >= QUICK_MS && fastStart.grewSinceAsked()) {
                cohort = cohortAfter(result);
                return;
            }
            endFastStart();
        }
        int from = limit();
        unqueuedMs = Math.min(unqueuedMs, Math.max((double) QUICK_MS, result.latencyMs()));
        boolean wasQuick = quick;
        quick = 2 * result.latencyMs() < QUICK_MS;
        // Quick answers raise the limit by themselves, and one slow cohort among them is only a stall.
        if (quick || wasQuick) {
            limit = Math.min(limit, MOST_WHILE_QUICK);
            limitBeforeTrial = 0;
            baseline = null;
        } else {
            limit = from;
            quickLimit = Math.min(quickLimit, (int) (4 * QUICK_MS * result.throughput()));
            if (levelledOff) {
                tryChange(result, result.latencyMs() > 2 * unqueuedMs);
            } else if (limitBeforeTrial == 0 || baseline == null) {
                betweenTrials(result);
            } else if (limit > limitBeforeTrial) {
                afterRise(baseline, result);
            } else {
                afterCut(baseline, result);
            }
        }
        recentThroughputs[nextRecent] = result.throughput();
        nextRecent = (nextRecent + 1) % recentThroughputs.length;
        risingFrom = from;
        risingSince = now;
        risingMs = Math.max((long) (result.latencyMs() / 4), MS_FOR_ONE_MORE * (limit - from));
        cohort = cohortAfter(result);
    }

    private void endFastStart() {
        if (fastStart != null) {
            unqueuedMs = fastStart.latencyWithoutQueueMs();
            gainsInARow = 0;
            risingFrom = limit;
            fastStart = null;
        }
    }

    /** Enough requests to know their mean latency within about a tenth. */
    private Cohort cohortAfter(Cohort.Result result) {
        int forPrecision = (int) Math.min(100, 100 * result.spread() * result.spread());
        return new Cohort(
                Math.max(Math.max(START / 2, Math.min(limit() / 2, 64)), Math.min(forPrecision, 2 * limit())));
    }

    private void betweenTrials(Cohort.Result result) {
        // A stall in one cohort must not make the next trial look like a gain.
        boolean dip = baseline != null && baseline.throughput() > result.throughput();
        if (cohortsUntilTrial > 0) {
            cohortsUntilTrial--;
            baseline = result;
        } else {
            tryChange(dip && baseline != null ? baseline : result, result.latencyMs() > 3 * unqueuedMs);
        }
    }

    private void tryChange(Cohort.Result current, boolean cut) {
        baseline = current;
        limitBeforeTrial = limit;
        // A small rise would be lost among uneven latencies.
        double factor = gainsInARow >= 3 ? 4 : gainsInARow > 0 || current.spread() > UNEVEN ? 2 : 1.5;
        limit = cut ? Math.max(LEAST, limit / 2) : (int) Math.min(MOST, Math.ceil(factor * limit));
        limitBeforeTrial = limit == limitBeforeTrial ? 0 : limitBeforeTrial;
    }

    private void afterRise(Cohort.Result earlier, Cohort.Result result) {
        double elasticity = elasticityOf(earlier, result);
        // Stalls make a cohort look slow, so a rise must also beat the best of those before it.
        boolean best = Arrays.stream(recentThroughputs).allMatch(recent -> result.throughput() > 1.1 * recent);
        if (best && elasticity > (result.spread() > UNEVEN ? 0.35 : 0.5)) {
            gainsInARow = elasticity > 0.8 ? gainsInARow + 1 : Math.min(1, gainsInARow);
            trialBackoff = 0;
            tryChange(result, false);
        } else {
            // The server filled up during the rise. 1.5 times the requests that it works on at once keep it busy.
            int working = (int) Math.ceil(1.5 * result.throughput() * unqueuedMs);
            endTrial(Math.max(limitBeforeTrial, Math.min(limit, working)));
        }
    }

    private void afterCut(Cohort.Result earlier, Cohort.Result result) {
        if (elasticityOf(earlier, result) > 0.3) {
            // Throughput fell with the cut, so there was no queue: the answers have become longer.
            unqueuedMs = earlier.latencyMs();
            Arrays.fill(recentThroughputs, 0);
            endTrial(limitBeforeTrial);
            cohortsUntilTrial = 0;
            gainsInARow = 1;
        } else {
            endTrial(limit);
            cohortsUntilTrial = 0;
        }
    }

    /** How far throughput followed the change in requests in flight: 1 in full, 0 not at all. */
    private static double elasticityOf(Cohort.Result earlier, Cohort.Result later) {
        double change = Math.log(later.inFlight() / earlier.inFlight());
        return Math.abs(change) < 0.05 ? 0 : Math.log(later.throughput() / earlier.throughput()) / change;
    }

    private void endTrial(int kept) {
        limit = kept;
        limitBeforeTrial = 0;
        baseline = null;
        gainsInARow = 0;
        cohortsUntilTrial = trialBackoff;
        trialBackoff = Math.min(LONGEST_TRIAL_BACKOFF, 2 * trialBackoff + 1);
    }

    public void save(ObjectNode saved) {
        saved.put("concurrency", limitBeforeTrial > 0 ? Math.min(limitBeforeTrial, limit) : limit);
        if (Double.isFinite(unqueuedMs)) {
            saved.put("unqueuedMs", Math.round(unqueuedMs));
        }
    }

    public void restore(JsonNode saved) {
        limit = Math.max(LEAST, Math.min(MOST, saved.path("concurrency").asInt(START)));
        unqueuedMs = saved.path("unqueuedMs").asDouble(unqueuedMs);
        started = Double.isFinite(unqueuedMs);
        fastStart = started ? null : fastStart;
    }
}
