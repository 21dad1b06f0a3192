package dev.sluice.quota;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.quota.ceilings.Ceilings;
import dev.sluice.quota.ceilings.ProviderCeilings;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.Outlook;
import dev.sluice.quota.facts.SteadyClock;
import dev.sluice.quota.facts.TrackedRequest;
import dev.sluice.quota.health.Blame;
import dev.sluice.quota.health.Hold;
import dev.sluice.quota.health.Probe;
import dev.sluice.quota.health.Standing;
import dev.sluice.support.json.Json;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a request may go to one provider. docs/quota.md says how.
 *
 * <p>It and its permits belong to one thread. Every {@code now} is in epoch milliseconds, and may step back.
 */
public final class Governor {
    /** Model names come from users, so the least used are forgotten beyond this many. */
    private static final int MOST_MODELS = 1_000;

    final SteadyClock clock = new SteadyClock();

    private final String provider;
    private final double share;
    private final ProviderCeilings ceilings;
    private final Map<String, ModelQuota> models = new HashMap<>();
    private final Obstacle obstacle = new Obstacle(clock);
    private int sweepAt = MOST_MODELS;

    /** A hold for a bad key or no credit. Every model inherits it, until a request to any of them is answered. */
    private @Nullable Hold accountHold;

    public Governor(String providerName, Ceilings ceilings) {
        this.provider = providerName;
        this.share = ceilings.share();
        this.ceilings = new ProviderCeilings(providerName, ceilings);
    }

    /** Null if the request may go now, else why not and when to ask again. A settled permit may change the answer. */
    public @Nullable Waiting check(String model, TokenDemand demand, boolean live, long now) {
        long time = clock.read(now);
        obstacle.clear(time, true);
        return obstacleTo(quotaOf(model, time), demand, live, time);
    }

    /** What {@link #check} would say of a task. It changes nothing, so reading a status cannot affect the learners. */
    public @Nullable Waiting peek(String model, TokenDemand demand, long now) {
        long time = clock.read(now);
        ModelQuota known = models.get(model);
        obstacle.clear(time, false);
        return obstacleTo(known == null ? newQuota(model, time) : known, demand, false, time);
    }

    private @Nullable Waiting obstacleTo(ModelQuota quota, TokenDemand demand, boolean live, long time) {
        quota.check(demand, live, time, obstacle);
        if (!obstacle.found()) {
            ceilings.check(quota.habits.upperBound(demand), live, time, obstacle);
        }
        quota.tokenPressure.note(obstacle);
        return obstacle.toWaiting();
    }

    /**
     * Takes the permit that {@link #check} has just allowed.
     *
     * @param taskKey the same for every attempt of one task, and different for other tasks
     */
    public GovernorPermit take(String model, TokenDemand demand, long taskKey, boolean live, long now) {
        long time = clock.read(now);
        ModelQuota quota = quotaOf(model, time);
        if (quota.health.endIfProbeFinished(time) && accountHold != null) {
            accountWorks();
        }
        long tokens = quota.habits.upperBound(demand);
        ceilings.enter();
        TrackedRequest request = quota.take(demand, taskKey, live, time);
        return new GovernorPermit(
                this,
                quota,
                new GovernorPermit.LocalRequest(
                        request, ceilings.reserve(tokens, time), quota.tokenPressure.bindingLimit(time)));
    }

    /** Counts a request that another replica has in flight, for concurrency only, until the permit is refunded. */
    public GovernorPermit adopt(String model, long now) {
        ModelQuota quota = quotaOf(model, clock.read(now));
        ceilings.enter();
        quota.enter(false);
        return new GovernorPermit(this, quota, null);
    }

    /** Counts a request that an earlier process sent against the ceilings. Call it with the oldest first. */
    public void recall(long sentAt, long tokens) {
        long time = clock.fromWall(sentAt);
        ceilings.reserve(tokens, time).sent(time);
    }

    /** Whether the model's next request is a probe, which is best made with the task that has failed least. */
    public boolean probing(String model) {
        ModelQuota quota = models.get(model);
        return accountHold != null || (quota != null && quota.probing());
    }

    /** Whether the model's hold lets the next step of the task that probes it through. */
    public boolean awaitsStep(String model) {
        ModelQuota quota = models.get(model);
        Hold hold = quota == null ? null : quota.health.hold();
        return hold != null && hold.awaitsStep();
    }

    public Standing standing(String model) {
        ModelQuota quota = models.get(model);
        return quota != null ? quota.health.standing() : accountHold == null ? Standing.WORKING : Standing.HELD;
    }

    /** Whether a live call had better go to another provider of the model. */
    public boolean shunned(String model, long now) {
        ModelQuota quota = models.get(model);
        Hold hold = quota == null ? accountHold : quota.health.hold();
        return hold != null && hold.shunned(clock.read(now));
    }

    public int inFlight(String model) {
        ModelQuota quota = models.get(model);
        return quota == null ? 0 : quota.inFlight();
    }

    /** What a model that has been checked should be sent next, or null if it is not held. */
    public @Nullable Probe nextProbe(String model) {
        ModelQuota quota = models.get(model);
        return quota == null ? null : quota.health.nextProbe();
    }

