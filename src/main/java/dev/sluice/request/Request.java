package dev.sluice.request;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.Tenant;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a request before it is routed.
 *
 * @param step its name in the ledger
 */
public record Request(String step, Endpoint endpoint, RequestEstimate estimate, long timeoutMs, Sender sender) {
    /** Who asks. Each name is empty for none, and only a task has an id. */
    public record Sender(
            String keyName,
            String queue,
            String group,
            @Nullable String taskId,
            @Nullable String traceparent) {
        public static Sender of(TaskSpec task) {
            return new Sender(task.keyName(), task.queue(), task.group(), task.id(), task.traceparent());
        }

        /** The key's name is a stored one, even where it is empty. */
        public Tenant tenant() {
            return Tenant.of(keyName);
        }

        public static Sender withKey(String keyName, @Nullable String traceparent) {
            return new Sender(keyName, "", Tenant.of(keyName).prefix(), null, traceparent);
        }
    }

    /** A request of no task, which the ledger names after its endpoint. */
    public static Request standalone(Endpoint endpoint, RequestEstimate estimate, Duration timeout, Sender sender) {
        return new Request(endpoint.name().toLowerCase(Locale.ROOT), endpoint, estimate, timeout.toMillis(), sender);
    }
}
