package dev.sluice.pipeline.digest;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@QuarkusTest
class CollectionSearchTest extends DigestHttpTest {
    @BeforeEach
    void embedByCompassPoint() {
        provider.on(embedder, CollectionSearchTest::direction);
    }

    @Test
    void findsTheNearestNotesAndCountsTheQueryInUsage() {
        List.of("north", "east", "north east").forEach(this::collect);
        long before = embedderRequests();

        JsonNode found =
                search(object("query", "north", "limit", 2)).expect(200).path("items");

        assertThat(each(found, "id")).containsExactly(id("north"), id("north east"));
        assertThat(found.at("/0/score").asDouble()).isCloseTo(1, within(1e-5));
        assertThat(found.at("/1/score").asDouble()).isCloseTo(Math.sqrt(0.5), within(1e-5));
        assertThat(found.at("/0/note")).isEqualTo(api.task(id("north")).at("/result/note"));
        assertThat(embedderRequests()).isEqualTo(before + 1);
    }

    @Test
    void anErasedNoteIsNotFoundAndAnEmptyCollectionCostsNoRequest() {
        List.of("north", "east").forEach(this::collect);
        api.delete(Client.taskPath(id("north"))).expect(204);
        assertThat(each(search(object("query", "north")).expect(200).path("items"), "id"))
                .containsExactly(id("east"));

        api.delete(Client.taskPath(id("east"))).expect(204);
        int calls = provider.calls(embedder).size();

        search(object("query", "north")).expectProblem(404, name);
        assertThat(provider.calls(embedder)).hasSize(calls);
    }

    @Test
    void notesOfSeveralModelsNeedOneToBeNamed() {
        collect("north");
        ObjectNode other = digest("other", "east");
        inputOf(other).put("collection", name).put("embeddingModel", embedder + "-2");
        api.complete(other);

        search(object("query", "east")).expectProblem(400, embedder + "-2");
        assertThat(each(
                        search(object("query", "east", "model", embedder))
                                .expect(200)
                                .path("items"),
                        "id"))
                .containsExactly(id("north"));
    }

    @Test
    void badSearchesAndAProvidersFailureSayWhy() {
        collect("north");
        search(object("query", " ")).expectProblem(400, "query");
        search(object("query", "north", "limit", 101)).expectProblem(400, "limit");
        search(object("query", "north", "top", 3)).expectProblem(400, "top");

        provider.answer(embedder, Reply.error(401, "invalid_api_key", "Who goes there?"));
        search(object("query", "north")).expectProblem(502, "Who goes there?");
    }

    private void collect(String text) {
        ObjectNode task = digest(text, text);
        inputOf(task).put("collection", name);
        api.complete(task);
    }

    private Answer search(JsonNode body) {
        return api.post("/api/collections/" + name + "/search", body);
    }

    private long embedderRequests() {
        return api.get("/api/usage?by=model")
                .expect(200)
                .path("items")
                .valueStream()
                .filter(item -> item.path("model").asText().equals(embedder))
                .mapToLong(item -> item.path("requests").asLong())
                .sum();
    }

    private static Reply direction(Call call) {
        List<Integer> vector = Stream.of("north", "east")
                .map(point -> call.text().contains(point) ? 1 : 0)
                .toList();
        return Reply.of(200, object("data", List.of(object("embedding", vector))))
                .withAmpleQuota();
    }
}
