package dev.sluice.web.openai;

import com.fasterxml.jackson.databind.PropertyNamingStrategies.SnakeCaseStrategy;
import com.fasterxml.jackson.databind.annotation.JsonNaming;
import dev.sluice.web.http.ListView;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.util.List;
import java.util.function.Function;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** A page of a list, as OpenAI writes it. */
@RegisterForReflection
@JsonNaming(SnakeCaseStrategy.class)
public record OpenAiPage<T>(
        @Schema(constValue = "list") String object, List<T> data, String firstId, String lastId, boolean hasMore)
        implements ListView {
    /** {@code found} has one item more than {@code limit} if there is another page. */
    static <T> OpenAiPage<T> of(List<T> found, int limit, Function<T, String> id) {
        List<T> page = found.subList(0, Math.min(limit, found.size()));
        // The Java SDK requires both ids, even of an empty page.
        return new OpenAiPage<>(
                "list",
                page,
                page.isEmpty() ? "" : id.apply(page.get(0)),
                page.isEmpty() ? "" : id.apply(page.get(page.size() - 1)),
                found.size() > limit);
    }
}
