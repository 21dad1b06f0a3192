package dev.sluice.dispatch.attempt;

import dev.sluice.model.AttemptCounts;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Task;
import dev.sluice.model.Tier;
import dev.sluice.model.Waiting;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.Steps;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.provider.wire.MalformedAnswer;
import dev.sluice.request.Parked;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.Request;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.jobs.JobAnswers;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The steps of one attempt. Each answer is on disk before the task's next request leaves or its outcome is written, so
 * none is paid for twice.
 */
final class SavedSteps implements Steps {
    /** Marks the name of a request that failed beside others, until its answer is saved. */
    private static final String FAILED = "//";

    private final AttemptContext context;
    private final TaskRow row;
    private final TaskRequests requests;
    private final long taskSeq;
    private final String taskId;
    private final MemoryBudget.Claim resultMemory;

    /** While one of these is unanswered, the answers to others earn the task no fresh retries. */
    private final Set<String> failed = new HashSet<>(0);

    private volatile Set<String> saved = Set.of();
    private volatile @Nullable TieredRequests tiered;
    private int underWay;
    private boolean sideBySide;
    private Runnable whenIdle = () -> {};

    SavedSteps(AttemptContext context, TaskRow row, TaskRequests requests) {
        this.context = context;
        this.row = row;
        this.requests = requests;
        this.taskSeq = row.stored().seq();
        this.taskId = row.stored().spec().id();
        this.resultMemory = context.memory().claim(Use.ANSWERS);
    }

    @Override
    public long taskSeq() {
        return taskSeq;
    }

    @Override
    public String taskId() {
        return taskId;
    }

    @Override
    public Uni<byte[]> input() {
        return requests.claim().call(claim -> findLines(claim.savedSteps())).map(claim -> {
            saved = Set.copyOf(claim.savedSteps());
            for (String name : saved) {
                if (name.startsWith(FAILED) && !saved.contains(name.substring(FAILED.length()))) {
                    failed.add(name.substring(FAILED.length()));
                }
            }
            return Objects.requireNonNull(claim.input());
        });
    }

    private Uni<Void> findLines(List<String> savedSteps) {
        if (!TieredRequests.concerns(row.stored().spec(), savedSteps)) {
            return Uni.createFrom().voidItem();
        }
        tiered = new TieredRequests(context, row, requests, this);
        return tiered.findLines(savedSteps);
    }

    private Uni<TaskRequests.Answered> send(
            String step, String name, ComposedRequest request, MemoryBudget.Claim answerMemory) {
        return tiered == null
                ? requests.send(step, request.endpoint(), request.estimate(), request.body(), answerMemory)
                : tiered.send(step, name, request, answerMemory);
    }

    @Override
    public boolean inRounds() {
        return tiered != null && tiered.inRounds();
    }

    @Override
    public Optional<String> partInBatch(String step, String prefix) {
        return tiered == null
                ? Optional.empty()
                : tiered.lineNamed(step + "/" + prefix).map(name -> name.substring(step.length() + 1));
    }

    @Override
    public Uni<Pipeline.Result> sendInput(Endpoint endpoint) {
        Task task = row.stored();
        String step = task.spec().type().wireName();
        Uni<TaskRequests.Answered> sent = task.spec().tier().tier() == Tier.STANDARD
                ? requests.send(step, endpoint, task.next(), null, resultMemory)
                : input().chain(input -> compute(input.length, () -> ComposedRequest.of(endpoint, input)))
                        .chain(request -> send(step, step, request, resultMemory));
        return sent.map(answered -> {
            answered.close(null);
            return new Pipeline.Result(
                    answered.outcome().body(), answered.outcome().finishReason());
        });
    }

    @Override
    public <T> Uni<T> ask(Request request, Function<byte[], T> read) {
        if (isSaved(request)) {
            return load(nameOf(request)).chain(answer -> decode(answer, read));
        }
        return Uni.createFrom().emitter(caller -> seeThrough(request, read, caller));
    }

