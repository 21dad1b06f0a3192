package dev.sluice.pipeline.digest;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DigestRestartIT {
    @AutoClose
    private final MockProvider provider = new MockProvider();

    @AutoClose
    private final SluiceProcess sluice = SluiceProcess.on(StoreKind.SQLITE, provider);

    private final Client api = sluice.client();

    private static JsonNode digest(String id, String text) {
        return object("type", "digest", "id", id, "queue", "bulk", "input", object("text", text, "collection", "c"));
    }

    private void start(String generation, int partTokens) {
        sluice.with("SLUICE_CHAT_MODEL", generation + "-chat")
                .with("SLUICE_EMBEDDING_MODEL", generation + "-embedder")
                .with("SLUICE_DIGEST_PART_TOKENS", String.valueOf(partTokens))
                .start();
    }

    @Test
    void paidAnswersOutliveACrashAndOtherSettings() {
        String text = Scribe.markedText(12);
        provider.on("new-chat", Scribe::reply);
        provider.on(
                "old-chat",
                call -> Scribe.isGiven(Prompts.RELATE, call) || call.prompt().startsWith("§8")
                        ? Reply.stall()
                        : Scribe.reply(call));
        start("old", 4500);
        api.complete(digest("neighbour", "First."));
        api.submit(digest("relating", "Second."));
        provider.awaitCalls("old-chat", 3);
        api.submit(digest("summarising", text));
        provider.awaitCalls(call -> call.prompt().startsWith("§8"), 1);

        sluice.kill();
        start("new", 2500);

        JsonNode related = api.await("relating", "completed");
        assertThat(each(related.at("/result/relations"), "target")).containsExactly("neighbour");
        assertThat(each(api.requests("relating"), "step")).containsExactly("summary", "embed", "relate", "relate");
        JsonNode summarised = api.await("summarising", "completed");
        assertThat(summarised.at("/result/note/summary").asText()).isEqualTo(Scribe.marksIn(text));
        List<String> newParts = provider.calls("new-chat").stream()
                .filter(call -> Scribe.isGiven(Prompts.PART, call))
                .map(call -> Scribe.marksIn(call.prompt()))
                .toList();
        assertThat(newParts).containsExactly("§8 §9", "§10 §11");
        assertThat(provider.calls("new-embedder")).hasSize(1);
    }
}
