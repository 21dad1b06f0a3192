package dev.sluice.quota.concurrency;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.quota.facts.Send;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The requests in flight that are worth having at a server that refuses nothing and queues the excess.
 *
 * <p>Latency alone cannot tell a queue from long answers, so every change is a trial: it stays if throughput follows a
 * rise, or survives a cut.
 */
public final class ThroughputLimit {
    public static final int MOST = 4_096;

    private static final int LEAST = 2;
    private static final int START = 16;

    /** If the first answer takes longer, even a short queue at a server with one slot could outlast a time-out. */
    private static final long SLOW_MS = 10_000;

    /** A queue that clears this fast harms nobody, and large batches make the store's commits cheap. */
    private static final long HARMLESS_MS = 250;

    private static final int MOST_HARMLESS = 512;
    private static final int LONGEST_REST = 16;

    /** Latencies that differ this much are not mostly spent in a queue, which evens them out. */
    private static final double UNEVEN = 0.5;

    private int limit = START;
    private boolean started;

    /** A rise is let in bit by bit, so that a limit that it runs into refuses few requests. */
    private int risingFrom;

    private long risingSince;
    private long risingMs;

    private Cohort cohort = new Cohort(START / 2);

    /** The limit before the trial under way, and what it gave; 0 outside a trial. */
    private int before;

    private Cohort.@Nullable Result baseline;
    private double unqueuedMs = Double.POSITIVE_INFINITY;
    private final double[] recentThroughputs = new double[6];
    private int nextRecent;
    private int gainsInARow = 1;
    private int rest;
    private int nextRest;

    private boolean quick;
    private int harmless;
    private int quickAnswers;
    private long quickSince;
    private long lastLatencyMs;
    private long cutAt;

    public int limit() {
        return Math.max(limit, harmless);
    }

    /** When one more may join this many in flight: a time, or never as things stand. */
    public long readyAt(int inFlight) {
        if (inFlight < Math.max(harmless, Math.min(risingFrom, limit))) {
            return 0;
        } else if (inFlight >= limit) {
            return Long.MAX_VALUE;
        }
        return risingSince + risingMs * (inFlight - risingFrom) / (limit - risingFrom);
    }

    public void taken(Send send) {
        // With the limit far from full, something else sets the pace, and the limit is not on trial.
        if (4 * (send.others + 1) >= 3 * limit()) {
            cohort.offer(send);
        }
    }

    public void answered(Send send, long now) {
        lastLatencyMs = now - send.at;
        if (!started) {
            started = true;
            if (lastLatencyMs > SLOW_MS) {
                unqueuedMs = (double) lastLatencyMs;
                limit = FirstContact.MOST_UNANSWERED;
            }
        }
        if (lastLatencyMs < HARMLESS_MS) {
            if (now - quickSince >= HARMLESS_MS) {
                quickSince = now;
                quickAnswers = 0;
            }
            harmless = Math.max(harmless, Math.min(MOST_HARMLESS, ++quickAnswers));
        }
        cohort.answered(send, now);
        if (cohort.complete()) {
            judge(cohort.close(now), now);
        }
    }

    public void unanswered(Send send) {
        cohort.withdraw(send);
    }

    /** Halves the limit if a request failed after so long, and among such slow answers, that it died in a queue. */
    public boolean cutIfTimedOut(Send send, int inFlight, long now) {
        long age = now - send.at;
        if (age < SLOW_MS || 2 * lastLatencyMs < age || lastLatencyMs > age || send.at < cutAt) {
            return false;
        }
        cutAt = now;
        harmless = 0;
        limit = Math.max(LEAST, inFlight / 2);
        before = 0;
        baseline = null;
        gainsInARow = 0;
        cohort = new Cohort(START / 2);
        return true;
    }

