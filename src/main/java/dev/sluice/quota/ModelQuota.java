package dev.sluice.quota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting;
import dev.sluice.quota.announced.AnnouncedLimits;
import dev.sluice.quota.concurrency.FirstContact;
import dev.sluice.quota.concurrency.ThroughputLimit;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.SteadyClock;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TokenPressure;
import dev.sluice.quota.facts.TrackedRequest;
import dev.sluice.quota.health.Blame;
import dev.sluice.quota.health.Health;
import dev.sluice.quota.health.Hold;
import dev.sluice.quota.health.Trouble;
import dev.sluice.quota.inferred.FlexCapacity;
import dev.sluice.quota.inferred.HiddenLimits;
import dev.sluice.quota.inferred.HiddenRate;
import dev.sluice.quota.packing.PackLimits;
import dev.sluice.support.StoredNames;
import java.util.ArrayList;
import java.util.List;

/**
 * All that is known of one model's quota. It asks each limit before a request, and tells each how the request ended.
 */
final class ModelQuota {
    private static final double USE_MEMORY_MS = 10_000;

    final String model;
    final Health health;
    final TokenHabits habits = new TokenHabits();
    final TokenPressure tokenPressure = new TokenPressure();
    final PackLimits packLimits = new PackLimits();
    final AnnouncedLimits announced;
    final HiddenLimits hidden;

    private final RequestLog log = new RequestLog();

    private final FlexCapacity flex;
    private final FirstContact firstContact = new FirstContact();
    private final ThroughputLimit throughput = new ThroughputLimit();
    private final Obstacle.Cause noAnswerYet;
    private final Obstacle.Cause throughputReached;

    /** Whether this process has had an answer from the model. */
    private boolean answeredSinceStart;

    /** Whether this process or an earlier one has. */
    private boolean everAnswered;

    /** Whether announced limits set the pace, so that {@link ThroughputLimit} is not applied. */
    private boolean pacedByHeaders;

    /** Whether a request has timed out in the server's own queue. Announced limits then do not protect it. */
    private boolean timesOutInQueue;

    private int inFlight;
    private int liveInFlight;

    private long lastUsedAt;
    private double recentAnswers;
    private long lastAnswerAt;

    /** When a request last ended, or was sent with no other in flight. */
    private long silentSince;

    private long requests;
    private long tokens;
    private long refusals;

    ModelQuota(String provider, String model, double share, long now) {
        String owner = provider + "/" + model;
        this.model = model;
        health = new Health(owner, log);
        flex = new FlexCapacity(owner);
        announced = new AnnouncedLimits(owner, log, habits, share);
        hidden = new HiddenLimits(owner, log, habits, share);
        noAnswerYet = new Obstacle.Cause(Waiting.Reason.PROVIDER_CONCURRENCY, owner + ": waiting for a first answer");
        throughputReached =
                new Obstacle.Cause(Waiting.Reason.PROVIDER_CONCURRENCY, owner + ": more at once would be no faster");
        lastUsedAt = now;
        silentSince = now;
    }

    /** A live call ignores a hold: its caller learns of the trouble at once, or its answer ends the hold. */
    void check(TokenDemand demand, boolean live, long now, Obstacle obstacle) {
        Hold hold = health.hold();
        if (hold != null && !live) {
            hold.check(obstacle);
        }
        if (demand.flex() && !live) {
            flex.check(obstacle);
        }
        if (!obstacle.found()) {
            announced.check(demand, live, now, obstacle);
            hidden.checkRate(demand, live, now, obstacle);
        }
        if (!obstacle.found() && !live && hold == null) {
            checkConcurrency(obstacle);
        }
        if (!obstacle.found()) {
            hidden.checkSlots(inFlight, live, now, obstacle);
        }
    }

