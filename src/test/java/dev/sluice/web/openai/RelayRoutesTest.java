package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.models.completions.CompletionCreateParams;
import com.openai.models.moderations.ModerationCreateParams;
import com.openai.models.responses.ResponseCreateParams;
import com.openai.models.responses.ResponseStatus;
import com.openai.models.responses.inputitems.InputItemListParams;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SharedService;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The routes that an application calls besides chat, responses and embeddings. */
@QuarkusTest
class RelayRoutesTest extends HttpTest {
    private OpenAIClient openAi;

    @BeforeEach
    void connect() {
        openAi = OpenAIOkHttpClient.builder()
                .baseUrl(api.uri("/v1").toString())
                .apiKey("unused")
                .build();
    }

    @AfterEach
    void disconnect() {
        openAi.close();
    }

    @Test
    void completionsAndModerationsAreRelayedAndCounted() {
        provider.answer(
                model,
                Reply.of(
                        200,
                        "{\"choices\":[{\"text\":\"upon\"}],\"usage\":{\"prompt_tokens\":1,\"completion_tokens\":4}}"),
                Reply.of(200, "{\"results\":[{\"flagged\":true}]}"));

        var completion = openAi.completions()
                .create(CompletionCreateParams.builder()
                        .model(model)
                        .prompt("Once")
                        .build());
        var moderation = openAi.moderations()
                .create(ModerationCreateParams.builder()
                        .model(model)
                        .input("Grr")
                        .build());

        assertThat(completion.choices().get(0).text()).isEqualTo("upon");
        assertThat(moderation.results().get(0).flagged()).isTrue();
        assertThat(provider.calls(model)).extracting(Call::path).containsExactly("/v1/completions", "/v1/moderations");
        eventually(() ->
                assertThat(api.usageOf(model).path("outputTokens").asInt()).isEqualTo(4));
    }

    @Test
    void aModerationThatNamesNoModelGoesWhereOpenAisOwnWould() {
        api.post("/v1/moderations", object("input", name)).expect(200);

        assertThat(provider.calls(call -> call.prompt().equals(name)))
                .extracting(Call::json)
                .containsExactly(object("input", name));
    }

    @Test
    void aModelIsLookedUpAtItsProvider() {
        String tuned = SharedService.SPARE + "-" + name + "/ft:7b";
        provider.on(call -> call.path().contains(name), call -> Reply.of(200, object("id", tuned)));

        assertThat(openAi.models().retrieve(tuned).id()).isEqualTo(tuned);
        api.get("/v1/models/" + tuned).expect(200);

        assertThat(provider.calls(call -> call.path().contains(name)))
                .extracting(Call::uri)
                .hasSize(2)
                .containsOnly("/spare/v1/models/spare-" + name + "%2Fft%3A7b");
        assertThat(api.get("/v1/models/unrouted").expect(404).at("/error/code").asText())
                .isEqualTo("model_not_found");
    }

    @Test
    void anIdCannotLeadToAnotherRouteOfTheProvider() {
        assertThat(api.request()
                        .urlEncodingEnabled(false)
                        .get("/v1/models/" + model + "%2F..%2F..%2Ffiles")
                        .statusCode())
                .isBetween(400, 404);

        assertThat(provider.calls(call -> call.path().contains(name))).isEmpty();
    }

    @Test
    void aStoredResponseIsReachedAtItsMakerAndNotCountedAgain() {
        String spare = SharedService.SPARE + "-" + name;
        String id = "resp_" + name;
        JsonNode usage = object("input_tokens", 5, "output_tokens", 9);
        JsonNode failed = object("id", id, "status", "failed", "error", object("message", "No."), "usage", usage);
        provider.answer(spare, Reply.of(200, object("id", id, "status", "queued", "output", List.of())));
        provider.on(call -> call.path().contains(id), call -> Reply.of(200, failed));
        provider.on(
                call -> call.uri().contains(id + "?stream"),
                call -> Reply.events(List.of(Bodies.text(object("response", failed)))));

        openAi.responses()
                .create(ResponseCreateParams.builder()
                        .model(spare)
                        .input("Hi")
                        .background(true)
                        .build());
        assertThat(openAi.responses().retrieve(id).status()).contains(ResponseStatus.FAILED);
        assertThat(api.get("/v1/responses/" + id + "?stream=true").text())
                .startsWith("data: ")
                .contains(id);
        openAi.responses()
                .inputItems()
                .list(id, InputItemListParams.builder().limit(2).build());
        openAi.responses().cancel(id);
        openAi.responses().delete(id);

        String path = "/spare/v1/responses/" + id;
        assertThat(provider.calls(call -> call.path().contains(id)))
                .extracting(call -> call.method() + " " + call.uri().replace(path, "~"))
                .containsExactly(
                        "GET ~", "GET ~?stream=true", "GET ~/input_items?limit=2", "POST ~/cancel", "DELETE ~");
        eventually(() ->
                assertThat(api.usageOf("(stored)").path("requests").asInt()).isGreaterThanOrEqualTo(5));
        assertThat(api.usageOf("(stored)").path("outputTokens").asInt()).isZero();
        assertThat(api.usageOf("(stored)").path("requestsWithoutCost").asInt()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "POST, /v1/audio/speech",
        "GET, /v1/chat/completions",
        "DELETE, /v1/models/m",
        "POST, /v1/responses/compact"
    })
    void anyOtherRouteIsToldWhatIsRelayed(String method, String path) {
        assertThat(api.send(method, path, Client.JSON, new byte[0])
                        .expect(404)
                        .at("/error/message")
                        .asText())
                .contains("POST /v1/messages", "GET /v1/responses/{id}", "/v1/batches");
    }
}
