package dev.sluice.dispatch.packing;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tier;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.wire.EmbeddingsRequest;
import dev.sluice.quota.PackRoom;
import dev.sluice.request.PackedRequest;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets embeddings share requests. A task that starts on a permit opens a {@link Gathering}, and the tasks next in order
 * start on that same permit. Later requests of running tasks meet in a {@link PackLine}. Either way, what is there when the
 * quota allows a request goes as a {@link Pack}. Lives on the event loop.
 */
public final class Packer {
    /** A larger request is a pack by itself, and is not worth taking apart on the event loop. */
    private static final int LARGEST_MEMBER_BYTES = 128 << 10;
    /** A pack may have failed for one text, so each retry is among an eighth as many, and the last is alone. */
    private static final int COMPANY_A_RETRY = 8;

    private static final int MOST_IDLE_MODELS = 100;
    private static final int MOST_SUSPECTS = 8192;

    private static final class Model {
        final PackLine line;
        Gathering.Yield lastYield = Gathering.Yield.UNKNOWN;

        Model(PackLine line) {
            this.line = line;
        }
    }

    private final PackedRequest.Context context;
    private final QuotaLine quota;
    private final Map<String, Model> models = new HashMap<>();
    private final Map<String, Gathering> open = new HashMap<>();
    /** By task, the size of the half that it was in when the quota ran out. Its next pack goes on from there. */
    private final Map<Long, Integer> suspects = new LinkedHashMap<>();

    public Packer(PackedRequest.Context context, QuotaLine quota) {
        this.context = context;
        this.quota = quota;
    }

    /** Whether this request of the task may share one. A try that would be its last fails by its own fault or not at all. */
    public static boolean takes(Task task, Endpoint endpoint, RequestEstimate request) {
        return endpoint == Endpoint.EMBEDDINGS
                && task.spec().type() != TaskType.DIGEST
                && task.attemptCounts().retries() < task.spec().maxRetries()
                && request.tier() == Tier.STANDARD
                && request.bytes() <= LARGEST_MEMBER_BYTES;
    }

    private static boolean startsWithPackable(Task task) {
        RequestEstimate first = task.next();
        boolean embeds = task.spec().type().hasSteps()
                ? first.demand().outputCap() == 0 && first.bytes() > 0
                : task.spec().type() == TaskType.EMBEDDINGS;
        return embeds && takes(task, Endpoint.EMBEDDINGS, first);
    }

    /** Whether the task can start on the permit of others. */
    public boolean hasPlaceFor(Task task) {
        Gathering gathering = open.isEmpty() ? null : open.get(task.next().model());
        if (gathering != null && startsWithPackable(task) && gathering.hasRoomFor(task)) {
            return true;
        }
        if (gathering != null) {
            gathering.declare();
        }
        return false;
    }

    /** The place that {@link #hasPlaceFor} has just promised. */
    public Place takePlace(Task task) {
        return Objects.requireNonNull(open.get(task.next().model())).admit(task);
    }

    /** What a task that has taken a permit starts with: a place, if others might join it, and else that permit. */
    public QuotaPermit share(Task task, QuotaPermit permit, BooleanSupplier othersReady) {
        PackRoom room = startsWithPackable(task) ? permit.packRoom() : null;
        if (room == null || !(task.spec().type().hasSteps() || othersReady.getAsBoolean())) {
            return permit;
        }
        Model model = modelOf(task.next().model());
        var gathering = new Gathering(
                context.loop(), model.line, permit, room, model.lastYield, learned -> model.lastYield = learned);
        Gathering full = open.put(task.next().model(), gathering);
        if (full != null) {
            full.close();
        }
        return gathering.admit(task);
    }

    /**
     * Ends a round of starts. Nothing waits for company, so a gathering stays open only for a task that is starting
     * already, or for those that the store holds back while it has to wait for the store anyway.
     */
    public void closeGatherings(boolean storeIsBehind, Predicate<String> startUnderWay) {
        if (open.isEmpty()) {
            return;
        }
        for (String model : List.copyOf(open.keySet())) {
            Gathering gathering = Objects.requireNonNull(open.get(model));
            if (!startUnderWay.test(model) && (!storeIsBehind || gathering.allArrived())) {
                open.remove(model);
                gathering.close();
            }
        }
    }

    /** Takes over a request that {@link #takes} allows. {@code place} is that of its task, if it has one. */
    public PackMember add(Packable request, EmbeddingsRequest body, @Nullable Place place) {
        PackLine line = modelOf(request.request().estimate().model()).line;
        var member = new PackMember(request, body, mostInputsFor(request.task()), ended -> line.reviewSoon());
        if (place != null && place.isFor(line)) {
            place.bring(member);
        } else {
            line.add(member);
            if (place != null) {
                place.refund();
            }
        }
        return member;
    }

    private int mostInputsFor(Task task) {
        int retries = task.attemptCounts().retries();
        int afterFailures = retries == 0
                ? Integer.MAX_VALUE
                : (int) Math.pow(COMPANY_A_RETRY, task.spec().maxRetries() - retries);
        return Math.min(afterFailures, suspects.getOrDefault(task.seq(), Integer.MAX_VALUE));
    }

    private void noteSuspect(PackMember dismissed) {
        if (!dismissed.halvings.isEmpty()) {
            suspects.merge(
                    dismissed.owner.task().seq(),
                    dismissed.halvings.get(dismissed.halvings.size() - 1).halfOfItsInputs(),
                    Math::min);
        }
        if (suspects.size() > MOST_SUSPECTS) {
            suspects.remove(suspects.keySet().iterator().next());
        }
    }

    /** Models' names come from users. A line that is forgotten with a pack under way still sees that through. */
    private Model modelOf(String name) {
        if (models.size() >= MOST_IDLE_MODELS && !models.containsKey(name)) {
            models.values().removeIf(model -> model.line.isEmpty());
        }
        return models.computeIfAbsent(name, absent -> new Model(new PackLine(context, quota, this::noteSuspect)));
    }
}
