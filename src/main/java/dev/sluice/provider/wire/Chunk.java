package dev.sluice.provider.wire;

import dev.sluice.model.Usage;
import org.jspecify.annotations.Nullable;

/**
 * What one event of a streamed answer holds besides text: the usage, an error, both or (mostly) neither.
 *
 * @param wellFormed whether its data is one JSON object
 */
public record Chunk(
        boolean wellFormed, @Nullable Usage usage, @Nullable Verdict failure) {
    static final Chunk TEXT = new Chunk(false, null, null);
    static final Chunk PLAIN = new Chunk(true, null, null);
}