    /** It is subscribed to here, so that a pipeline which gives up on it does not throw away a paid answer. */
    private <T> void seeThrough(Request request, Function<byte[], T> read, UniEmitter<? super T> caller) {
        String name = nameOf(request);
        MemoryBudget.Claim answerMemory = context.memory().claim(Use.ANSWERS);
        sideBySide |= ++underWay > 1;
        send(request.step(), name, request.composed(), answerMemory)
                .chain(answered -> decode(answered.outcome().body(), read)
                        .onItemOrFailure()
                        .invoke((value, failure) -> {
                            answered.close(failure instanceof ProviderFailure useless ? useless : null);
                            if (failure == null) {
                                save(name, answered.outcome().body(), answerMemory);
                            }
                        }))
                .subscribe()
                .with(value -> ended(() -> caller.complete(value)), failure -> {
                    answerMemory.release();
                    noteFailure(name, failure);
                    if (underWay > 1 && !(failure instanceof Parked)) {
                        // What it cost would otherwise be only in memory until the others are back.
                        row.writeSoon().subscribe().with(written -> {}, lost -> {});
                    }
                    ended(() -> caller.fail(failure));
                });
    }

    private void save(String name, byte[] answer, MemoryBudget.Claim answerMemory) {
        failed.remove(name);
        if (failed.isEmpty()) {
            row.changeCounts(AttemptCounts::withFreshRetries);
        }
        row.attachments().save(name, answer);
        // If this write fails, so does the next one that the attempt waits for.
        row.writeSoon().subscribe().with(written -> answerMemory.release(), lost -> answerMemory.release());
    }

    private void noteFailure(String name, Throwable failure) {
        if (sideBySide && failure instanceof ProviderFailure refused && refused.retryable() && failed.add(name)) {
            row.attachments().save(FAILED + name, new byte[] {'1'});
        }
    }

    private void ended(Runnable tellCaller) {
        Runnable idle = --underWay == 0 ? whenIdle : () -> {};
        tellCaller.run();
        idle.run();
    }

    /** Goes on once every request that has left is back, and its answer attached to the row. */
    Uni<Void> finish(Supplier<Uni<Void>> then) {
        requests.close();
        return underWay == 0
                ? then.get()
                : Uni.createFrom()
                        .<Void>emitter(waiter -> whenIdle = () -> waiter.complete(null))
                        .chain(then::get);
    }

    /** The attempt's last write is done. */
    void release() {
        resultMemory.release();
    }

    @Override
    public boolean isSaved(Request request) {
        return saved.contains(nameOf(request));
    }

    private static String nameOf(Request request) {
        return request.step() + "/" + request.part();
    }

    private <T> Uni<T> decode(byte[] answer, Function<byte[], T> read) {
        return compute(answer.length, () -> read.apply(answer))
                .onFailure(MalformedAnswer.class)
                .transform(malformed -> ProviderFailure.invalidAnswer(String.valueOf(malformed.getMessage())));
    }

    @Override
    public void expectOutput(long bytes) {
        requests.admission.expectOutput(bytes);
    }

    @Override
    public void keep(JobAnswers.Answer answer) {
        row.attachments().keep(answer);
    }

    @Override
    public Uni<byte[]> remember(String name, Callable<byte[]> value) {
        return saved.contains(name)
                ? load(name)
                : offload(value).call(body -> {
                    row.attachments().save(name, body);
                    return row.write();
                });
    }

    @Override
    public Uni<Optional<byte[]>> recall(String name) {
        return saved.contains(name)
                ? load(name).map(Optional::of)
                : Uni.createFrom().item(Optional.empty());
    }

    @Override
    public <T> Uni<T> offload(Callable<T> work) {
        return Uni.createFrom()
                .<T>emitter(emitter -> {
                    try {
                        emitter.complete(work.call());
                    } catch (Exception e) {
                        emitter.fail(e instanceof StoreException down && down.unavailable() ? storeAway() : e);
                    }
                })
                .runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
                .emitOn(context.loop());
    }

    @Override
    public Uni<Void> show(byte[] partialResult) {
        return Uni.createFrom().deferred(() -> {
            row.attachments().show(Bodies.Result.OK, partialResult);
            return row.write().replaceWithVoid();
        });
    }

    /** A step that has vanished belongs to a task that was erased, whose attempt can write nothing more. */
    private Uni<byte[]> load(String name) {
        return offload(() -> context.store().read(sql -> Bodies.step(sql, taskSeq, name)))
                .onItem()
                .ifNull()
                .failWith(SavedSteps::storeAway);
    }

    private static Postponed storeAway() {
        return new Postponed(
                new Waiting(Waiting.Reason.STORE_UNAVAILABLE, Waiting.INDEFINITELY, "a saved step could not be read"));
    }
}
