package dev.sluice.dispatch.attempt;

import dev.sluice.model.AttemptCounts;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Failure;
import dev.sluice.model.FinishReason;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.request.Budget;
import dev.sluice.request.Outcome;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.Stopped;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.TaskProgress;
import dev.sluice.store.tasks.TaskProgress.Applied;
import dev.sluice.store.tasks.TaskProgress.Update;
import dev.sluice.support.ApiError;
import dev.sluice.support.Logs;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * One start of a task, from its claim to the row that it leaves: finished, or queued again. Lives on the event loop.
 */
public final class Attempt {
    private static final Logger LOG = Logger.getLogger(Attempt.class);

    private static final RetryPolicy RETRY_POLICY = new RetryPolicy();

    private final AttemptContext context;
    private final Scheduler loop;
    private final Start start;
    private final CompletableFuture<QuotaPermit> stopped = new CompletableFuture<>();
    /** Holds each answer until the commit that follows it. */
    private final MemoryBudget.Claim answerMemory;

    private Task task;
    private boolean prepaid = true;
    private @Nullable Exchange exchange;
    /** The last request's outcome, until a write takes it to the ledger. */
    private @Nullable Outcome unrecorded;

    private @Nullable FailedRequest failedRequest;

    public Attempt(AttemptContext context, Task task, Start start) {
        this.context = context;
        this.loop = context.store().loop();
        this.task = task;
        this.start = start;
        this.answerMemory = context.store().memory().claim(Use.ANSWERS);
    }

    /** The row as this attempt last wrote it. */
    public Task task() {
        return task;
    }

    /** Ends once the outcome is on disk, with a {@link FailedRequest} if that is what it was. */
    public Uni<Void> runPipeline() {
        Endpoint endpoint = task.spec().type().endpoint();
        return (endpoint == null ? digest() : passThrough(endpoint))
                .onItemOrFailure()
                .transformToUni(this::conclude);
    }

    /** Closes the provider's connection, if there is one, and sends nothing more. */
    public void stop(String outcome) {
        stopped.completeExceptionally(Stopped.INSTANCE);
        if (exchange != null) {
            exchange.abort(outcome);
        }
    }

    /** The claim and the ledger row of the task's only request share a commit. */
    private Uni<byte[]> passThrough(Endpoint endpoint) {
        prepaid = false;
        Task started = task.started(context.store().replica(), loop.now());
        return request(task.spec().type().wireName(), endpoint, null, started, start.pass(), start.reserved());
    }

    private Uni<byte[]> digest() {
        Task started = task.started(context.store().replica(), loop.now());
        return write(new Update(task, started).within(context.epoch()).spending(start.spend()))
                .invoke(start::claimed)
                .chain(claim -> context.digest()
                        .run(
                                Objects.requireNonNull(claim.input()),
                                new SavedSteps(this, context.store(), claim.savedSteps())));
    }

    /** Sends a request of the task's own making, once its budget and the quota allow. */
    Uni<byte[]> send(String step, Endpoint endpoint, RequestEstimate target, byte[] body) {
        // The dispatcher could only guess at this request, so it goes through the line like any other.
        returnPrepaid();
        if (stopped.isDone()) {
            return Uni.createFrom().failure(Stopped.INSTANCE);
        }
        task = task.withNext(target);
        if (!start.budget().admits(target)) {
            return Uni.createFrom()
                    .failure(new Postponed(new Waiting(Waiting.Reason.TOKEN_BUDGET, Waiting.INDEFINITELY, "")));
        }
        long reserved = start.budget().reserve(target);
        return Uni.combine()
                .any()
                .<QuotaPermit>of(
                        Uni.createFrom().completionStage(stopped.copy()),
                        context.line().acquire(target, task.seq(), false))
                .onFailure()
                .invoke(() -> start.budget().settle(reserved, 0))
                .chain(pass -> request(step, endpoint, body, task, pass, reserved));
    }

    /** Writes the ledger row and then sends {@code body}. With no body the write is the claim, and the input is sent. */
    private Uni<byte[]> request(
            String step, Endpoint endpoint, byte @Nullable [] body, Task running, QuotaPermit pass, long reserved) {
        Task sending = running.withAttemptCounts(running.attemptCounts().sent());
        var entry = new Ledger.Entry(
                task.seq(),
                sending.attemptCounts().attempts(),
                step,
                pass.provider().name(),
                sending.next().model(),
                task.spec().keyName(),
                task.spec().queue(),
                task.spec().group(),
                loop.now(),
                reserved);
        var update =
                new Update(task, sending).within(context.epoch()).opening(entry).spending(pass.spend());
        return write(body == null ? update.spending(start.spend()) : update)
                .onItemOrFailure()
                .transformToUni((applied, failure) -> {
                    if (failure != null) {
                        pass.refund();
                        start.budget().settle(reserved, 0);
                        return Uni.createFrom().<Outcome>failure(failure);
                    }
                    start.claimed();
                    var sent = new Exchange(pass, entry, loop, answerMemory)
                            .onSent(start::sent)
                            .onBehalfOf(task.spec().id(), task.spec().traceparent());
                    exchange = sent;
                    if (stopped.isDone() || !context.holdsLease().getAsBoolean()) {
                        stop(Exchange.NOT_SENT);
                    }
                    byte[] payload = body == null ? Objects.requireNonNull(applied.input()) : body;
                    return sent.send(endpoint, payload, task.spec().timeoutMs());
                })
                .map(this::answerOf);
    }

