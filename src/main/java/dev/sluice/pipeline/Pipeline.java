package dev.sluice.pipeline;

import dev.sluice.model.FinishReason;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.pipeline.estimate.Estimator;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.List;

/** What a type of task does: a function from its input and its saved steps to a result. */
public interface Pipeline {
    /** The task's result, as JSON. Only a task that is one answer has a finish reason. */
    record Result(byte[] body, FinishReason finishReason) {
        public Result(byte[] body) {
            this(body, FinishReason.NONE);
        }
    }

    /**
     * Checks an input that is being submitted, and says what its first request is likely to be. The dispatcher reserves
     * for that, and a first request that is no larger goes without waiting again. Any thread may call.
     *
     * @throws ApiError naming the field at fault
     */
    RequestEstimate check(byte[] input, RequestShape shape);

    /** The models that the steps of a checked input name. */
    default Collection<String> models(byte[] input) {
        return List.of();
    }

    /** A new one, for a dry run. */
    default Estimator estimator() {
        return Estimator.ofOneRequest();
    }

    /** Makes one attempt, on the event loop. It begins with {@link Steps#input} or {@link Steps#sendInput}. */
    Uni<Result> run(Steps steps);
}
