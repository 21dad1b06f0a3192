package dev.sluice.provider;

import dev.sluice.task.Usage;
import org.jspecify.annotations.Nullable;

/** What one event of a streamed answer holds besides text: the usage, an error, both or (mostly) neither. */
public record Chunk(@Nullable Usage usage, @Nullable Verdict failure) {
    static final Chunk PLAIN = new Chunk(null, null);
}
