package dev.sluice.quota.inferred;

import dev.sluice.quota.announced.Tariff;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TrackedRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Looks for a {@link Window} that accounts for every recent answer and refusal. It tries each whole number of seconds up
 * to a minute, fixed and sliding, in requests and in tokens.
 *
 * <pre>
 * taken   = the most that the provider has accepted within one window
 * refused = the least that a window would have held with a request that was refused
 * it fits if taken < refused
 * </pre>
 *
 * Of those that fit, the fastest wins: if it is wrong, a refusal soon rules it out, whereas a slow one would never be
 * found out. The provider sees each request a little later than it was sent, so every doubt of {@code jitterMs} is
 * settled in the window's favour.
 */
final class WindowFit {
    private static final long SECOND = 1_000;
    private static final long LONGEST_MS = 60_000;

    /** Two runs of refusals under the longest window, and then some. Older ones may be of a limit that has changed. */
    private static final long EVIDENCE_MS = 150_000;

    /** How far back requests are needed. */
    static final long HISTORY_MS = EVIDENCE_MS + LONGEST_MS;

    /** A shorter window is lost in the jitter. */
    private static final int LEAST_JITTERS = 20;

    /** A multiple of the true window fits too, and must not win by a rounding. */
    private static final double CLEARLY_FASTER = 1.02;

    /** Tokens are partly estimates, so they may be this far off if nothing fits exactly. */
    private static final double TOKEN_ERROR = 0.03;

    private static final int MOST_RESETS_TRIED = 40;
    private static final int LEAST_RUNS = 2;
    private static final int LEAST_ACCEPTED = 24;

    /** Refusals with no request accepted between them, until {@code lastAt} or later. */
    private static final class Run {
        final TrackedRequest first;
        final int acceptedBefore;
        TrackedRequest last;
        long lastAt;

        Run(TrackedRequest first, int acceptedBefore) {
            this.first = first;
            this.acceptedBefore = acceptedBefore;
            last = first;
        }

        long lengthMs() {
            return lastAt - first.sentAt;
        }
    }

    private final TokenHabits habits;
    private final long jitterMs;
    private final long knownSince;
    private final List<TrackedRequest> accepted = new ArrayList<>();
    private final List<Run> runs = new ArrayList<>();
    private final long[] times;

    /** What the accepted requests before each cost, by the tariff that is being tried. */
    private final double[] sums;

    /** How many of them are so old that their refusal would have come. */
    private final int certain;

    private @Nullable Window best;

    WindowFit(RequestLog log, TokenHabits habits, long jitterMs, long now) {
        this.habits = habits;
        this.jitterMs = jitterMs;
        knownSince = log.oldest() == 1 ? Long.MIN_VALUE : log.get(log.oldest()).sentAt;
        for (long n = log.oldest(); n <= log.newest(); n++) {
            TrackedRequest request = log.get(n);
            if (request.admitted()) {
                accepted.add(request);
            } else if (request.refused && now - request.sentAt < EVIDENCE_MS) {
                addRefusal(request);
            }
        }
        times = new long[accepted.size()];
        for (int i = 0; i < times.length; i++) {
            times[i] = Math.max(accepted.get(i).sentAt, i == 0 ? 0 : times[i - 1]);
        }
        sums = new double[times.length + 1];
        certain = before(now - 2 * jitterMs);
    }

    private void addRefusal(TrackedRequest request) {
        if (runs.isEmpty() || runs.get(runs.size() - 1).acceptedBefore < accepted.size()) {
            runs.add(new Run(request, accepted.size()));
        }
        Run run = runs.get(runs.size() - 1);
        run.last = request;
        // Hints are rounded up to seconds.
        run.lastAt = request.sentAt + Math.max(0, Math.min(LONGEST_MS, request.retryAfterMs) - SECOND);
    }

    /** The same window with its limit measured again, or null if it no longer fits. */
    @Nullable
    Window confirm(Window window) {
        price(window.tariff());
        tryWindow(window, window.tariff().countsTokens() ? TOKEN_ERROR : 0, 1);
        return best;
    }

    /** One run of refusals may be an incident. A few requests, or refusals that never last, fit almost any window. */
    boolean worthSearching() {
        return runs.size() >= LEAST_RUNS
                && accepted.size() >= LEAST_ACCEPTED
                && runs.stream().anyMatch(run -> run.lengthMs() > jitterMs || run.last.retryAfterMs > 0);
    }

    @Nullable
    Window search() {
        List<Run> reopened = reopenings();
        tryTariff(Tariff.PER_REQUEST, 0, reopened);
        // Where all requests are of one size, tokens explain nothing that requests do not.
        var sizes = accepted.stream()
                .mapToDouble(request -> Tariff.TOTAL.cost(request, habits))
                .summaryStatistics();
        boolean sizesDiffer = sizes.getMax() > (1 + TOKEN_ERROR) * sizes.getMin();
        for (double error : new double[] {0, TOKEN_ERROR}) {
            for (Tariff tariff : Tariff.LIKELY_FOR_TOKENS) {
                if (best == null && sizesDiffer) {
                    tryTariff(tariff, error, reopened);
                }
            }
        }
        return best;
    }