    private void checkConcurrency(Obstacle obstacle) {
        int backlog = inFlight - liveInFlight;
        if (!answeredSinceStart) {
            obstacle.add(noAnswerYet, firstContact.readyAt(backlog));
        } else if (pacedByHeaders) {
            obstacle.add(throughputReached, backlog < ThroughputLimit.MOST ? 0 : Waiting.INDEFINITELY);
        } else if (10 * backlog >= throughput.limit()) {
            // However many live calls there are, the backlog keeps a tenth.
            obstacle.add(throughputReached, throughput.readyAt(inFlight));
        }
    }

    TrackedRequest take(TokenDemand demand, long taskKey, boolean live, long now) {
        var request = new TrackedRequest(log.newest() + 1, taskKey, demand, live, inFlight, now);
        long neededAfter = answeredSinceStart ? announced.oldestAnchor() : log.newest() - inFlight;
        log.add(request, neededAfter, pacedByHeaders && refusals == 0 ? 0 : HiddenLimits.HISTORY_MS);
        silentSince = inFlight == 0 ? now : silentSince;
        enter(live);
        Hold hold = health.hold();
        if (hold != null && !live) {
            hold.probeSent(request);
        }
        if (demand.flex() && !live) {
            flex.taken(request);
        }
        announced.spend(request);
        hidden.taken(request);
        firstContact.taken(request);
        throughput.taken(request);

        lastUsedAt = now;
        return request;
    }

    void enter(boolean live) {
        inFlight++;
        liveInFlight += live ? 1 : 0;
    }

    void leave(boolean live) {
        inFlight--;
        liveInFlight -= live ? 1 : 0;
    }

    void refund(TrackedRequest request, long now) {
        request.refunded = true;
        announced.rebuild();
        hidden.refunded(request);
        throughput.unanswered(request);
        health.failed(Observation.of(Kind.ABANDONED), request, inFlight, now);
    }

    void read(List<Meter> meters, TrackedRequest request, long now) {
        announced.read(meters, request, now);
        followAnnounced();
    }

    private void followAnnounced() {
        double pace = announced.pace();
        pacedByHeaders = Double.isFinite(pace) && !timesOutInQueue;
        if (Double.isFinite(pace)) {
            hidden.announce(pace);
        }
    }

    Blame settle(TrackedRequest request, Observation observation, long now) {
        requests++;
        silentSince = now;
        request.refused = observation.kind() == Kind.RATE_LIMITED;
        Usage usage = observation.usage();
        tokens += usage == null ? 0 : usage.total();
        if (health.hold() != null) {
            announced.interrupt();
        }
        if (observation.kind() == Kind.ANSWERED) {
            answered(request, observation, now);
            return Blame.NOBODY;
        }
        throughput.unanswered(request);
        if (observation.kind() == Kind.UNAVAILABLE) {
            timesOutInQueue |= throughput.cutIfTimedOut(request, inFlight, now);
        }
        read(observation.meters(), request, now);
        Blame blame = health.failed(observation, request, inFlight, now);
        if (observation.kind() == Kind.NO_FLEX_CAPACITY) {
            flex.refused(request, observation.retryAfterMs(), log.newest(), now);
            // A request that is not known to be flex is not spaced out, and has to back off by itself.
            return request.demand.flex() ? Blame.NOBODY : Blame.FREE;
        }
        if (request.refused) {
            refusals++;
            announced.rebuild();
            long hint = observation.retryAfterMs();
            long pauseMs = announced.isTimeToRefill(hint, observation.meters()) ? Observation.NO_HINT : hint;
            boolean excused = hidden.refused(request, pauseMs, inFlight, now);
            return excused && blame == Blame.TASK ? Blame.FREE : blame;
        }
        return blame;
    }

    private void answered(TrackedRequest request, Observation observation, long now) {
        answeredSinceStart = true;
        everAnswered = true;
        recentAnswers = fadedAnswers(now) + 1;
        lastAnswerAt = now;
        Usage usage = observation.usage();
        // A minimal request is nothing like the backlog's, in its tokens or in its latency.
        if (request.minimal()) {
            throughput.unanswered(request);
        } else {
            throughput.answered(request, now);
            if (usage != null) {
                habits.learn(request.demand, usage);
                request.usage = usage.total() > 0 ? usage : null;
            }
        }
        if (request.demand.flex()) {
            flex.answered();
        }
        announced.answered();
        read(observation.meters(), request, now);
        health.answered(request, now);
        hidden.answered(request, now);
        if (request.probe) {
            packLimits.excuseFailedTrials();
        }
    }

