package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SharedService;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The shared service's pool: east and west, with reserve as their standby. */
@QuarkusTest
class PoolsTest extends HttpTest {
    private static final String CHAT = "/v1/chat/completions";
    private static final String RESPONSES = "/v1/responses";

    private final String pooled = "pooled-" + name;

    @AfterEach
    void resume() {
        cancelWhatIsLeft();
        SharedService.POOL.forEach(
                member -> api.post("/api/providers/" + member + "/resume").expect(200));
    }

    private static String memberOf(Call call) {
        return call.path().split("/", -1)[1];
    }

    private List<String> membersAsked() {
        return provider.calls(pooled).stream().map(PoolsTest::memberOf).toList();
    }

    private JsonNode reportOf(String member) {
        return api.get("/api/providers")
                .expect(200)
                .path("items")
                .valueStream()
                .filter(item -> item.path("name").asText().equals(member))
                .findAny()
                .orElseThrow();
    }

    private JsonNode modelAt(String member) {
        return reportOf(member)
                .path("models")
                .valueStream()
                .filter(each -> each.path("model").asText().equals(pooled))
                .findAny()
                .orElseThrow();
    }

    @Test
    void tasksAndStepsAreSpreadAndSayWhoAnswered() {
        JsonNode steps =
                object("steps", List.of(object("name", "only", "model", pooled, "prompt", "step")), "row", object());
        List<JsonNode> done = List.of(
                api.complete(chat(pooled, "one")),
                api.complete(object("type", "pipeline", "queue", name, "group", name, "input", steps)));

        assertThat(each(done, "provider"))
                .containsExactlyInAnyOrder("east", "west")
                .isEqualTo(membersAsked());
        assertThat(api.requests(id("one")).findValuesAsText("provider"))
                .containsExactly(membersAsked().get(0));
        JsonNode usage =
                api.get("/api/usage?by=provider&" + inGroup).expect(200).path("items");
        assertThat(each(usage, "provider")).containsExactly("east", "west");
        assertThat(each(usage, "inputTokens")).containsExactly("7", "7");
        assertThat(modelAt("east").path("state").asText()).isEqualTo("active");
        assertThat(modelAt("east").path("pace").asDouble()).isPositive();
    }

    @Test
    void anAliasChangesTheModelsNameAndNothingElse() {
        String body =
                "{\"seed\": 1.10, \"metadata\": {\"model\": \"pooled-chat\"}, \"model\": \"pooled-chat\", \"user\": \""
                        + name + "\"}";

        api.post(CHAT, Client.JSON, body).expect(200);
        api.post(CHAT, Client.JSON, body).expect(200);

        Map<String, Call> sent = provider.calls(call -> call.text().contains(name)).stream()
                .collect(Collectors.toMap(PoolsTest::memberOf, call -> call));
        assertThat(sent.get("west").text()).isEqualTo(body);
        assertThat(sent.get("east").json()).isEqualTo(((ObjectNode) Bodies.parse(body)).put("model", "east-chat"));
        assertThat(sent.get("east").text()).contains("1.10");
        assertThat(sent.get("east").header("authorization")).endsWith(SharedService.keyOf("east"));
        assertThat(reportOf("east").at("/aliases/pooled-chat").asText()).isEqualTo("east-chat");
    }

    @Test
    void aModelIsListedOnceAndByTheNameThatCallersUse() {
        var listing = new AtomicBoolean(true);
        provider.on(
                call -> listing.get() && call.path().endsWith("/models"),
                call -> Reply.of(200, "[{\"id\":\"pooled-x\"}, {\"id\":\"east-chat\"}]"));

        JsonNode models = api.get("/v1/models").expect(200).path("data");
        listing.set(false);

        assertThat(each(models, "id")).containsExactly("pooled-x", "pooled-chat");
    }

    @ParameterizedTest
    @CsvSource({"401, 200, 3", "402, 200, 3", "404, 200, 3", "503, 200, 3", "429, 429, 2", "400, 400, 1", "504, 504, 1"
    })
    void aLiveCallMovesOnOnlyForAMembersFaultThatWasNotBilled(int status, int answered, int requests) {
        provider.on(
                pooled,
                call -> memberOf(call).equals("reserve") ? Reply.echo() : Reply.error(status, "e", "Not today."));

        assertThat(api.post(CHAT, chatInput(pooled, "hello")).status()).isEqualTo(answered);

        assertThat(membersAsked()).hasSize(requests).doesNotHaveDuplicates();
    }

