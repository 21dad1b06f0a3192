package dev.sluice.dispatch.attempt;

import dev.sluice.dispatch.admission.Admission;
import dev.sluice.model.AttemptCounts;
import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.wire.AnswerScan;
import dev.sluice.quota.health.Blame;
import dev.sluice.request.Parked;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.Stopped;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.ApiError;
import io.smallrye.mutiny.CompositeException;
import io.smallrye.mutiny.Uni;
import java.util.Collections;
import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One start of a task, from its claim to the row that it leaves: finished, or queued again. Lives on the event loop. */
public final class Attempt {

    private static final RetryPolicy RETRY_POLICY = new RetryPolicy();

    private final AttemptContext context;
    private final TaskRow row;
    private final TaskRequests requests;
    private final SavedSteps steps;

    public Attempt(AttemptContext context, Task task, Admission admission) {
        this.context = context;
        this.row = new TaskRow(context, task);
        this.requests = new TaskRequests(context, row, admission);
        this.steps = new SavedSteps(context, row, requests);
    }

    /** The row as this attempt last wrote it. */
    public Task task() {
        return row.stored();
    }

    /** Ends once the outcome is on disk, with a {@link FailedRequest} if that is what it was. */
    public Uni<Void> runPipeline() {
        return context.pipelines()
                .of(task().spec().type())
                .run(steps)
                .onItemOrFailure()
                .transformToUni((result, failure) -> steps.finish(() -> conclude(result, failure)));
    }

    /** Lets go of the answer, once the last write is done. */
    public void end() {
        steps.release();
    }

    /** Closes the providers' connections, and sends nothing more. */
    public void stop(String outcome) {
        requests.stop(outcome);
    }

    private Uni<Void> conclude(Pipeline.@Nullable Result result, @Nullable Throwable failure) {
        Throwable cause = failure == null ? null : gravestOf(failure);
        if (task().status() != Status.PROCESSING) {
            return Uni.createFrom().failure(cause);
        }
        Task task = row.latest();
        long now = context.loop().now();
        if (result != null) {
            row.change(task.completed(result.finishReason(), now));
            row.attachments().show(Bodies.Result.OK, result.body());
        } else if (cause instanceof ProviderFailure refused) {
            FailedRequest failed = retryOrFail(task, refused, now);
            return row.write().onItem().failWith(() -> failed).replaceWithVoid();
        } else if (cause instanceof Parked) {
            row.change(task.withNext(task.next().collecting()).queued(Task.PARKED, null));
        } else if (cause instanceof Postponed || cause instanceof Stopped) {
            boolean resend = task.spec().maxRetries() > 0 || !requests.lostWork();
            row.change(resend ? task.queued(0, null) : task.failed(Failure.INTERRUPTED, now));
        } else if (cause instanceof ApiError error) {
            row.change(task.failed(new Failure("rejected", error.detail()), now));
        } else {
            row.change(task.failed(row.internalFailure(Objects.requireNonNull(cause)), now));
        }
        return row.write().replaceWithVoid();
    }

    /** The row says what fault tolerance is about to do, so that a restart does the same. */
    private FailedRequest retryOrFail(Task task, ProviderFailure cause, long now) {
        var failure = new Failure(cause.code(), cause.detail());
        var failed = new FailedRequest(
                cause.grounds(),
                task.attemptCounts(),
                task.spec().maxRetries(),
                context.loop().random().nextDouble());
        AttemptCounts counts = RETRY_POLICY.countsForRetry(failed);
        if (counts != null) {
            long delay = RETRY_POLICY.nextDelayInMillis(failed);
            row.change(task.withAttemptCounts(counts).queued(delay == 0 ? 0 : now + delay, failure));
            return failed;
        }
        row.change(task.failed(failure, now));
        // An error's body is for a batch's error file, and an answer of no use becomes the result. Steps show their
        // own.
        if (!task.spec().type().hasSteps() && cause.body().length > 0) {
            if (cause.status() >= 400) {
                row.attachments().show(cause.status(), cause.body());
            } else if (AnswerScan.isOneObject(cause.body())) {
                row.attachments().show(Bodies.Result.OK, cause.body());
            }
        }
        return failed;
    }

    /** Of the failures of steps that ran side by side, the one that leaves the task the least hope. */
    private static Throwable gravestOf(Throwable failure) {
        return failure instanceof CompositeException several
                ? Collections.min(
                        several.getCauses().stream().map(Attempt::gravestOf).toList(),
                        Comparator.comparingInt(Attempt::hopeAfter))
                : failure;
    }

    private static int hopeAfter(Throwable failure) {
        if (failure instanceof ProviderFailure refused) {
            ProviderFailure.Grounds grounds = refused.grounds();
            return RetryPolicy.blameOf(grounds) != Blame.TASK ? 3 : grounds.retryable() ? 2 : 1;
        }
        return failure instanceof Parked ? 4 : failure instanceof Postponed || failure instanceof Stopped ? 5 : 0;
    }
}
