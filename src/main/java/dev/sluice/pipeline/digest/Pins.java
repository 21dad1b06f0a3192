package dev.sluice.pipeline.digest;

import dev.sluice.pipeline.Steps;
import io.smallrye.mutiny.Uni;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/**
 * Choices that come from settings. One is pinned once a request made with it is answered, and no sooner: paid answers
 * then outlive a change of settings, while a corrected setting still reaches a digest that the wrong one had stopped.
 */
final class Pins {
    private Pins() {}

    static Uni<Void> pin(Steps steps, String name, String value) {
        return steps.remember(name, () -> value.getBytes(StandardCharsets.UTF_8))
                .replaceWithVoid();
    }

    static Uni<Optional<String>> pinned(Steps steps, String name) {
        return steps.recall(name).map(saved -> saved.map(value -> new String(value, StandardCharsets.UTF_8)));
    }
}
