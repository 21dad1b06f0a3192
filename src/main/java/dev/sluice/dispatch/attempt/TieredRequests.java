package dev.sluice.dispatch.attempt;

import dev.sluice.dispatch.attempt.TaskRequests.Answered;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.Tier;
import dev.sluice.pipeline.Steps;
import dev.sluice.provider.wire.BatchFormat;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.request.LineAnswer;
import dev.sluice.request.Outcome;
import dev.sluice.request.Parked;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.Request;
import dev.sluice.request.Reservation;
import dev.sluice.request.Stopped;
import dev.sluice.request.budget.SentCap;
import dev.sluice.store.Store;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.store.remote.ParkedTasks;
import dev.sluice.store.remote.RemoteLine;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonMembers;
import io.smallrye.mutiny.Uni;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The requests of an attempt whose task has a cheaper tier. On the batch tier a request is only stored, as a line, and
 * fails with {@link Parked}. The attempt that asks it again is given the line's answer, whatever the tier is by then.
 */
final class TieredRequests {
    private static final String SERVICE_TIER = "service_tier";

    /** As it was read, and in the commit. */
    private static final int COPIES = 2;

    /** It goes through the writer so that many starts share one query. */
    private static final Store.Batch<Long, List<RemoteLine>> LINES_OF_TASK = (tx, tasks) -> {
        Map<Long, List<RemoteLine>> lines =
                RemoteLineTable.ofTasks(tx.sql(), tasks).stream().collect(Collectors.groupingBy(RemoteLine::task));
        return tasks.stream().map(task -> lines.getOrDefault(task, List.of())).toList();
    };

    private final AttemptContext context;
    private final TaskRow row;
    private final TaskRequests requests;
    private final Steps steps;
    private final TaskSpec spec;

    /** By name, those of earlier attempts that have not been taken. Worker threads read it. */
    private final Map<String, RemoteLine> lines = new ConcurrentHashMap<>();

    TieredRequests(AttemptContext context, TaskRow row, TaskRequests requests, Steps steps) {
        this.context = context;
        this.row = row;
        this.requests = requests;
        this.steps = steps;
        this.spec = row.stored().spec();
    }

    static boolean concerns(TaskSpec task, List<String> savedSteps) {
        return task.tier().tier() != Tier.STANDARD || savedSteps.contains(ParkedTasks.INHERITED);
    }

    /** Call once the task is claimed. */
    Uni<Void> findLines(List<String> savedSteps) {
        boolean mayHaveAny = savedSteps.contains(ParkedTasks.INHERITED)
                || (spec.tier().tier() == Tier.BATCH
                        && row.stored().attemptCounts().attempts() > 0);
        return mayHaveAny
                ? context.store()
                        .writeUntilCommitted(LINES_OF_TASK, row.stored().seq())
                        .invoke(found ->
                                found.forEach(line -> lines.put(line.content().name(), line)))
                        .replaceWithVoid()
                : Uni.createFrom().voidItem();
    }

    boolean inRounds() {
        return spec.tier().at(context.loop().now()) == Tier.BATCH;
    }

    /** The name of a line that has a good answer, or may yet get one. */
    Optional<String> lineNamed(String prefix) {
        return lines.values().stream()
                .filter(line -> !line.answered() || line.status() == 200)
                .map(line -> line.content().name())
                .filter(name -> name.startsWith(prefix))
                .findAny();
    }

    Uni<Answered> send(String step, String name, ComposedRequest request, MemoryBudget.Claim answerMemory) {
        RequestEstimate estimate =
                spec.tier().applyTo(request.estimate(), context.loop().now());
        RemoteLine line = lines.get(name);
        if (line != null && !line.answered()) {
            return Uni.createFrom().failure(Parked.INSTANCE);
        } else if (line != null) {
            lines.remove(name);
            // The refusal of another wording says nothing about this one.
            if (line.status() < 300 || line.content().fingerprint() == Arrays.hashCode(request.body())) {
                return collect(line, request, estimate, answerMemory);
            }
            row.attachments().lines().take(line, null, null);
        }
        return steps.compute(request.body().length, () -> onTier(request, estimate.tier()))
                .chain(body -> estimate.tier() == Tier.BATCH
                        ? requests.reservationFor(estimate)
                                .chain(reserved -> store(step, name, request, estimate, body, reserved))
                                .onFailure()
                                .invoke(() -> row.change(row.latest().withNext(estimate)))
                        : requests.send(step, request.endpoint(), estimate, body, answerMemory));
    }

