package dev.sluice.pipeline;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.support.ApiError;
import io.smallrye.mutiny.Uni;

/** A task whose input is a provider's request, and whose result is the answer to it. */
final class SingleRequest implements Pipeline {
    private final Endpoint endpoint;
    private final Providers providers;

    SingleRequest(Endpoint endpoint, Providers providers) {
        this.endpoint = endpoint;
        this.providers = providers;
    }

    @Override
    public RequestEstimate check(byte[] input, RequestShape shape) {
        if (shape.stream()) {
            throw ApiError.badField("input.stream", "cannot be true: a task stores one whole answer");
        }
        WireFormat.of(endpoint).checkForTask(endpoint, input, "input.");
        RequestEstimate target = shape.target(endpoint, input.length, "input.model");
        providers.require(target.model(), "input.model");
        return target;
    }

    @Override
    public Uni<Result> run(Steps steps) {
        return steps.sendInput(endpoint);
    }
}
