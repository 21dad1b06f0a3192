package dev.sluice.pipeline;

import dev.sluice.provider.Exchange;
import dev.sluice.provider.FailedRequest;
import dev.sluice.provider.Outcome;
import dev.sluice.provider.Pass;
import dev.sluice.provider.Postponed;
import dev.sluice.provider.ProviderFailure;
import dev.sluice.provider.RetryPolicy;
import dev.sluice.provider.TokenBudget;
import dev.sluice.store.Bodies;
import dev.sluice.store.Journal;
import dev.sluice.store.Journal.Applied;
import dev.sluice.store.Journal.Update;
import dev.sluice.store.Ledger;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.task.Endpoint;
import dev.sluice.task.Failure;
import dev.sluice.task.FinishReason;
import dev.sluice.task.Logs;
import dev.sluice.task.Refusal;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Status;
import dev.sluice.task.Tally;
import dev.sluice.task.Target;
import dev.sluice.task.Task;
import dev.sluice.task.Usage;
import dev.sluice.task.Waiting;
import io.smallrye.mutiny.Uni;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * One start of a task, from its claim to the row that it leaves: finished, or queued again. Lives on the engine's
 * thread.
 */
public final class Attempt {
    private static final Logger LOG = Logger.getLogger(Attempt.class);

    private static final RetryPolicy RETRY_POLICY = new RetryPolicy();

    private final Office office;
    private final Scheduler engine;
    private final Start start;
    private final CompletableFuture<Pass> stopped = new CompletableFuture<>();
    /** Holds each answer until the commit that follows it. */
    private final MemoryBudget.Claim answerMemory;

    private Task task;
    private boolean prepaid = true;
    private @Nullable Exchange exchange;
    /** The last request's outcome, until a write takes it to the ledger. */
    private @Nullable Outcome unrecorded;

    private @Nullable FailedRequest failedRequest;

    public Attempt(Office office, Task task, Start start) {
        this.office = office;
        this.engine = office.store().engine();
        this.task = task;
        this.start = start;
        this.answerMemory = office.store().memory().claim(Use.ANSWERS);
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
        Task started = task.started(office.store().replica(), engine.now());
        return request(task.spec().type().wireName(), endpoint, null, started, start.pass(), start.reserved());
    }

    private Uni<byte[]> digest() {
        Task started = task.started(office.store().replica(), engine.now());
        return write(new Update(task, started).within(office.epoch()).spending(start.spend()))
                .invoke(start::claimed)
                .chain(claim -> office.digest()
                        .run(
                                Objects.requireNonNull(claim.input()),
                                new SavedSteps(this, office.store(), claim.savedSteps())));
    }

    /** Sends a request of the task's own making, once its budget and the quota allow. */
    Uni<byte[]> send(String step, Endpoint endpoint, Target target, byte[] body) {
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
                .<Pass>of(
                        Uni.createFrom().completionStage(stopped.copy()),
                        office.line().acquire(target, task.seq(), false))
                .onFailure()
                .invoke(() -> start.budget().settle(reserved, 0))
                .chain(pass -> request(step, endpoint, body, task, pass, reserved));
    }

    /** Writes the ledger row and then sends {@code body}. With no body the write is the claim, and the input is sent. */
    private Uni<byte[]> request(
            String step, Endpoint endpoint, byte @Nullable [] body, Task running, Pass pass, long reserved) {
        Task sending = running.withTally(running.tally().sent());
        var entry = new Ledger.Entry(
                task.seq(),
                sending.tally().attempts(),
                step,
                pass.provider().name(),
                sending.next().model(),
                task.spec().keyName(),
                task.spec().queue(),
                task.spec().group(),
                engine.now(),
                reserved);
        var update =
                new Update(task, sending).within(office.epoch()).opening(entry).spending(pass.spend());
        return write(body == null ? update.spending(start.spend()) : update)
                .onItemOrFailure()
                .transformToUni((applied, failure) -> {
                    if (failure != null) {
                        pass.refund();
                        start.budget().settle(reserved, 0);
                        return Uni.createFrom().<Outcome>failure(failure);
                    }
                    start.claimed();
                    var sent = new Exchange(pass, entry, engine, answerMemory)
                            .onSent(start::sent)
                            .onBehalfOf(task.spec().id(), task.spec().traceparent());
                    exchange = sent;
                    if (stopped.isDone() || !office.inOffice().getAsBoolean()) {
                        stop(Exchange.NOT_SENT);
                    }
                    byte[] payload = body == null ? Objects.requireNonNull(applied.input()) : body;
                    return sent.send(endpoint, payload, task.spec().timeoutMs());
                })
                .map(this::answerOf);
    }

    private byte[] answerOf(Outcome outcome) {
        exchange = null;
        Ledger.Settlement settlement = TokenBudget.bounded(outcome.settlement(), task.next(), outcome.body().length);
        unrecorded = outcome.settled(settlement);
        start.answered(outcome.body().length);

        start.budget().settle(settlement.entry().reserved(), settlement.charged());
        Usage usage = settlement.ending().usage();
        if (usage != null) {
            task = task.withTally(task.tally().used(usage));
        }
        ProviderFailure failure = outcome.failure();
        if (failure != null) {
            throw stopped.isDone() ? Stopped.INSTANCE : failure;
        }
        return outcome.body();
    }

    /** Commits progress that leaves the task running. A step that is {@code answered} earns the next fresh retries. */
    Uni<Void> save(boolean answered, UnaryOperator<Update> content) {
        Task next = answered ? task.withTally(task.tally().withFreshRetries()) : task;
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
        return office.store()
                .insistOrFail(Journal.BATCH, update.closing(settlement))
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
        var failed = new Update(task, task.failed(unexpected(fault), engine.now()));
        return office.store()
                .insist(Journal.BATCH, failed.closing(settlement))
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
                : new Update(task, task.completed(finishReason(), engine.now())).showing(Bodies.Result.OK, result);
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
        long now = engine.now();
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
                    task.tally(),
                    task.spec().maxRetries(),
                    office.random().nextDouble());
            Tally tally = RETRY_POLICY.tallyForRetry(failedRequest);
            if (tally != null) {
                long delay = RETRY_POLICY.nextDelayInMillis(failedRequest);
                return new Update(task, task.withTally(tally).queued(delay == 0 ? 0 : now + delay, failure));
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
        if (cause instanceof Refusal refusal) {
            return new Failure("rejected", refusal.detail());
        }
        Logs.fault(
                LOG,
                "A task met a fault in Sluice: id=" + Logs.quote(task.spec().id()),
                cause);
        return new Failure("internal", "Sluice could not run the task; its log says why.");
    }
}
