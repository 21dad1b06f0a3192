package dev.sluice.web.api;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Client.JSON;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One id is one task. */
@QuarkusTest
class TaskIdsTest extends HttpTest {
    private ObjectNode changed() {
        return chat("a").set("input", chatInput(model, "changed"));
    }

    @Test
    void theSameIdFromThirtyClientsAtOnceRunsOnce() {
        var go = new CompletableFuture<Void>();
        List<CompletableFuture<Answer>> clients = Stream.generate(() -> inBackground(() -> {
                    go.join();
                    return api.post("/api/tasks", chat("a"));
                }))
                .limit(30)
                .toList();
        go.complete(null);

        assertThat(clients.stream().collect(groupingBy(client -> client.join().status(), counting())))
                .isEqualTo(Map.of(202, 1L, 200, 29L));
        api.await(id("a"), "completed");
        assertThat(provider.calls(model)).hasSize(1);
        assertThat(api.snapshot(inGroup).path("total").asInt()).isEqualTo(1);
    }

    @Test
    void theSameContentAgainGivesTheExistingTaskHoweverItIsSpelled() {
        JsonNode first = api.complete(chat("a").put("title", "first"));
        JsonNode reordered = object("messages", List.of(object("content", "a", "role", "user")), "model", model);
        ObjectNode again = chat("a").put("title", "second").set("input", reordered);

        assertThat(api.post("/api/tasks", JSON, again.toPrettyString()).expect(200))
                .isEqualTo(first);
        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void theSameContentDoesNotRunAFailedTaskAgain() {
        provider.answer(model, Reply.error(400, "bad", "No."));
        JsonNode failed = api.await(api.submit(chat("a")), "failed");

        assertThat(api.post("/api/tasks", chat("a")).expect(200)).isEqualTo(failed);
    }

    @Test
    void otherContentNeverReplacesAnUnfinishedTask() {
        api.setQueue(name, "paused", true);
        api.submit(chat("a"));

        api.post("/api/tasks", changed()).expectProblem(409, id("a"));
        api.post("/api/tasks?replace=true", changed()).expectProblem(409);
        api.post("/api/tasks", chat("a").put("type", "responses")).expectProblem(409);

        api.setQueue(name, "paused", false);
        assertThat(said(api.await(id("a"), "completed"))).isEqualTo("a");
    }

    @Test
    void otherContentReplacesACompletedTaskOnlyWhenAskedTo() {
        api.complete(chat("a"));

        api.post("/api/tasks", changed()).expectProblem(409);
        api.post("/api/tasks?replace=true", changed()).expect(202);

        assertReplaced();
    }

    @Test
    void otherContentReplacesAFailedTask() {
        provider.answer(model, Reply.error(400, "bad", "No."), Reply.echo());
        api.await(api.submit(chat("a")), "failed");

        api.submit(changed());

        assertReplaced();
    }

    @Test
    void otherContentReplacesATaskCancelledWhileItRan() {
        provider.answer(model, Reply.stall(), Reply.echo());
        api.submit(chat("a"));
        provider.awaitCalls(model, 1);
        api.cancel(id("a"));

        api.submit(changed());

        assertReplaced();
    }

    @Test
    void aNumberIsTheSameHoweverItIsSpelledAndToItsLastDigit() {
        String task = chat("a")
                .set("input", chatInput(model, "a").put("top_p", 1).put("seed", 9007199254740993L))
                .toString();
        api.post("/api/tasks", JSON, task).expect(202);

        api.post("/api/tasks", JSON, task.replace("\"top_p\":1", "\"top_p\":1.0"))
                .expect(200);
        api.post("/api/tasks", JSON, task.replace("9007199254740993", "9007199254740992"))
                .expectProblem(409);
    }

    @Test
    void aReplacedTaskKeepsTheQueueAndGroupThatTheCallDoesNotName() {
        api.complete(chat("a"));

        JsonNode kept = api.post("/api/tasks?replace=true&wait=30", changed().without(List.of("queue", "group")))
                .expect(202);
        JsonNode moved = api.post(
                        "/api/tasks?replace=true",
                        chat("a").put("queue", "bulk").without("group"))
                .expect(202);

        assertThat(List.of(kept.path("queue").asText(), kept.path("group").asText()))
                .containsExactly(name, name);
        assertThat(List.of(moved.path("queue").asText(), moved.path("group").asText()))
                .containsExactly("bulk", name);
    }

    /** In one commit, and staged. */
    @ParameterizedTest
    @ValueSource(ints = {2, 2100})
    void soDoTheTasksThatABulkRequestReplaces(int count) {
        api.setQueue(name, "paused", true);
        api.submitAll(chats(count));
        api.post("/api/queue/cancel?" + inGroup).expect(200);
        List<ObjectNode> corrected = chats(count);
        corrected.forEach(task -> task.remove(List.of("queue", "group")).set("input", chatInput(model, "changed")));

        api.post("/api/tasks/bulk?replace=true&group=" + id("new"), JSON, lines(corrected))
                .expect(202);

        assertThat(api.snapshot(inQueue + "&group=" + id("new")).path("queued").asInt())
                .isEqualTo(count);
    }

    private void assertReplaced() {
        JsonNode task = api.await(id("a"), "completed");
        assertThat(said(task)).isEqualTo("changed");
        assertThat(task.hasNonNull("error")).isFalse();
        assertThat(task.path("attempts").asInt()).isEqualTo(1);
        JsonNode snapshot = api.snapshot(inGroup);
        assertThat(snapshot.path("total").asInt()).isEqualTo(1);
        assertThat(snapshot.path("completed").asInt()).isEqualTo(1);
    }
}
