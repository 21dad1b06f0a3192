package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the operators have granted a tenant.
 *
 * @param weight its part of whatever tenants compete for
 * @param models the patterns of the models that it may use, or null for all
 * @param queues null for all
 * @param callbackSecret null for {@code default}, whose secret is a setting
 * @param deleted whether it is being erased
 */
public record TenantSettings(
        Tenant tenant,
        long weight,
        @Nullable List<String> models,
        @Nullable List<String> queues,
        @Nullable String callbackSecret,
        boolean deleted) {

    public static TenantSettings open(Tenant tenant) {
        return new TenantSettings(tenant, 1, null, null, null, false);
    }

    public boolean mayUseModel(String model) {
        return models == null
                || models.stream().anyMatch(pattern -> ModelPattern.of(pattern).matches(model));
    }

    public boolean mayUseQueue(String queue) {
        return queues == null || queues.contains(queue);
    }

    /** The models of a task with steps are checked where its input is read, since its row names only one. */
    public void requireFor(TaskSpec task, RequestEstimate request) {
        requireQueue(task.queue());
        if (!task.type().hasSteps()) {
            requireModel(request.model());
        }
    }

    public void requireModel(String model) {
        if (!mayUseModel(model)) {
            throw forbidden("model", model);
        }
    }

    public void requireQueue(String queue) {
        if (!mayUseQueue(queue)) {
            throw forbidden("queue", queue);
        }
    }

    private ApiError forbidden(String field, String name) {
        String message = "The tenant " + tenant.name() + " may not use the " + field + " \"" + name + "\".";
        return new ApiError(403, message, List.of(new ApiError.Violation(0, field, message, field + "_not_allowed")));
    }
}
