package dev.sluice.store.remote;

import dev.sluice.model.Endpoint;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A batch of Sluice's at a provider. Its migration explains the columns.
 *
 * @param model the provider's name for {@code askedModel}
 * @param files those that the provider is known to hold for it
 */
public record RemoteBatch(
        long id,
        String mark,
        String model,
        String askedModel,
        Endpoint endpoint,
        long createdAt,
        int lines,
        long tokens,
        @Nullable String inputFile,
        @Nullable String remoteId,
        boolean ended,
        List<String> files) {

    public String fileName() {
        return "sluice-" + mark + ".jsonl";
    }
}