    /**
     * The runs that a fixed window's reset is likeliest to have ended: the latest that many requests followed, and the
     * longest. Under a limit on tokens, others end when a small request slips through.
     */
    private List<Run> reopenings() {
        Run latest = runs.get(0);
        Run longest = latest;
        int most = 0;
        for (int i = 0; i + 1 < runs.size(); i++) {
            Run run = runs.get(i);
            int followers = runs.get(i + 1).acceptedBefore - run.acceptedBefore;
            most = Math.max(most, followers);
            latest = 2 * followers >= most ? run : latest;
            longest = run.lengthMs() >= longest.lengthMs() ? run : longest;
        }
        return latest.equals(longest) ? List.of(latest) : List.of(latest, longest);
    }

    private void price(Tariff tariff) {
        for (int i = 0; i < times.length; i++) {
            sums[i + 1] = sums[i] + tariff.cost(accepted.get(i), habits);
        }
    }

    private void tryTariff(Tariff tariff, double error, List<Run> reopened) {
        price(tariff);
        for (long lengthMs = SECOND; lengthMs <= LONGEST_MS; lengthMs += SECOND) {
            if (lengthMs >= LEAST_JITTERS * jitterMs) {
                for (Run run : reopened) {
                    tryResets(tariff, lengthMs, error, run);
                }
                tryWindow(new Window(tariff, 0, lengthMs, Window.SLIDING), error, LEAST_RUNS);
            }
        }
    }

    /** From the latest time at which the run can have ended, since to be late for a reset costs nothing. */
    private void tryResets(Tariff tariff, long lengthMs, double error, Run run) {
        long reset = times[run.acceptedBefore];
        long earliest = run.lastAt - jitterMs;
        long step = Math.max(jitterMs / 2, (reset - earliest) / MOST_RESETS_TRIED);
        while (reset >= earliest && !tryWindow(new Window(tariff, 0, lengthMs, reset), error, LEAST_RUNS)) {
            reset -= step;
        }
    }

    private boolean tryWindow(Window window, double error, int leastRuns) {
        double refused = Double.POSITIVE_INFINITY;
        double taken = 0;
        int known = 0;
        // Most windows are ruled out by the requests just before a few runs, which keeps a search short.
        for (int i = runs.size() - 1; i >= 0 && taken < (1 + error) * refused; i--) {
            Run run = runs.get(i);
            if (window.start(run.first.sentAt - jitterMs) > knownSince) {
                refused = Math.min(refused, held(window, run.first, run.first.sentAt, jitterMs));
                refused = Math.min(refused, held(window, run.last, run.lastAt, jitterMs));
                known++;
                taken = Math.max(taken, takenUntil(window, Math.min(certain, run.acceptedBefore)));
            }
        }
        for (int end = certain; end > 0 && known >= leastRuns && taken < (1 + error) * refused; ) {
            taken = Math.max(taken, takenUntil(window, end));
            end = window.resetsAt() == Window.SLIDING ? end - 1 : before(window.start(times[end - 1]));
        }
        if (known < leastRuns || taken >= (1 + error) * refused) {
            return false;
        }
        // Doubt makes what was taken too small, so what the window held at the latest refusal is the better guess.
        TrackedRequest latest = runs.get(runs.size() - 1).first;
        double likely = held(window, latest, latest.sentAt, 0) - window.tariff().cost(latest, habits);
        double limit = Math.max(Math.max(taken, likely), latest.beyondWindow ? window.limit() : 0);
        Window fitted = window.holding(Math.min(limit, refused - 1));
        if (fitted.limit() >= 1 && (best == null || fitted.perSecond() > CLEARLY_FASTER * best.perSecond())) {
            best = fitted;
        }
        return true;
    }

    /** What the window would have held if this request had been accepted at that time. */
    private double held(Window window, TrackedRequest request, long at, long doubtMs) {
        double others =
                Math.max(sums[before(at + doubtMs + 1)] - sums[before(window.start(at - doubtMs) - doubtMs)], 0);
        return others + window.tariff().cost(request, habits);
    }

    /** What surely lay in one window, up to the last of the first {@code end} accepted requests. */
    private double takenUntil(Window window, int end) {
        if (end == 0) {
            return 0;
        }
        long start = window.start(times[end - 1]);
        int sure = window.resetsAt() == Window.SLIDING ? end : Math.min(end, before(window.expiry(start) - jitterMs));
        return sums[sure] - sums[before(start + jitterMs)];
    }

    /** How many were accepted before this time. */
    private int before(long time) {
        int low = 0;
        int high = times.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (times[middle] < time) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