    @Test
    void aLiveCallThatMayHaveBeenBilledOrHasBegunStays() {
        provider.answer(
                pooled, Reply.reset(), Reply.events(List.of("{\"error\":{\"code\":429,\"message\":\"Busy.\"}}")));

        assertThat(api.post(CHAT, chatInput(pooled, "hello")).status()).isEqualTo(502);
        assertThat(api.post(CHAT, chatInput(pooled, "hello").put("stream", true))
                        .text())
                .contains("Busy.");

        assertThat(membersAsked()).hasSize(2);
    }

    @Test
    void theReportShowsWhoIsHeldAndWhoStandsBy() {
        provider.on(pooled, call -> memberOf(call).equals("reserve") ? Reply.echo() : Reply.error(401, "e", "Who?"));

        assertThat(api.complete(chat(pooled, "one")).path("provider").asText()).isEqualTo("reserve");

        assertThat(modelAt("west").path("state").asText()).isEqualTo("held");
        assertThat(modelAt("west").at("/hold/reason").asText()).isEqualTo("bad_key");
        assertThat(modelAt("reserve").path("state").asText()).isEqualTo("active");
        resume();
        assertThat(modelAt("reserve").path("state").asText()).isEqualTo("standby");
        assertThat(reportOf("reserve").path("standby").asBoolean()).isTrue();
    }

    @ParameterizedTest(name = "streamed: {0}")
    @ValueSource(booleans = {false, true})
    void whatAMemberMadeGoesBackToIt(boolean streamed) {
        provider.on(pooled, call -> {
            String made = name + memberOf(call);
            JsonNode reasoning = object("type", "reasoning", "id", "rs_" + made, "encrypted_content", "sealed" + made);
            JsonNode message =
                    object("type", "message", "content", List.of(object("type", "output_text", "text", "Hi.")));
            JsonNode response = object(
                    "id",
                    "resp_" + made,
                    "object",
                    "response",
                    "status",
                    "completed",
                    "output",
                    List.of(reasoning, message));
            return call.json().path("stream").asBoolean()
                    ? Reply.events(List.of(Bodies.text(object("type", "response.completed", "response", response))))
                    : Reply.of(200, response);
        });
        for (int i = 0; i < 2; i++) {
            assertThat(api.post(RESPONSES, object("model", pooled, "input", "hi", "stream", streamed))
                            .status())
                    .isEqualTo(200);
        }

        ObjectNode follows = object("model", pooled, "input", "and?", "previous_response_id", "resp_" + name + "west");
        ObjectNode replays = object(
                "model",
                pooled,
                "input",
                List.of(object("type", "reasoning", "encrypted_content", "sealed" + name + "west")));
        for (JsonNode input : List.of(follows, replays)) {
            api.post(RESPONSES, input).expect(200);
            api.complete(object("type", "responses", "queue", name, "input", input));
        }
        for (int i = 0; i < 2; i++) {
            api.post(RESPONSES, follows.put("previous_response_id", "resp_unheard_of"))
                    .expect(200);
        }

        assertThat(membersAsked().subList(2, 8)).containsExactly("west", "west", "west", "west", "east", "east");
    }

    @Test
    void aBoundLiveCallDoesNotMoveOn() {
        provider.answer(pooled, Reply.error(503, "e", "Not today."));

        assertThat(api.post(RESPONSES, object("model", pooled, "input", "hi", "conversation", "conv_1"))
                        .status())
                .isEqualTo(503);

        assertThat(membersAsked()).containsExactly("east");
    }

    @Test
    void aStandbyServesNoEmbeddingsUnderAnAlias() {
        provider.answer("pooled-vectors", Reply.error(401, "e", "Who?"));
        JsonNode input = object("model", "pooled-vectors", "input", "text");

        api.submit(object("type", "embeddings", "queue", name, "input", input));
        api.awaitWaiting(inQueue, "bad_key");
        assertThat(api.post("/v1/embeddings", input).status()).isEqualTo(401);

        assertThat(provider.calls("other-vectors")).isEmpty();
    }

    @Test
    void vectorsOfAnotherWidthReachNoLiveCaller() {
        provider.on(
                pooled,
                call -> memberOf(call).equals("east")
                        ? Reply.echo()
                        : Reply.of(200, "{\"data\":[{\"embedding\":\"AACAPw==\"}]}"));
        JsonNode input = object("model", pooled, "input", "text", "encoding_format", "base64");

        List<Answer> answers = Stream.generate(() -> api.post("/v1/embeddings", input))
                .limit(4)
                .toList();

        assertThat(answers).extracting(Answer::status).containsExactly(200, 502, 200, 200);
        assertThat(answers.get(1).text()).contains("have 1 dimensions").doesNotContain("AACAPw");
        assertThat(modelAt("west").path("state").asText()).isEqualTo("held");
    }
}
