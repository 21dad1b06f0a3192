package dev.sluice.api;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Bodies.chatInput;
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