    /** Ends the holds that no task has waited on for a while. Returns whether any ended. */
    public boolean lapseHolds(Predicate<String> hasTasks, long now) {
        long time = clock.read(now);
        boolean accountNeeded = accountHold != null && models.keySet().stream().anyMatch(hasTasks);
        boolean any = false;
        for (ModelQuota quota : models.values()) {
            Hold hold = quota.health.hold();

            if (hold != null && hold.lapses(hasTasks.test(quota.model) || (accountNeeded && hold.ofAccount()), time)) {
                quota.health.endHold();
                any = true;
            }
        }
        if (accountHold != null && models.values().stream().noneMatch(Governor::heldForAccount)) {
            accountHold = null;
        }
        return any;
    }

    public boolean holdsAny() {
        return models.values().stream().anyMatch(quota -> quota.health.hold() != null);
    }

    /** Ends every hold and pause. */
    public void resume(long now) {
        clock.read(now);
        accountHold = null;
        models.values().forEach(ModelQuota::resume);
    }

    /** The models that have been used, by name. */
    public List<ModelReport> report(long now) {
        long time = clock.read(now);
        return models.values().stream()
                .filter(ModelQuota::used)
                .map(quota -> quota.report(clock, time))
                .sorted(Comparator.comparing(ModelReport::model))
                .toList();
    }

    /** How fast the limits will let requests like these go, or null if the model is unknown. It changes nothing. */
    public @Nullable Outlook outlook(String model, List<TokenDemand> upcoming, long now) {
        ModelQuota quota = models.get(model);
        if (quota == null) {
            return null;
        }
        double tokens = upcoming.stream()
                .mapToDouble(quota.habits::likelyTotal)
                .average()
                .orElse(1);
        return new Outlook(
                provider,
                quota.allowances(upcoming, share, clock, Math.max(clock.latest(), clock.fromWall(now))),
                ceilings.allowances(tokens, quota.packLimits.tasksARequest()),
                quota.crowded() || ceilings.crowded());
    }

    /** What has been learned, and the holds, as JSON. */
    public byte[] save() {
        long time = clock.latest();
        ObjectNode saved = Json.MAPPER.createObjectNode().put("savedAt", clock.toWall(time));
        ObjectNode savedModels = saved.putObject("models");
        for (ModelQuota quota : models.values()) {
            if (quota.worthKeeping()) {
                quota.save(savedModels.putObject(quota.model), time);
            }
        }
        return Json.bytes(saved);
    }

    /** Goes on from what {@link #save} wrote, without a fresh burst. */
    public void restore(byte[] saved, long now) {
        long time = clock.read(now);
        JsonNode tree = Json.tree(saved);
        long savedAt = Math.min(time, clock.fromWall(tree.path("savedAt").asLong()));
        for (Map.Entry<String, JsonNode> model : tree.path("models").properties()) {
            quotaOf(model.getKey(), time).restore(model.getValue(), savedAt, time);
        }
    }

    void leave(ModelQuota quota, boolean live) {
        ceilings.leave();
        quota.leave(live);
    }

    Blame settle(ModelQuota quota, TrackedRequest request, Observation observation, long now) {
        boolean before = heldForAccount(quota);
        Blame blame = quota.settle(request, observation, now);
        Hold hold = quota.health.hold();
        if (!before && hold != null && hold.ofAccount()) {
            accountHold = hold;
            models.values().forEach(other -> other.health.inherit(hold, now));
        } else if (before && !heldForAccount(quota) && accountHold != null) {
            accountWorks();
        }
        return blame;
    }

    private static boolean heldForAccount(ModelQuota quota) {
        Hold hold = quota.health.hold();
        return hold != null && hold.ofAccount();
    }

    /** A model that failed by itself keeps its hold until its own probe succeeds: a key may lack just that model. */
    private void accountWorks() {
        accountHold = null;
        for (ModelQuota quota : models.values()) {
            Hold hold = quota.health.hold();
            if (hold != null && hold.inherited()) {
                quota.health.endHold();
            } else if (hold != null && hold.ofAccount()) {
                hold.probeNow();
            }
        }
    }

    private ModelQuota newQuota(String model, long now) {
        var quota = new ModelQuota(provider, model, share, now);
        if (accountHold != null) {
            quota.health.inherit(accountHold, now);
        }
        return quota;
    }

    private ModelQuota quotaOf(String model, long now) {
        ModelQuota quota = models.get(model);
        if (quota == null) {
            if (models.size() >= sweepAt) {
                forgetLeastUsed();
            }
            quota = newQuota(model, now);
            models.put(model, quota);
        }
        return quota;
    }

    private void forgetLeastUsed() {
        models.values().stream()
                .filter(ModelQuota::idle)
                .sorted(Comparator.comparing(ModelQuota::worthKeeping).thenComparingLong(ModelQuota::lastUsedAt))
                .limit(models.size() - MOST_MODELS / 2)
                .toList()
                .forEach(quota -> models.remove(quota.model));
        sweepAt = Math.max(MOST_MODELS, 2 * models.size());
    }
}
