package dev.sluice.pipeline.digest;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.text;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;

/** Digests with a chat model and an embedding model of their own. The chat model is a {@link Scribe}. */
abstract class DigestHttpTest extends HttpTest {
    protected final String embedder = model + "-embedder";

    @BeforeEach
    protected void scriptTheChatModel() {
        provider.on(model, Scribe::reply);
    }

    protected ObjectNode digest(Object label, String text) {
        JsonNode input = object("text", text, "chatModel", model, "embeddingModel", embedder);
        return object("type", "digest", "id", id(label), "queue", name, "group", name, "input", input);
    }

    protected static ObjectNode inputOf(ObjectNode task) {
        return task.withObjectProperty("input");
    }

    protected static Reply sayingJson(JsonNode json) {
        return Reply.saying(text(json)).withAmpleQuota();
    }

    protected List<String> steps(JsonNode task) {
        return api.requests(task.path("id").asText()).findValuesAsText("step");
    }

    protected static String formatOf(Call call) {
        return call.json().at("/response_format/type").asText("none");
    }
}
