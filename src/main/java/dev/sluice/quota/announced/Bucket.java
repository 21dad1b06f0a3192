package dev.sluice.quota.announced;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.Spacing;
import dev.sluice.quota.facts.SteadyClock;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TrackedRequest;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A local estimate of one limit that a provider announces in its headers.
 *
 * <p>A {@code remaining} header is as old as its request. The newest-sent request whose headers have come back is the
 * anchor, and every later request is replayed on top of its value.
 *
 * <pre>
 * level    = min(limit, anchor's remaining + refill × (1 − byOthers) × time since − price of later requests)
 * refill   = limit ÷ window                        a stepped {@link Window} returns to the limit at once instead
 * byOthers = Σ (predicted − reported remaining) ÷ (refill × time watched)      both fade; from 0 to 0.9
 * reserve  = min(limit ÷ 5, 200 ms × refill + unconfirmedGain + errorMargin)   if stepped, errorMargin alone
 * a request may go when level ≥ min(limit, price + reserve)                    a live call: a quarter of the reserve
 * </pre>
 */
final class Bucket {
    /** So much refill is held back, because requests reach the provider late and out of order. */
    private static final double RESERVE_MS = 200;

    private static final double UNCONFIRMED_GAIN_MS = 2_000;
    private static final double MOST_RESERVE = 0.2;
    private static final double MOST_BY_OTHERS = 0.9;
    private static final double UNEXPLAINED_USE = 0.05;

    /** Were inputs sent one by one where each counts, nothing would ever show if that belief is wrong. */
    private static final int LEAST_INPUTS_TO_TELL = 4;

    /** For each request sent. A reading replays all that are in flight, so among many thousands most are passed over. */
    private static final int MOST_REPLAYED = 1024;

    /** How long a process may have gone on spending after it last saved. */
    private static final long UNSAVED_MS = 5_000;

    final String name;
    private final Meter.Unit unit;
    private final String owner;
    private final RequestLog log;
    private final TokenHabits habits;
    private final TariffChoice tariffs;
    private final Spacing backlogShare = new Spacing();

    private long limit;
    private Window window = new Window();
    private Obstacle.Cause cause;
    private long wordedWindowMs;
    private Level level = Level.even(1, 1, 1, 0);
    private double typicalCost;

    private long anchor;
    private long anchorAt;
    private long anchorStepAt;
    private double anchorAmount;

    /** Whether the next reading may be compared with the anchor's. */
    private boolean continuous;

    /**
     * By how much readings fell below their predictions, and over what time. Both fade. They give the use by others.
     */
    private double missing;

    private double watchedMs;

    /** The most by which a recent reading fell below the estimate. It fades. */
    private double errorMargin;

    /**
     * What recent readings added to the estimate. It is held back for a while, because a request that was delayed on
     * its way reports refill that the replay counts again.
     */
    private double unconfirmedGain;

    private int answersWithout;

    Bucket(String name, Meter.Unit unit, String owner, RequestLog log, TokenHabits habits) {
        this.name = name;
        this.unit = unit;
        this.owner = owner;
        this.log = log;
        this.habits = habits;
        tariffs = new TariffChoice(unit);
        cause = causeNamed(owner);
    }

    private Obstacle.Cause causeNamed(String detail) {
        return new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, detail, unit == Meter.Unit.TOKENS ? this::count : null);
    }

    /** What seems to be used by others may be tokens that the tariff leaves out, as when answers differ widely. */
    private double count(TokenDemand demand, @Nullable Usage usage) {
        if (usage == null) {
            return price(demand);
        }
        double price = tariffs.best().price(demand, usage);
        return byOthers() > UNEXPLAINED_USE ? Math.max(price, (double) usage.total()) : price;
    }

    /** @param mayUseReserve whether the request may use most of the reserve */
    void check(TokenDemand demand, boolean live, boolean mayUseReserve, Obstacle obstacle) {
        double price =
                countsInputs() && !live ? Math.max(1, Math.min(LEAST_INPUTS_TO_TELL, limit / 10)) : price(demand);
        obstacle.add(cause, level.readyAt(price + (mayUseReserve ? 0.25 : 1) * reserve()));
        if (!live) {
            obstacle.add(cause, backlogShare.readyAt());
        }
    }

    /** Whether a request that has been spent could be this much larger. */
    boolean hasRoom(TrackedRequest request, TokenDemand demand, int inputs, double share, long now) {
        double price = tariffs.best().price(demand, inputs, habits);
        double more = price - price(request);
        return more <= 0 || (price <= share * (double) limit && more <= level.amountAt(now) - reserve());
    }

    /** The request is about to get this size, after which the level must be rebuilt. */
    void resize(TrackedRequest request, TokenDemand demand, int inputs, double share) {
        double more = tariffs.best().price(demand, inputs, habits) - price(request);
        typicalCost = Math.max(0, typicalCost + more / 50);
        spendShare(request, more, share);
    }

    void spend(TrackedRequest request, double share) {
        double cost = price(request);
        level.spend(cost, request.sentAt);
        typicalCost += (cost - typicalCost) / 50;
        spendShare(request, cost, share);
    }

    private void spendShare(TrackedRequest request, double cost, double share) {
        if (share < 1 && !request.live) {
            double burstMs = window.isShort() ? Spacing.LATENESS_MS : (double) window.lengthMs();
            backlogShare.spend(Math.min(cost, (double) limit) / (share * refillPerMs()), burstMs, request.sentAt);
        }
    }

    void read(Meter meter, TrackedRequest request, long now) {
        answersWithout = 0;
        if (request.ordinal <= anchor || !log.reachesBackTo(request.ordinal - 1)) {
            return;
        }
        boolean first = meter.limit() != limit;
        if (!first && !request.refused && log.newest() - request.ordinal > MOST_REPLAYED * (request.ordinal - anchor)) {
            return;
        }
        if (first) {
            limit = meter.limit();
            window = new Window();
            continuous = false;
        }
        window.learn(meter, now);
        boolean comparable = continuous && log.reachesBackTo(anchor);
        double estimated = level.amountAt(now);
        double remaining = (double) meter.remaining();
        if (unit == Meter.Unit.REQUESTS && request.refused && remaining > 1 && remaining < request.inputs) {
            // There was room for the request, but not for its inputs.
            tariffs.score(tariff -> tariff.rule() == Tariff.Rule.EACH_INPUT ? remaining : remaining - 1, remaining);
        }
        if (comparable) {
            compareWithAnchor(meter, request);
        } else if (tellsTariffsApart(request)) {
            // With no reading to compare with, assume that the allowance was full before this request.
            tariffs.score(tariff -> (double) limit - tariff.charged(request, habits), remaining);
        }
        if (first) {
            typicalCost = price(request);
            errorMargin = window.stepped() ? 0 : 2 * RESERVE_MS * refillPerMs();
        }

        double elapsedMs = (double) Math.max(0, request.sentAt - anchorAt);
        anchor = request.ordinal;
        anchorAt = request.sentAt;
        anchorAmount = remaining;
        anchorStepAt = request.sentAt + (meter.resetMs() > 0 ? meter.resetMs() : window.lengthMs()) + stepMarginMs();
        continuous = true;
        rebuild();
        if (comparable) {
            adjustReserve(request, estimated - level.amountAt(now), elapsedMs);
        }
    }

    /** @param shortfall by how much the latest reading lowered the estimate */
    private void adjustReserve(TrackedRequest request, double shortfall, double elapsedMs) {
        double unconfirmed = unconfirmedGain * Math.exp(-elapsedMs / UNCONFIRMED_GAIN_MS);
        unconfirmedGain = Math.max(0, Math.min(UNCONFIRMED_GAIN_MS * refillPerMs(), unconfirmed - shortfall));
        double price = price(request);
        // A request that was refused with little left probably cost more than its price, so the margin grows.
        double surprise =
                request.refused && anchorAmount < 2 * price ? errorMargin + 0.1 * price : shortfall - unconfirmed - 1;
        double credible = Math.max(1000 * refillPerMs(), 2 * typicalCost);
        errorMargin = Math.max(errorMargin * Math.exp(-elapsedMs / (5 * memoryMs())), Math.min(surprise, credible));
    }

    /** Learns the tariff and the use by others. */
    private void compareWithAnchor(Meter meter, TrackedRequest request) {
        double remaining = (double) meter.remaining();
        if (tellsTariffsApart(request)) {
            // A pack that was answered did not cost more requests than there were.
            double least = unit == Meter.Unit.TOKENS ? 0 : Double.NEGATIVE_INFINITY;
            tariffs.score(tariff -> Math.max(least, predict(request, tariff)), remaining);
        }
        double predicted = Math.max(0, predict(request, tariffs.best()));

        double elapsedMs = (double) Math.max(0, request.sentAt - anchorAt);
        double credible = refillPerMs() * Math.max(elapsedMs, 1000) + typicalCost;
        double fading = Math.exp(-elapsedMs / memoryMs());
        // Without a reset time, a limit that has not refilled yet cannot be told from one that others are using.
        double missed = meter.resetMs() < 0 ? 0 : Math.max(-credible, Math.min(credible, predicted - remaining));
        missing = fading * missing + missed;
        watchedMs = fading * watchedMs + elapsedMs;
    }

    private double predict(TrackedRequest request, Tariff tariff) {
        Level alone = fromAnchor(refillPerMs());
        alone.replay(log, anchor, request.ordinal, tariff, habits);
        return alone.amountAt(request.sentAt);
    }

    private boolean tellsTariffsApart(TrackedRequest request) {
        return unit == Meter.Unit.TOKENS || request.inputs > 1;
    }

    private boolean countsInputs() {
        return tariffs.best().rule() == Tariff.Rule.EACH_INPUT;
    }

    /** Whether a pack costs no more than one task alone. */
    boolean countsRequests() {
        return tariffs.best().equals(Tariff.PER_REQUEST);
    }

    /** Works the level out afresh, as after a request turned out to cost less than was spent on it. */
    void rebuild() {
        if (log.reachesBackTo(anchor)) {
            level = fromAnchor(refillPerMs() * (1 - byOthers()));
            level.replay(log, anchor, log.newest(), tariffs.best(), habits);
        }
        if (wordedWindowMs != window.lengthMs()) {
            wordedWindowMs = window.lengthMs();
            String what = unit.name().toLowerCase(Locale.ROOT);
            cause = causeNamed(owner + ": " + what + " per " + window.inWords());
        }
    }

    private Level fromAnchor(double refillPerMs) {
        return window.stepped()
                ? Level.stepped((double) limit, window.lengthMs(), anchorStepAt, anchorAmount, anchorAt)
                : Level.even((double) limit, refillPerMs, anchorAmount, anchorAt);
    }

    /** After a hold, the next reading says nothing about tariffs or other users. */
    void interrupt() {
        continuous = false;
    }

    /** Counts an answer, and tells whether the provider has stopped announcing this limit. */
    boolean noLongerAnnounced() {
        return ++answersWithout > 20;
    }

    private double price(TokenDemand demand) {
        return tariffs.best().price(demand, habits);
    }

    private double price(TrackedRequest request) {
        return tariffs.best().price(request.demand, request.inputs, habits);
    }

    private double refillPerMs() {
        return (double) limit / (double) window.lengthMs();
    }

    private double reserve() {
        double even = window.stepped() ? 0 : RESERVE_MS * refillPerMs() + unconfirmedGain;
        return Math.min(MOST_RESERVE * (double) limit, even + errorMargin);
    }

    private long stepMarginMs() {
        return Math.max(20, Math.min(250, window.lengthMs() / 50));
    }

    private double memoryMs() {
        return Math.max(3_000, 10 * typicalCost / refillPerMs());
    }

    private double byOthers() {
        double part = missing / (watchedMs + 0.1 * memoryMs()) / refillPerMs();
        return Math.max(0, Math.min(MOST_BY_OTHERS, part));
    }

    long anchor() {
        return anchor;
    }

    boolean refillsEvenly() {
        return window.provenEven();
    }

    boolean isShort() {
        return window.isShort();
    }

    /** Requests of the usual size a second. */
    double rate() {
        return 1000 * refillPerMs() * (1 - byOthers()) / Math.max(1, typicalCost);
    }

    /** The part of the limit that this many requests a second take; for a long window, the part that is gone. */
    double partInUse(double requestsPerSecond, long now) {
        return window.isShort()
                ? requestsPerSecond * typicalCost / (1000 * refillPerMs())
                : 1 - level.amountAt(now) / (double) limit;
    }

    /** The limit, counted in requests of the size of these. */
    Allowance allowance(List<TokenDemand> upcoming, double share, SteadyClock clock, long now) {
        double cost = Math.max(
                1,
                Math.min(
                        (double) limit,
                        upcoming.stream().mapToDouble(this::price).average().orElse(typicalCost)));
        double left = (level.amountAt(now) - reserve()) / cost;
        double perWindow = (double) limit * Math.min(share, 1 - byOthers()) / cost;
        if (share < 1) {
            return new Allowance(
                    Math.min(left, isShort() ? 0 : perWindow), perWindow, window.lengthMs(), Allowance.EVENLY);
        }
        long stepAt = level.nextStepAt(now);
        return new Allowance(
                left, perWindow, window.lengthMs(), stepAt == Allowance.EVENLY ? stepAt : clock.toWall(stepAt));
    }

    ModelReport.Limit report() {
        return new ModelReport.Limit(name, unit, limit, window.lengthMs(), ModelReport.Source.HEADERS);
    }

    void save(ObjectNode saved, long now) {
        saved.put("name", name).put("unit", unit.name()).put("limit", limit);
        window.save(saved);
        tariffs.save(saved);
        saved.put("remaining", Math.round(level.amountAt(now))).put("typicalCost", Math.round(typicalCost));
        saved.put("wholeInMs", Math.max(0, level.readyAt((double) limit) - now));
    }

    /** Keeps at most one request's worth of what remained. That request's answer then brings the real level. */
    void restore(JsonNode saved, long savedAt, long now) {
        limit = Math.max(1, saved.path("limit").asLong());
        window.restore(saved);
        tariffs.restore(saved);
        typicalCost = saved.path("typicalCost").asDouble();
        anchor = log.newest();
        anchorAt = Math.min(now, savedAt + UNSAVED_MS);
        anchorStepAt = Math.min(now, savedAt) + saved.path("wholeInMs").asLong();
        anchorAmount = Math.min(saved.path("remaining").asDouble(), reserve() + typicalCost);
        rebuild();
    }
}
