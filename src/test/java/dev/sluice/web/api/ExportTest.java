package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Client.JSON;
import static dev.sluice.testing.Client.JSON_LINES;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.Test;

@QuarkusTest
class ExportTest extends HttpTest {
    @Test
    void eachTaskIsOneLineHoweverItsJsonWasLaidOut() {
        provider.on(model, call -> Reply.of(200, Echo.chat(call, "a\nb").toPrettyString() + "\r\n"));
        api.post("/api/tasks?wait=60", JSON, chat(1).toPrettyString()).expect(202);
        api.submit(chat(2).put("notBefore", "2999-01-01T00:00:00Z"));

        List<JsonNode> lines = export("");

        assertThat(lines).containsExactly(api.task(id(1)), api.task(id(2)));
        assertThat(said(lines.get(0))).isEqualTo("a\nb");
        assertThat(each(export("&status=completed"), "id")).containsExactly(id(1));
        assertThat(export("&status=failed")).isEmpty();
    }

    @Test
    void goesOnPastAPageOfTasksAndAPageOfBytes() {
        api.setQueue(name, "paused", true);
        List<ObjectNode> tasks = chats(2100);
        tasks.subList(0, 3).forEach(task -> task.withObjectProperty("input").put("user", "x".repeat(2_200_000)));
        api.submitAll(tasks);
        api.post("/api/queue/cancel?" + inGroup).expect(200);

        assertThat(each(export("&order=finished"), "id")).isEqualTo(each(tasks, "id"));
        assertThat(api.post("/api/queue/retry?status=cancelled&" + inGroup)
                        .expect(200)
                        .path("retried")
                        .asInt())
                .isEqualTo(2100);
        assertThat(each(export("&status=queued"), "id")).isEqualTo(each(tasks, "id"));
    }

    @Test
    void aBadFilterIsAProblemAndNotAnEmptyFile() {
        api.with("Accept", JSON_LINES).get("/api/tasks?queue=no-such-queue").expectProblem(400, "queue");
    }

    private List<JsonNode> export(String query) {
        Answer answer = api.with("Accept", JSON_LINES).get("/api/tasks?" + inGroup + query);
        assertThat(answer.status()).isEqualTo(200);
        assertThat(answer.header("Content-Type")).startsWith(JSON_LINES);
        return answer.text().lines().map(Bodies::parse).toList();
    }
}
