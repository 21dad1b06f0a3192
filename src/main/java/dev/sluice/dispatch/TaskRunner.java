package dev.sluice.dispatch;

import dev.sluice.dispatch.attempt.Attempt;
import dev.sluice.dispatch.attempt.RetryPolicy;
import io.smallrye.faulttolerance.api.CustomBackoff;
import io.smallrye.faulttolerance.api.RetryWhen;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.faulttolerance.Retry;

/**
 * The life of a task: its turn, the gate's permit, the pipeline, the release. The retry wraps all four, so a task in
 * back-off holds no permit, connection or thread, and comes back through its gate like any other.
 */
@Singleton
public class TaskRunner {
    /** The limit on retries is the task's own, and {@link RetryPolicy} applies it. */
    @Retry(maxRetries = -1, maxDuration = 0, jitter = 0)
    @RetryWhen(exception = RetryPolicy.class)
    @CustomBackoff(RetryPolicy.class)
    Uni<Void> run(TaskRun task) {
        return task.awaitTurn()
                .chain(task.gate()::acquire)
                .chain(permit -> task.begin(permit)
                        .chain(Attempt::runPipeline)
                        .onTermination()
                        .invoke(permit::release))
                .onItemOrFailure()
                .transformToUni((done, failure) -> task.retryOrLetGo(failure));
    }
}