    private static byte[] onTier(ComposedRequest request, Tier tier) {
        byte[] body = request.body();
        if ((tier == Tier.FLEX) == request.estimate().demand().flex()) {
            return body;
        }
        var members = new JsonMembers(body, 0, body.length, "The request");
        return tier == Tier.FLEX ? members.with(SERVICE_TIER, tier.wireName()) : members.without(List.of(SERVICE_TIER));
    }

    /** The line and its ledger row share a commit, so neither can be left without the other. */
    private Uni<Answered> store(
            String step,
            String name,
            ComposedRequest asked,
            RequestEstimate estimate,
            byte[] body,
            Reservation reserved) {
        return Uni.createFrom()
                .deferred(() -> {
                    var request =
                            new Request(step, asked.endpoint(), estimate, spec.timeoutMs(), Request.Sender.of(spec));
                    Ledger.Entry entry =
                            reserved.entryFor(request, context.loop().now()).outlivingItsSender();
                    byte[] sent = reserved.bodyFor(request, body);
                    row.changeCounts(counts -> counts.sent(entry.provider()));
                    int attempt = row.latest().attemptCounts().attempts();
                    var content = new RemoteLine.Content(
                            attempt,
                            name,
                            Arrays.hashCode(asked.body()),
                            spec.priority(),
                            spec.tier().standardAfter(),
                            BatchFormat.embeddingInputs(asked.endpoint(), sent),
                            reserved.budgets().cap(),
                            asked.endpoint(),
                            estimate,
                            entry);
                    int place = row.attachments().open(entry, attempt);
                    row.attachments().lines().add(place, content, Json.oneLine(sent, 0, sent.length));
                    return row.write()
                            .invoke(applied -> requests.requireAdmitted(applied.requestIds()[place], attempt));
                })
                .eventually(reserved::release)
                .chain(() -> Uni.createFrom().failure(Parked.INSTANCE));
    }

    private Uni<Answered> collect(
            RemoteLine line, ComposedRequest request, RequestEstimate estimate, MemoryBudget.Claim answerMemory) {
        return Uni.createFrom()
                .<Void>emitter(room -> {
                    if (answerMemory.resize((long) COPIES * line.bytes(), () -> room.complete(null))) {
                        room.complete(null);
                    }
                })
                .chain(() -> steps.offload(() -> context.store().read(sql -> {
                    byte[] answer = RemoteLineTable.bodies(sql, List.of(line)).get(line.id());
                    if (answer == null) {
                        throw Stopped.INSTANCE;
                    }
                    return LineAnswer.outcomeOf(
                            line,
                            request.body(),
                            answer,
                            LedgerLines.endingOf(sql, line.id()),
                            context.loop().now());
                })))
                .call(outcome -> context.line()
                        .recordOrigin(request.endpoint(), line.content().entry(), outcome.body()))
                .map(outcome -> answered(line, request, estimate, outcome));
    }

    private Answered answered(RemoteLine line, ComposedRequest request, RequestEstimate estimate, Outcome outcome) {
        var answered = new Answered(
                outcome,
                failure -> take(
                        line,
                        outcome,
                        failure == null ? null : failure.code(),
                        failure == null ? null : failure.detail()));
        SentCap.Setback setback =
                context.balances().setbackIn(outcome, request, line.content().cap());
        ProviderFailure failure = outcome.failure();
        if (setback == null && failure == null) {
            return answered;
        }
        row.change(row.latest().withNext(estimate));
        if (setback != null) {
            row.changeCounts(counts -> counts.needing(setback.leastCap()));
            take(line, outcome, setback.outcome(), null);
            throw TaskRequests.backToQueue();
        }
        answered.close(failure);
        throw failure;
    }

    /** The task counts what the line used in the write that deletes it, and so exactly once. */
    private void take(RemoteLine line, Outcome outcome, @Nullable String found, @Nullable String error) {
        row.changeCounts(counts -> counts.used(outcome.settlement().ending().spent()));
        row.attachments().lines().take(line, found, error);
    }
}