    private byte[] answerOf(Outcome outcome) {
        exchange = null;
        Ledger.Settlement settlement = Budget.bounded(outcome.settlement(), task.next(), outcome.body().length);
        unrecorded = outcome.settled(settlement);
        start.answered(outcome.body().length);

        start.budget().settle(settlement.entry().reserved(), settlement.charged());
        Usage usage = settlement.ending().usage();
        if (usage != null) {
            task = task.withAttemptCounts(task.attemptCounts().used(usage));
        }
        ProviderFailure failure = outcome.failure();
        if (failure != null) {
            throw stopped.isDone() ? Stopped.INSTANCE : failure;
        }
        return outcome.body();
    }

    /** Commits progress that leaves the task running. A step that is {@code answered} earns the next fresh retries. */
    Uni<Void> save(boolean answered, UnaryOperator<Update> content) {
        Task next = answered ? task.withAttemptCounts(task.attemptCounts().withFreshRetries()) : task;
        return write(content.apply(new Update(task, next))).replaceWithVoid();
    }

    private Uni<Applied> write(Update update) {
        return commit(update).map(applied -> {
            if (applied == null) {
                throw Stopped.INSTANCE;
            }
            return applied;
        });
    }

    private Uni<@Nullable Applied> commit(Update update) {
        Ledger.Settlement settlement = unrecorded == null ? null : unrecorded.settlementWithError();
        unrecorded = null;
        return context.store()
                .insistOrFail(TaskProgress.BATCH, update.closing(settlement))
                .onItemOrFailure()
                .transformToUni((applied, fault) -> {
                    answerMemory.release();
                    return fault == null ? Uni.createFrom().item(follow(applied)) : failUnstorable(settlement, fault);
                });
    }

    private @Nullable Applied follow(@Nullable Applied applied) {
        if (applied != null) {
            task = applied.task();
        }
        return applied;
    }

    /** The database keeps refusing this task's write. Left as it is, the task would be stranded or paid for again. */
    private Uni<@Nullable Applied> failUnstorable(Ledger.@Nullable Settlement settlement, Throwable fault) {
        var failed = new Update(task, task.failed(unexpected(fault), loop.now()));
        return context.store()
                .writeUntilCommitted(TaskProgress.BATCH, failed.closing(settlement))
                .invoke(this::follow)
                .replaceWith((Applied) null);
    }

    private void returnPrepaid() {
        if (prepaid) {
            prepaid = false;
            start.pass().refund();
            start.budget().settle(start.reserved(), 0);
        }
    }

    private Uni<Void> conclude(byte @Nullable [] result, @Nullable Throwable failure) {
        returnPrepaid();
        if (task.status() != Status.PROCESSING) {
            return Uni.createFrom().failure(failure);
        }
        Update ending = result == null
                ? afterFailure(Objects.requireNonNull(failure))
                : new Update(task, task.completed(finishReason(), loop.now())).showing(Bodies.Result.OK, result);
        return write(ending)
                .chain(() -> failedRequest == null
                        ? Uni.createFrom().voidItem()
                        : Uni.createFrom().failure(failedRequest));
    }

    /** A digest is many answers, and has no reason of its own. */
    private FinishReason finishReason() {
        return unrecorded == null || task.spec().type().endpoint() == null
                ? FinishReason.NONE
                : FinishReason.named(unrecorded.finishReason());
    }

    private Update afterFailure(Throwable cause) {
        long now = loop.now();
        Outcome last = unrecorded;
        if (cause instanceof Postponed) {
            return new Update(task, task.queued(0, null));
        }
        if (cause instanceof Stopped) {
            boolean resend = task.spec().maxRetries() > 0 || last == null || !last.maybeProcessed();
            return new Update(task, resend ? task.queued(0, null) : task.failed(Failure.INTERRUPTED, now));
        }
        if (!(cause instanceof ProviderFailure fault)) {
            return new Update(task, task.failed(unexpected(cause), now));
        }
        if (last != null && !fault.equals(last.failure())) {
            // The pipeline has judged the last answer for itself, and the ledger and the retry go by that.
            last = last.spoiled(fault);
            unrecorded = last;
        }
        var failure = new Failure(fault.code(), fault.detail());
        if (last != null) {
            failedRequest = new FailedRequest(
                    last.cause(),
                    task.attemptCounts(),
                    task.spec().maxRetries(),
                    context.random().nextDouble());
            AttemptCounts attemptCounts = RETRY_POLICY.countsForRetry(failedRequest);
            if (attemptCounts != null) {
                long delay = RETRY_POLICY.nextDelayInMillis(failedRequest);
                return new Update(
                        task, task.withAttemptCounts(attemptCounts).queued(delay == 0 ? 0 : now + delay, failure));
            }
        }
        var update = new Update(task, task.failed(failure, now));
        if (last == null || task.spec().type().endpoint() == null) {
            // A digest's result is its finished parts.
            return update;
        }
        // An error's body is for a batch's error file. An answer that was of no use becomes the task's result.
        if (fault.status() >= 400) {
            return last.body().length == 0 ? update : update.showing(fault.status(), last.body());
        }
        return last.bodyIsJson() ? update.showing(Bodies.Result.OK, last.body()) : update;
    }

    private Failure unexpected(Throwable cause) {
        if (cause instanceof ApiError refusal) {
            return new Failure("rejected", refusal.detail());
        }
        Logs.fault(
                LOG,
                "A task met a fault in Sluice: id=" + Logs.quote(task.spec().id()),
                cause);
        return new Failure("internal", "Sluice could not run the task; its log says why.");
    }
}