    private double fadedAnswers(long now) {
        return recentAnswers * Math.exp((double) (lastAnswerAt - now) / USE_MEMORY_MS);
    }

    void resume() {
        health.endHold();
        hidden.resume();
        announced.allowOneRequest();
    }

    boolean probing() {
        return health.hold() != null || hidden.probing();
    }

    int inFlight() {
        return inFlight;
    }

    boolean idle() {
        return inFlight == 0;
    }

    /** Whether forgetting this model would lose anything. */
    boolean worthKeeping() {
        return everAnswered || refusals > 0 || health.hold() != null;
    }

    boolean used() {
        return worthKeeping() || inFlight > 0 || requests > 0;
    }

    long lastUsedAt() {
        return lastUsedAt;
    }

    List<Allowance> allowances(List<TokenDemand> upcoming, double share, SteadyClock clock, long now) {
        List<Allowance> allowances =
                new ArrayList<>(announced.allowances(upcoming, packLimits.tasksARequest(), clock, now));
        HiddenRate rate = hidden.rate();
        if (rate != null && rate.unit() == Meter.Unit.TOKENS) {
            double tokensATask =
                    upcoming.stream().mapToDouble(habits::likelyTotal).average().orElse(1);
            allowances.add(new Allowance(0, share * rate.perSecond() / tokensATask, 1000, Allowance.EVENLY));
        } else if (rate != null) {
            allowances.add(new Allowance(0, share * rate.perSecond(), 1000, Allowance.EVENLY)
                    .times(packLimits.tasksARequest()));
        }
        return allowances;
    }

    /** Whether a limit on requests in flight is what sets the pace. */
    boolean crowded() {
        return hidden.slotLimit() > 0 || (!pacedByHeaders && inFlight >= throughput.limit());
    }

    ModelReport report(SteadyClock clock, long now) {
        double perSecond = 1000 * fadedAnswers(now) / USE_MEMORY_MS;
        List<ModelReport.Limit> limits = new ArrayList<>(announced.report());
        HiddenRate rate = hidden.rate();
        if (rate != null) {
            limits.add(rate.report());
        }
        int slots = hidden.slotLimit();
        double inUse =
                Math.max(announced.partInUse(perSecond, now), rate == null ? 0 : perSecond / rate.requestsPerSecond());
        Hold hold = health.hold();
        return new ModelReport(
                model,
                List.copyOf(limits),
                perSecond,
                Math.min(1, slots > 0 ? Math.max(inUse, (double) inFlight / slots) : inUse),
                slots > 0 ? slots : pacedByHeaders ? 0 : throughput.limit(),
                inFlight,
                inFlight == 0 ? 0 : now - silentSince,
                hold == null ? null : hold.describe(clock, now),
                requests,
                tokens,
                refusals);
    }

    void save(ObjectNode saved, long now) {
        saved.put("answered", everAnswered);
        Hold hold = health.hold();
        if (hold != null && hold.confirmed() && !hold.inherited()) {
            saved.put("hold", hold.trouble().name()).put("heldForMs", now - hold.since);
        }
        announced.save(saved.putArray("limits"), now);
        hidden.save(saved, now);
        throughput.save(saved);
        habits.save(saved);
        packLimits.save(saved);
    }

    void restore(JsonNode saved, long savedAt, long now) {
        everAnswered = saved.path("answered").asBoolean();
        StoredNames.read(Trouble.values(), saved.path("hold"))
                .ifPresent(trouble -> health.restore(
                        trouble, savedAt - saved.path("heldForMs").asLong(), now));
        habits.restore(saved);
        packLimits.restore(saved);
        announced.restore(saved.path("limits"), savedAt, now);
        hidden.restore(saved, savedAt, now);
        throughput.restore(saved);
        followAnnounced();
    }
}
