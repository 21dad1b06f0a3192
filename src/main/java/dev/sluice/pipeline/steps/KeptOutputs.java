package dev.sluice.pipeline.steps;

import io.smallrye.mutiny.Uni;
import java.util.Optional;

/**
 * Where a row's valid answers outlast its task, as JSON. A request is named by what its step asks, so neither the step's
 * name nor the way in which the answer was finally obtained makes a difference. Called on the event loop.
 */
public interface KeptOutputs {
    Uni<Optional<byte[]>> find(String request);

    void keep(String request, byte[] output);
}
