package dev.sluice.upgrade;

import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class Format1IT {
    @AutoClose
    private final MockProvider provider = new MockProvider();

    @ParameterizedTest
    @EnumSource(StoreKind.class)
    void anOldStoreReadsAsItDidAndFinishesItsWork(StoreKind kind) throws IOException, SQLException {
        Map<String, JsonNode> answers = keptAnswers(kind);
        JsonNode events = answers.remove(Reads.EVENTS);
        JsonNode outcome = answers.remove(RemainingWork.OUTCOME);
        ScriptedModels.script(provider);
        var receiverBack = new Latch();
        provider.on(
                call -> call.path().equals("/hooks/down"), call -> Reply.echo().after(receiverBack));

        try (SluiceProcess sluice = Format1.restored(kind, provider)) {
            Client api = Format1.client(sluice.start());

            // Tasks that were running are queued again soon after the start.
            eventually(() -> assertThat(differences(api, answers)).isEmpty());
            assertThat(Reads.differences(Reads.EVENTS, events, Reads.events(api, events.size())))
                    .isEmpty();

            api.put("/api/prices/m-chat", Bodies.object("input", 2, "output", 8))
                    .expect(200);
            JsonNode earlier = api.get("/api/usage").expect(200).at("/items/0");
            assertThat(earlier.path("cost").isNull()).isTrue();
            assertThat(earlier.path("requestsWithoutCost").asInt()).isPositive();

            // It is all default's, and stays as it is once there is another tenant.
            api.put("/api/tenants/newcomer", Bodies.object()).expect(200);
            assertThat(differences(api.with("Sluice-Tenant", "default"), answers))
                    .isEmpty();
            Client newcomer = api.with("Sluice-Tenant", "newcomer");
            newcomer.get("/api/tasks/undelivered").expectProblem(404);
            for (String list : List.of("/api/tasks", "/api/groups", "/api/usage?by=day", "/v1/files", "/v1/batches")) {
                assertThat(newcomer.get(list).expect(200).required(list.startsWith("/v1") ? "data" : "items"))
                        .as(list)
                        .isEmpty();
            }

            receiverBack.release();
            JsonNode finished = RemainingWork.finish(api, provider);

            assertThat(finished.path("requests"))
                    .map(JsonNode::asText)
                    .contains("summarise §1002", "summarise §1003", "m-chat: stuck")
                    .doesNotContain("summarise §1001", "summarise §1000", "embed §1000", "m-chat: second");
            assertThat(Reads.differences(RemainingWork.OUTCOME, outcome, finished))
                    .isEmpty();
            for (String id : List.of("undelivered", "in-flight")) {
                eventually(() ->
                        assertThat(api.task(id).at("/callback/status").asText()).isEqualTo("delivered"));
            }
            assertThat(provider.calls(call -> call.path().startsWith("/hooks/")))
                    .map(call -> call.json().path("id").asText())
                    .containsOnly("undelivered", "in-flight");
            String output = api.get("/v1/batches")
                    .expect(200)
                    .at("/data/0/output_file_id")
                    .asText();
            assertThat(api.get("/v1/files/" + output + "/content").text().lines())
                    .map(line -> Bodies.parse(line)
                            .at("/response/body/choices/0/message/content")
                            .asText())
                    .containsExactly("second", "stuck");
        }
    }

    private Map<String, JsonNode> keptAnswers(StoreKind kind) throws IOException {
        Map<String, JsonNode> answers = new LinkedHashMap<>();
        for (String line : Files.readAllLines(Format1.answers(kind))) {
            JsonNode kept = Bodies.parse(line.replace(Format1.KEPT_ADDRESS, Format1.address(provider)));
            answers.put(kept.path("read").asText(), kept.path("answer"));
        }
        return answers;
    }

    private static List<String> differences(Client api, Map<String, JsonNode> answers) {
        List<String> found = new ArrayList<>();
        answers.forEach((path, old) -> found.addAll(Reads.differences(path, old, Reads.read(api, path))));
        return found;
    }
}
