package dev.sluice.quota.announced;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Send;
import dev.sluice.quota.facts.SendLog;
import dev.sluice.quota.facts.Spacing;
import dev.sluice.quota.facts.SteadyClock;
import dev.sluice.quota.facts.TokenHabits;
import java.util.List;
import java.util.Locale;

/**
 * A mirror of one limit that a provider announces in its headers.
 *
 * <p>A {@code remaining} value is as old as its request. So the newest-sent request that has been answered is the
 * anchor, and the level now is the anchor's, with every later request replayed on it.
 */
final class Bucket {
    /** Refill kept in hand, because requests do not arrive in the order and at the times they were sent. */
    private static final double RESERVE_MS = 200;

    private static final double WINDFALL_MS = 2_000;
    private static final double MOST_RESERVE = 0.2;
    private static final double MOST_BY_OTHERS = 0.9;

    /** How long a process may have gone on spending after it last saved. */
    private static final long UNSAVED_MS = 5_000;

    final String name;
    private final Meter.Unit unit;
    private final String owner;
    private final SendLog log;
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

    /** What went missing lately and over what time, both fading: the use by others. */
    private double missing;

    private double watchedMs;

    /** The most by which a reading lately fell short of the mirror, fading. */
    private double doubt;

    /** What readings have lately added to the mirror. A request that was held up on its way reads too high. */
    private double windfall;

    private int answersWithout;

    Bucket(String name, Meter.Unit unit, String owner, SendLog log, TokenHabits habits) {
        this.name = name;
        this.unit = unit;
        this.owner = owner;
        this.log = log;
        this.habits = habits;
        tariffs = new TariffChoice(unit);
        cause = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, owner);
    }

    /** @param dipping whether the request may use most of the reserve */
    void check(TokenDemand demand, boolean live, boolean dipping, Obstacle obstacle) {
        obstacle.add(cause, level.readyAt(price(demand) + (dipping ? 0.25 : 1) * reserve()));
        if (!live) {
            obstacle.add(cause, backlogShare.readyAt());
        }
    }

    void spend(Send send, double share) {
        double cost = price(send.demand);
        level.spend(cost, send.at);
        typicalCost += (cost - typicalCost) / 50;
        if (share < 1 && !send.live) {
            double burstMs = window.brief() ? Spacing.LATENESS_MS : (double) window.lengthMs();
            backlogShare.spend(Math.min(cost, (double) limit) / (share * refillPerMs()), burstMs, send.at);
        }
    }

    void read(Meter meter, Send send, long now) {
        answersWithout = 0;
        if (send.ordinal <= anchor || !log.reachesBackTo(send.ordinal - 1)) {
            return;
        }
        boolean first = meter.limit() != limit;
        if (first) {
            limit = meter.limit();
            window = new Window();
            continuous = false;
        }
        window.learn(meter, now);
        boolean comparable = continuous && log.reachesBackTo(anchor);
        double believed = level.amountAt(now);
        double remaining = (double) meter.remaining();
        if (comparable) {
            compareWithAnchor(meter, send);
        } else {
            // If the allowance was whole, what is gone is this request's price.
            tariffs.score(tariff -> (double) limit - tariff.charged(send, habits), remaining);
        }
        if (first) {
            typicalCost = price(send.demand);
            doubt = window.stepped() ? 0 : 2 * RESERVE_MS * refillPerMs();
        }

        double elapsedMs = (double) Math.max(0, send.at - anchorAt);
        anchor = send.ordinal;
        anchorAt = send.at;
        anchorAmount = remaining;
        anchorStepAt = send.at + (meter.resetMs() > 0 ? meter.resetMs() : window.lengthMs()) + stepMarginMs();
        continuous = true;
        rebuild();
        if (comparable) {
            adjustReserve(send, believed - level.amountAt(now), elapsedMs);
        }
    }

    /** @param shortfall by how much the latest reading lowered the mirror */
    private void adjustReserve(Send send, double shortfall, double elapsedMs) {
        double unconfirmed = windfall * Math.exp(-elapsedMs / WINDFALL_MS);
        windfall = Math.max(0, Math.min(WINDFALL_MS * refillPerMs(), unconfirmed - shortfall));
        double price = price(send.demand);
        // A request that was refused with the mirror in the right must have cost more than its price.
        double surprise = send.refused && anchorAmount < 2 * price ? doubt + 0.1 * price : shortfall - unconfirmed - 1;
        double credible = Math.max(1000 * refillPerMs(), 2 * typicalCost);
        doubt = Math.max(doubt * Math.exp(-elapsedMs / (5 * memoryMs())), Math.min(surprise, credible));
    }

    /** Learns the tariff and the use by others. */
    private void compareWithAnchor(Meter meter, Send send) {
        double remaining = (double) meter.remaining();
        tariffs.score(tariff -> foretell(send, tariff), remaining);
        double foretold = foretell(send, tariffs.best());

        double elapsedMs = (double) Math.max(0, send.at - anchorAt);
        double credible = refillPerMs() * Math.max(elapsedMs, 1000) + typicalCost;
        double fading = Math.exp(-elapsedMs / memoryMs());
        // Without a reset time, a limit that has not refilled yet cannot be told from one that others are using.
        double missed = meter.resetMs() < 0 ? 0 : Math.max(-credible, Math.min(credible, foretold - remaining));
        missing = fading * missing + missed;
        watchedMs = fading * watchedMs + elapsedMs;
    }

    private double foretell(Send send, Tariff tariff) {
        Level alone = fromAnchor(refillPerMs());
        alone.replay(log, anchor, send.ordinal, tariff, habits);
        return Math.max(0, alone.amountAt(send.at));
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
            cause = new Obstacle.Cause(Waiting.Reason.RATE_LIMIT, owner + ": " + what + " per " + window.inWords());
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
    boolean abandoned() {
        return ++answersWithout > 20;
    }

    private double price(TokenDemand demand) {
        return tariffs.best().price(demand, habits);
    }

    private double refillPerMs() {
        return (double) limit / (double) window.lengthMs();
    }

    private double reserve() {
        double even = window.stepped() ? 0 : RESERVE_MS * refillPerMs() + windfall;
        return Math.min(MOST_RESERVE * (double) limit, even + doubt);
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

    boolean brief() {
        return window.brief();
    }

    /** Requests of the usual size a second. */
    double rate() {
        return 1000 * refillPerMs() * (1 - byOthers()) / Math.max(1, typicalCost);
    }

    /** The part of the limit that this many requests a second take; for a long window, the part that is gone. */
    double partInUse(double requestsPerSecond, long now) {
        return window.brief()
                ? requestsPerSecond * typicalCost / (1000 * refillPerMs())
                : 1 - level.amountAt(now) / (double) limit;
    }

    /** The limit as a backlog of requests like these finds it. */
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
                    Math.min(left, brief() ? 0 : perWindow), perWindow, window.lengthMs(), Allowance.EVENLY);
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

    /** Of what remained, enough for one request is kept: its answer tells the truth. */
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
