package dev.sluice.pipeline;

import dev.sluice.model.Endpoint;
import dev.sluice.model.TaskType;
import dev.sluice.provider.routing.Providers;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/** The pipeline of each type of task. */
public final class Pipelines {
    private final Map<TaskType, Pipeline> byType = new EnumMap<>(TaskType.class);

    /** {@code withSteps} has the types whose input is not a provider's request. */
    public Pipelines(Providers providers, Map<TaskType, Pipeline> withSteps) {
        byType.putAll(withSteps);
        for (TaskType type : TaskType.values()) {
            Endpoint endpoint = type.endpoint();
            if (endpoint != null) {
                byType.put(type, new SingleRequest(endpoint, providers));
            }
        }
    }

    public Pipeline of(TaskType type) {
        return Objects.requireNonNull(byType.get(type));
    }
}
