package dev.sluice.replicas;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PoolReplicasIT {
    private static String memberOf(Call call) {
        return call.path().split("/", -1)[2];
    }

    @Test
    void aReplicaThatDoesNotDispatchIsToldTheMemberAndKeepsToThePoolsRules() {
        try (var pair = new Pair()) {
            MockProvider provider = pair.provider;
            for (int i = 0; i < 2; i++) {
                pair.both
                        .get(i)
                        .with("SLUICE_PROVIDERS_DEFAULT_MODELS", "*")
                        .with("SLUICE_PROVIDERS_WEST_MODELS", "*")
                        .with("SLUICE_PROVIDERS_WEST_ALIASES", "chat=west-chat")
                        .with("SLUICE_PROVIDERS_WEST_BASE_URL", provider.url("/" + i + "/west/v1"));
            }
            pair.start();
            Client api = pair.otherThan(pair.dispatcher()).client();

            provider.answer("chat", Reply.error(503, "e", "Not today."));
            for (int i = 0; i < 6; i++) {
                assertThat(api.post("/v1/chat/completions", chatInput("chat", "hi"))
                                .expect(200)
                                .path("model")
                                .asText())
                        .isEqualTo("west-chat");
            }
            assertThat(provider.calls("chat")).hasSize(3);

            provider.on(
                    "thinker",
                    call -> Reply.of(
                            200, object("id", "resp_" + memberOf(call), "status", "completed", "output", List.of())));
            ObjectNode asked = object("model", "thinker", "input", "hi");
            Stream.of(asked, asked).forEach(body -> api.post("/v1/responses", body));
            asked.put("previous_response_id", "resp_west");
            Stream.of(asked, asked).forEach(body -> api.post("/v1/responses", body));
            assertThat(provider.calls("thinker").subList(2, 4))
                    .extracting(PoolReplicasIT::memberOf)
                    .containsOnly("west");

            provider.on(
                    "vectors",
                    call -> memberOf(call).equals("west")
                            ? Reply.of(200, "{\"data\":[{\"embedding\":[1]}]}")
                            : Reply.echo());
            assertThat(Stream.generate(() -> api.post("/v1/embeddings", object("model", "vectors", "input", "a"))
                                    .status())
                            .limit(4))
                    .containsExactly(200, 502, 200, 200);
            eventually(() -> assertThat(api.get("/api/providers").text()).contains("not as wide"));
        }
    }
}
