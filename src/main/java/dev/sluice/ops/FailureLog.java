package dev.sluice.ops;

import dev.sluice.model.Failure;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.support.LogThrottle;
import dev.sluice.support.Logs;
import dev.sluice.support.Scheduler;
import org.jboss.logging.Logger;

/** A line for each task that this replica fails. It gives the code alone, since an error's text can quote a prompt. */
final class FailureLog {
    private static final Logger LOG = Logger.getLogger("dev.sluice.tasks");

    private final LogThrottle throttle;

    FailureLog(Scheduler loop) {
        this.throttle = new LogThrottle(loop, counts -> LOG.warn("More tasks failed in the last minute: " + counts));
    }

    void onChange(Task task) {
        Failure failure = task.failure();
        if (task.status() == Status.FAILED && failure != null && throttle.admits(failure.code())) {
            Tenant tenant = task.spec().tenant();
            String traceparent = task.spec().traceparent();
            LOG.warnf(
                    "A task failed: id=%s queue=%s model=%s code=%s attempts=%d%s%s",
                    Logs.quote(Tenant.shown(task.spec().id())),
                    Logs.quote(task.spec().queue()),
                    Logs.quote(task.next().model()),
                    failure.code(),
                    task.attemptCounts().attempts(),
                    tenant.isDefault() ? "" : " tenant=" + tenant.name(),
                    traceparent == null ? "" : " traceparent=" + traceparent);
        }
    }
}