    private void judge(Cohort.Result result, long now) {
        int from = limit();
        unqueuedMs = Math.min(unqueuedMs, Math.max((double) HARMLESS_MS, result.latencyMs()));
        boolean wasQuick = quick;
        quick = 2 * result.latencyMs() < HARMLESS_MS;
        // Quick answers raise the limit by themselves, and one slow cohort among them is only a stall.
        if (quick || wasQuick) {
            limit = Math.min(limit, MOST_HARMLESS);
            before = 0;
            baseline = null;
        } else {
            limit = from;
            harmless = Math.min(harmless, (int) (4 * HARMLESS_MS * result.throughput()));
            if (before == 0 || baseline == null) {
                betweenTrials(result);
            } else if (limit > before) {
                afterRise(baseline, result);
            } else {
                afterCut(baseline, result);
            }
        }
        recentThroughputs[nextRecent] = result.throughput();
        nextRecent = (nextRecent + 1) % recentThroughputs.length;
        risingFrom = from;
        risingSince = now;
        risingMs = Math.max((long) (result.latencyMs() / 4), 3L * (limit - from));
        // Enough requests to know their mean latency within about a tenth.
        int forPrecision = (int) Math.min(100, 100 * result.spread() * result.spread());
        cohort = new Cohort(
                Math.max(Math.max(START / 2, Math.min(limit() / 2, 64)), Math.min(forPrecision, 2 * limit())));
    }

    private void betweenTrials(Cohort.Result result) {
        // A stall in one cohort must not make the next trial look like a gain.
        boolean dip = baseline != null && baseline.throughput() > result.throughput();
        if (rest > 0) {
            rest--;
            baseline = result;
        } else {
            tryChange(dip && baseline != null ? baseline : result, result.latencyMs() > 3 * unqueuedMs);
        }
    }

    private void tryChange(Cohort.Result current, boolean cut) {
        baseline = current;
        before = limit;
        // A small rise would be lost among uneven latencies.
        double factor = gainsInARow >= 3 ? 4 : gainsInARow > 0 || current.spread() > UNEVEN ? 2 : 1.5;
        limit = cut ? Math.max(LEAST, limit / 2) : (int) Math.min(MOST, Math.ceil(factor * limit));
        before = limit == before ? 0 : before;
    }

    private void afterRise(Cohort.Result earlier, Cohort.Result result) {
        double yield = yieldOf(earlier, result);
        // Stalls make a cohort look slow, so a rise must also beat the best of those before it.
        boolean best = Arrays.stream(recentThroughputs).allMatch(recent -> result.throughput() > 1.1 * recent);
        if (best && yield > (result.spread() > UNEVEN ? 0.35 : 0.5)) {
            gainsInARow = yield > 0.8 ? gainsInARow + 1 : Math.min(1, gainsInARow);
            nextRest = 0;
            tryChange(result, false);
        } else {
            // The server filled up somewhere along the rise. Half as many again as it works on keep it busy.
            int working = (int) Math.ceil(1.5 * result.throughput() * unqueuedMs);
            endTrial(Math.max(before, Math.min(limit, working)));
        }
    }

    private void afterCut(Cohort.Result earlier, Cohort.Result result) {
        if (yieldOf(earlier, result) > 0.3) {
            // It was no queue: the answers are longer than they were.
            unqueuedMs = earlier.latencyMs();
            Arrays.fill(recentThroughputs, 0);
            endTrial(before);
            rest = 0;
            gainsInARow = 1;
        } else {
            endTrial(limit);
            rest = 0;
        }
    }

    /** How far throughput followed the change in requests in flight: 1 in full, 0 not at all. */
    private static double yieldOf(Cohort.Result earlier, Cohort.Result later) {
        double change = Math.log(later.inFlight() / earlier.inFlight());
        return Math.abs(change) < 0.05 ? 0 : Math.log(later.throughput() / earlier.throughput()) / change;
    }

    private void endTrial(int kept) {
        limit = kept;
        before = 0;
        baseline = null;
        gainsInARow = 0;
        rest = nextRest;
        nextRest = Math.min(LONGEST_REST, 2 * nextRest + 1);
    }

    public void save(ObjectNode saved) {
        saved.put("concurrency", before > 0 ? Math.min(before, limit) : limit);
        if (Double.isFinite(unqueuedMs)) {
            saved.put("unqueuedMs", Math.round(unqueuedMs));
        }
    }

    public void restore(JsonNode saved) {
        limit = Math.max(LEAST, Math.min(MOST, saved.path("concurrency").asInt(START)));
        unqueuedMs = saved.path("unqueuedMs").asDouble(unqueuedMs);
        started = Double.isFinite(unqueuedMs);
    }
}
