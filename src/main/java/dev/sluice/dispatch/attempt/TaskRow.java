package dev.sluice.dispatch.attempt;

import dev.sluice.model.AttemptCounts;
import dev.sluice.model.Failure;
import dev.sluice.model.Task;
import dev.sluice.request.Stopped;
import dev.sluice.store.tasks.TaskProgress;
import dev.sluice.store.tasks.TaskProgress.Applied;
import dev.sluice.store.tasks.TaskProgress.Attachments;
import dev.sluice.support.Logs;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** A running task's row. One write of it is under way at a time, and whatever comes meanwhile shares the next. */
final class TaskRow {
    private static final Logger LOG = Logger.getLogger(TaskRow.class);

    private final AttemptContext context;
    private List<UniEmitter<? super Applied>> waiting = new ArrayList<>(1);
    private Task stored;
    private Task latest;
    private Attachments attachments = new Attachments();
    private boolean writing;

    TaskRow(AttemptContext context, Task task) {
        this.context = context;
        this.stored = task;
        this.latest = task;
    }

    /** As it was last written. */
    Task stored() {
        return stored;
    }

    /** As the next write will leave it. */
    Task latest() {
        return latest;
    }

    void change(Task next) {
        latest = next;
    }

    void changeCounts(UnaryOperator<AttemptCounts> change) {
        latest = latest.withAttemptCounts(change.apply(latest.attemptCounts()));
    }

    /** What goes with the next write. */
    Attachments attachments() {
        return attachments;
    }

    /** Commits the changes so far. Fails with {@link Stopped} if the task is no longer this attempt's. */
    Uni<Applied> write() {
        return Uni.createFrom().emitter(caller -> {
            waiting.add(caller);
            flush();
        });
    }

    /** The same once the event loop has done its present work, which may have more for this commit. */
    Uni<Applied> writeSoon() {
        return Uni.createFrom().emitter(caller -> {
            waiting.add(caller);
            context.loop().execute(this::flush);
        });
    }

    private void flush() {
        if (writing || waiting.isEmpty()) {
            return;
        }
        writing = true;
        var update = new TaskProgress.Update(stored, latest, context.epoch(), attachments);
        List<UniEmitter<? super Applied>> callers = waiting;
        waiting = new ArrayList<>(1);
        attachments = new Attachments();
        context.store()
                .writeUntilCommittedOrFail(TaskProgress.BATCH, update)
                .subscribe()
                .with(
                        applied -> written(callers, applied),
                        fault -> failUnstorable(update, fault)
                                .subscribe()
                                .with(failed -> written(callers, null), lost -> written(callers, null)));
    }

    /** The database keeps refusing this task's write. Left as it is, the task would be stranded or paid for again. */
    private Uni<@Nullable Applied> failUnstorable(TaskProgress.Update refused, Throwable fault) {
        Task failed = stored.withAttemptCounts(latest.attemptCounts())
                .failed(internalFailure(fault), context.loop().now());
        var update = new TaskProgress.Update(
                stored, failed, context.epoch(), refused.attached().endingsAlone());
        return context.store().writeUntilCommitted(TaskProgress.BATCH, update);
    }

    /** Logs a fault in Sluice, and returns what the task is to say of it. */
    Failure internalFailure(Throwable fault) {
        Logs.fault(
                LOG,
                "A task met a fault in Sluice: id=" + Logs.quote(stored.spec().id()),
                fault);
        return new Failure("internal", "Sluice could not run the task; its log says why.");
    }

    private void written(List<UniEmitter<? super Applied>> callers, @Nullable Applied applied) {
        if (applied == null) {
            callers.forEach(caller -> caller.fail(Stopped.INSTANCE));
        } else {
            stored = applied.task();
            latest = latest.withVersion(stored.version());
            callers.forEach(caller -> caller.complete(applied));
        }
        writing = false;
        flush();
    }
}
