package dev.sluice.quota.announced;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.sluice.model.TokenDemand;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.quota.facts.Obstacle;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.SteadyClock;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TrackedRequest;
import dev.sluice.support.StoredNames;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The limits that a model's answers announce, one {@link Bucket} each. */
public final class AnnouncedLimits {
    /** However empty a bucket is, a request goes this long after the last, in case its headers were wrong. */
    private static final long LONGEST_TRUST_MS = 3_600_000;
    /** After so many live calls in a row they stop using the reserve, or the backlog would never find it full. */
    private static final int MOST_LIVE_ON_RESERVE = 9;

    private final List<Bucket> buckets = new ArrayList<>();
    private final String owner;
    private final RequestLog log;
    private final TokenHabits habits;
    private final double share;
    private long trustedUntil;
    private int liveInARow;

    public AnnouncedLimits(String owner, RequestLog log, TokenHabits habits, double share) {
        this.owner = owner;
        this.log = log;
        this.habits = habits;
        this.share = share;
    }

    public void check(TokenDemand demand, boolean live, long now, Obstacle obstacle) {
        if (now >= trustedUntil) {
            return;
        }
        boolean mayUseReserve = live && liveInARow < MOST_LIVE_ON_RESERVE;
        for (Bucket bucket : buckets) {
            bucket.check(demand, live, mayUseReserve, obstacle);
        }
        obstacle.endBy(trustedUntil);
    }

    public void spend(TrackedRequest request) {
        trustedUntil = request.sentAt + LONGEST_TRUST_MS;
        liveInARow = request.live ? Math.min(MOST_LIVE_ON_RESERVE, liveInARow + 1) : 0;
        for (Bucket bucket : buckets) {
            bucket.spend(request, share);
        }
    }

    /** Whether a request that has its permit could be this much larger. */
    public boolean hasRoom(TrackedRequest request, TokenDemand demand, int inputs, long now) {
        return buckets.stream().allMatch(bucket -> bucket.hasRoom(request, demand, inputs, share, now));
    }

    public void resize(TrackedRequest request, TokenDemand demand, int inputs) {
        buckets.forEach(bucket -> bucket.resize(request, demand, inputs, share));
        request.demand = demand;
        request.inputs = inputs;
        rebuild();
    }

    /** A limit that only refusals mention gets no bucket, since no answer would ever correct its level. */
    public void read(List<Meter> meters, TrackedRequest request, long now) {
        for (Meter meter : meters) {
            Bucket bucket = find(meter.name());
            if (bucket == null && !request.refused && log.reachesBackTo(request.ordinal - 1)) {
                bucket = add(meter.name(), meter.unit());
            }
            if (bucket != null) {
                bucket.read(meter, request, now);
            }
        }
    }

    /** Whether this is only the time until a limit is whole again, which has room for a request long before. */
    public boolean isTimeToRefill(long waitMs, List<Meter> meters) {
        for (Meter meter : meters) {
            Bucket bucket = find(meter.name());
            if (meter.remaining() == 0 && meter.resetMs() == waitMs && bucket != null && bucket.refillsEvenly()) {
                return true;
            }
        }
        return false;
    }

    public void answered() {
        buckets.removeIf(Bucket::noLongerAnnounced);
    }

    public void rebuild() {
        buckets.forEach(Bucket::rebuild);
    }

    public void interrupt() {
        buckets.forEach(Bucket::interrupt);
    }

    /** Lets one request go whatever the levels, to get fresh headers. */
    public void allowOneRequest() {
        trustedUntil = 0;
    }

    public long oldestAnchor() {
        long oldest = Long.MAX_VALUE;
        for (Bucket bucket : buckets) {
            oldest = Math.min(oldest, bucket.anchor());
        }
        return oldest;
    }

    /** Requests a second under the limits that set a pace; infinite if there is none. */
    public double pace() {
        double pace = Double.POSITIVE_INFINITY;
        for (Bucket bucket : buckets) {
            pace = bucket.isShort() ? Math.min(pace, bucket.rate()) : pace;
        }
        return pace;
    }

    public double partInUse(double requestsPerSecond, long now) {
        return buckets.stream()
                .mapToDouble(bucket -> bucket.partInUse(requestsPerSecond, now))
                .max()
                .orElse(0);
    }

    public List<Allowance> allowances(List<TokenDemand> upcoming, double tasksARequest, SteadyClock clock, long now) {
        return buckets.stream()
                .map(bucket -> bucket.allowance(upcoming, share, clock, now)
                        .times(bucket.countsRequests() ? tasksARequest : 1))
                .toList();
    }

    public List<ModelReport.Limit> report() {
        return buckets.stream().map(Bucket::report).toList();
    }

    public void save(ArrayNode saved, long now) {
        buckets.forEach(bucket -> bucket.save(saved.addObject(), now));
    }

    public void restore(JsonNode saved, long savedAt, long now) {
        buckets.clear();
        trustedUntil = now + LONGEST_TRUST_MS;
        for (JsonNode limit : saved) {
            StoredNames.read(Meter.Unit.values(), limit.path("unit"))
                    .ifPresent(unit -> add(limit.path("name").asText(), unit).restore(limit, savedAt, now));
        }
    }

    private Bucket add(String name, Meter.Unit unit) {
        var bucket = new Bucket(name, unit, owner, log, habits);
        buckets.add(bucket);
        return bucket;
    }

    private @Nullable Bucket find(String name) {
        for (Bucket bucket : buckets) {
            if (bucket.name.equals(name)) {
                return bucket;
            }
        }
        return null;
    }
}
