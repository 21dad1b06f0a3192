package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import io.quarkus.test.junit.QuarkusTest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@QuarkusTest
class GroupsTest extends HttpTest {
    @Test
    void listsActiveGroupsFirstAndThenTheLatestChanged() {
        api.submit(chat(0).put("group", id("waiting")).put("notBefore", "2999-01-01T00:00:00Z"));
        api.complete(chat(1).put("group", id("again")));
        api.complete(chat(2).put("group", id("once")));
        api.complete(chat(3).put("group", id("again")));
        api.complete(chat(4).without("group"));

        JsonNode page = api.get("/api/groups?" + inQueue).expect(200);

        assertThat(each(page.path("items"), "group")).containsExactly(id("waiting"), id("again"), id("once"));
        assertThat(page.at("/items/1/usage/inputTokens").asInt()).isEqualTo(2 * Echo.INPUT_TOKENS);
        assertThat(((ObjectNode) page.at("/items/1")).<JsonNode>without("usage"))
                .isEqualTo(object("group", id("again"), "queue", name, "total", 2, "queued", 0, "processing", 0)
                        .setAll(object(
                                "completed",
                                2,
                                "failed",
                                0,
                                "cancelled",
                                0,
                                "incomplete",
                                0,
                                "active",
                                0,
                                "budget",
                                null)));
        assertThat(page.path("next").isNull()).isTrue();
    }

    @Test
    void aGroupKeepsItsPlaceWhileItIsActiveAndLeavesTheListWithItsLastTask() {
        api.setQueue(name, "paused", true);
        api.submit(chat(0).put("group", id("first")));
        api.submit(chat(1).put("group", id("second")));
        api.submit(chat(2).put("group", id("first")));
        api.cancel(api.submit(chat(3).put("group", id("second"))));
        assertThat(listed()).containsExactly(id("first"), id("second"));

        api.post("/api/queue/cancel?group=" + id("first")).expect(200);
        assertThat(listed()).containsExactly(id("second"), id("first"));

        api.cancel(id(1));
        api.retry(id(0));
        assertThat(listed()).containsExactly(id("first"), id("second"));

        assertThat(api.delete("/api/tasks?group=" + id("second")).status()).isEqualTo(204);
        assertThat(listed()).containsExactly(id("first"));
    }

    @Test
    void aQueuesCancelCountsTheTasksOfItsGroupsAndThoseOfNone() {
        api.setQueue(name, "paused", true);
        api.submitAll(List.of(chat(0), chat(1), chat(2).put("group", id("other")), chat(3).without("group")));

        JsonNode answer = api.post("/api/queue/cancel?" + inQueue).expect(200);

        assertThat(answer.path("cancelled").asInt()).isEqualTo(4);
        assertThat(answer.at("/queue/cancelled").asInt()).isEqualTo(4);
        assertThat(answer.at("/queue/active").asInt(-1)).isZero();
        assertThat(each(api.get("/api/groups?" + inQueue).expect(200).path("items"), "cancelled"))
                .containsExactlyInAnyOrder("2", "1");
    }

    private List<String> listed() {
        return each(api.get("/api/groups?" + inQueue).expect(200).path("items"), "group");
    }

    @Test
    void pagesThroughGroupsThatChangedTogether() {
        api.setQueue(name, "paused", true);
        List<String> groups =
                IntStream.range(0, 9).mapToObj(i -> id("ü &/" + i)).toList();
        api.submitAll(
                groups.stream().map(group -> chat(group).put("group", group)).toList());

        List<String> seen = new ArrayList<>();
        JsonNode page = object();
        do {
            String after = page.has("next") ? "&after=" + page.path("next").asText() : "";
            page = api.get("/api/groups?limit=3&" + inQueue + after).expect(200);
            assertThat(page.path("items")).hasSize(3);
            seen.addAll(each(page.path("items"), "group"));
        } while (page.hasNonNull("next"));

        assertThat(seen).containsExactlyInAnyOrderElementsOf(groups);
    }

    @Test
    void namesTheParameterAtFault() {
        api.get("/api/groups?after=12").expectProblem(400, "after");
        api.get("/api/groups?limit=0").expectProblem(400, "limit");
        api.get("/api/groups?queue=no-such-queue").expectProblem(400, "queue");
    }
}
