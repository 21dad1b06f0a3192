package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Patience.eventually;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

@QuarkusTest
class ListingTest extends HttpTest {
    @Test
    void pagesFollowArrivalOrderWhateverThePriority() {
        api.setQueue(name, "paused", true);
        List<ObjectNode> tasks = IntStream.range(0, 12)
                .mapToObj(i -> chat(i).put("priority", i % 3))
                .toList();
        api.submitAll(tasks);

        JsonNode first = api.get("/api/tasks?limit=5&" + inGroup).expect(200);

        assertThat(first.path("items")).hasSize(5);
        assertThat(api.ids("limit=5&" + inGroup)).isEqualTo(each(tasks, "id"));
        assertThat(api.get("/api/tasks?limit=50&" + inGroup).expect(200).hasNonNull("next"))
                .isFalse();
    }

    @Test
    void filtersCombine() {
        api.setQueue(name, "paused", true);
        api.complete(chat("elsewhere").put("queue", "bulk"));
        api.submitAll(List.of(chat("a"), chat("b"), chat("other-group").put("group", id("other"))));
        api.cancel(id("b"));

        assertThat(api.ids(inGroup)).containsExactly(id("elsewhere"), id("a"), id("b"));
        assertThat(api.ids(inQueue)).containsExactly(id("a"), id("b"), id("other-group"));
        assertThat(api.ids(inQueue + "&status=queued")).containsExactly(id("a"), id("other-group"));
        assertThat(api.ids(inQueue + "&" + inGroup + "&status=queued")).containsExactly(id("a"));
        assertThat(api.ids(inGroup + "&status=completed")).containsExactly(id("elsewhere"));
        assertThat(api.ids("group=" + id("nobody"))).isEmpty();
    }

    @Test
    void finishedOrderIsTheOrderOfFinishingAndItsCursorOutlastsAnEmptyPage() {
        api.setQueue(name, "paused", true);
        api.submitAll(chats(3));
        api.cancel(id(2));
        api.cancel(id(0));

        JsonNode first = finishedAfter(null);
        JsonNode empty = finishedAfter(first);
        api.setQueue(name, "paused", false);
        api.await(id(1), "completed");

        assertThat(each(first.path("items"), "id")).containsExactly(id(2), id(0));
        assertThat(empty.path("items")).isEmpty();
        assertThat(each(finishedAfter(empty).path("items"), "id")).containsExactly(id(1));
    }

    @Test
    void aTaskThatFinishesASecondTimeIsListedAgain() {
        provider.answer(model, Reply.error(400, "bad", "No."), Reply.echo());
        api.await(api.submit(chat("a")), "failed");
        JsonNode first = finishedAfter(null);

        api.retry(id("a"));
        api.await(id("a"), "completed");

        assertThat(each(finishedAfter(first).path("items"), "status")).containsExactly("completed");
    }

    @Test
    void followingFinishedOrderWhileTasksFinishMissesNone() {
        provider.on(model, call -> Reply.echo().withAmpleQuota().after(ofMillis(Integer.parseInt(call.prompt()) % 40)));
        api.setQueue(name, "concurrency", 16);
        List<ObjectNode> tasks = chats(300);
        api.submitAll(tasks);

        List<String> seen = new ArrayList<>();
        var page = new AtomicReference<JsonNode>();
        eventually(() -> {
            page.set(finishedAfter(page.get()));
            seen.addAll(each(page.get().path("items"), "id"));
            assertThat(seen).hasSizeGreaterThanOrEqualTo(tasks.size());
        });

        assertThat(seen).containsExactlyInAnyOrderElementsOf(each(tasks, "id"));
    }

    private JsonNode finishedAfter(@Nullable JsonNode page) {
        String after = page == null ? "" : "&after=" + page.path("next").asText();
        return api.get("/api/tasks?order=finished&limit=25&" + inGroup + after).expect(200);
    }
}
