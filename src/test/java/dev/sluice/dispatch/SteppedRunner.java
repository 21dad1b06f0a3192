package dev.sluice.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.support.Scheduler;
import io.smallrye.faulttolerance.api.CustomBackoff;
import io.smallrye.faulttolerance.api.CustomBackoffStrategy;
import io.smallrye.faulttolerance.api.RetryWhen;
import io.smallrye.mutiny.Uni;
import java.util.function.Predicate;
import org.eclipse.microprofile.faulttolerance.Retry;

/** Fault tolerance has a timer of its own, so here its part is played from the same annotations on the stepped clock. */
public final class SteppedRunner extends TaskRunner {
    private final Scheduler clock;
    private final Predicate<Throwable> retryWhen;
    private final CustomBackoffStrategy backoff;

    public SteppedRunner(Scheduler clock) {
        this.clock = clock;
        try {
            var run = TaskRunner.class.getDeclaredMethod("run", TaskRun.class);
            assertThat(run.getAnnotation(Retry.class).maxRetries()).isEqualTo(-1);
            retryWhen = run.getAnnotation(RetryWhen.class)
                    .exception()
                    .getConstructor()
                    .newInstance();
            backoff = run.getAnnotation(CustomBackoff.class)
                    .value()
                    .getConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    @Override
    Uni<Void> run(TaskRun task) {
        return super.run(task)
                .onFailure(retryWhen)
                .recoverWithUni(failure -> Uni.createFrom()
                        .<Void>emitter(due ->
                                clock.at(clock.now() + backoff.nextDelayInMillis(failure), () -> due.complete(null)))
                        .chain(() -> run(task)));
    }
}
