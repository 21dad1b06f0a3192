package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.JobClient.step;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/** The reads that exist for the dashboard's sake. */
@QuarkusTest
class DashboardReadsTest extends HttpTest {
    private JsonNode groups(String query) {
        return api.get("/api/overview/groups?" + query).expect(200);
    }

    @Test
    void groupsKeepTheirPagesAsTheyFinishAndAreListedOnce() {
        api.setQueue(name, "paused", true);
        api.submitAll(List.of(
                chat(0).put("group", id("a")),
                chat(1).put("group", id("b%")),
                chat(2).put("group", id("c")),
                chat(3).put("group", id("c")).put("queue", "bulk")));
        api.await(id(3), "completed");
        JsonNode first = groups(inQueue + "&limit=2");
        assertThat(first.at("/items/1/progress/waiting/reason").asText()).isEqualTo("paused");
        api.cancel(id(0));

        JsonNode second =
                groups(inQueue + "&after=" + first.path("next").asText().replace("%", "%25"));

        assertThat(each(second.path("items"), "group")).containsExactly(id("c"));
        assertThat(second.at("/items/0/queues")).map(JsonNode::asText).containsExactly("bulk", name);
        assertThat(second.at("/items/0/progress/total").asInt()).isEqualTo(2);
        assertThat(each(groups(inQueue + "&having=active").path("items"), "group"))
                .containsExactly(id("b%"), id("c"));
        assertThat(each(groups(inQueue + "&search=%25").path("items"), "group")).containsExactly(id("b%"));
        assertThat(groups("search=" + name.toUpperCase(Locale.ROOT)).path("items"))
                .hasSize(3);
        api.get("/api/overview/groups?having=fun").expectProblem(400, "having");
    }

    @Test
    void failuresAreCountedByCodeAndByTheirWords() {
        Reply colour = Reply.error(400, "invalid_value", "No such colour.");
        provider.answer(model, colour, Reply.echo(), colour, Reply.error(400, "invalid_value", "No such \"size\"."));
        for (int i = 0; i < 4; i++) {
            api.await(api.submit(chat(i)), i == 1 ? "completed" : "failed");
        }
        api.await(api.submit(chat("late").put("group", id("other")).put("deadline", "2001-01-01T00:00:00Z")), "failed");

        JsonNode all = api.get("/api/queue/failures?" + inQueue).expect(200).path("items");

        assertThat(each(all, "errorCode")).containsExactly("rejected", "expired");
        assertThat(each(all, "tasks")).containsExactly("3", "1");
        assertThat(each(all.at("/0/errors"), "tasks")).containsExactly("2", "1");
        assertThat(all.at("/0/errors/1/error").asText()).contains("No such \"size\".");
        assertThat(api.get("/api/queue/failures?" + inGroup).expect(200).path("items"))
                .containsExactly(all.get(0));
    }

    @Test
    void usageIsSearchedSortedAndPaged() {
        List<String> groups = List.of("Élan", "b", "b", "b", "c", "c");
        for (int i = 0; i < groups.size(); i++) {
            api.complete(chat(i).put("group", id(groups.get(i))));
        }
        String usage = "/api/usage?by=group&" + inQueue;

        JsonNode first = api.get(usage + "&order=requests&limit=2").expect(200);
        JsonNode rest = api.get(
                        usage + "&order=requests&after=" + first.path("next").asText())
                .expect(200);

        assertThat(each(first.path("items"), "group")).containsExactly(id("b"), id("c"));
        assertThat(each(rest.path("items"), "group")).containsExactly(id("Élan"));
        assertThat(rest.has("next")).isFalse();
        assertThat(each(api.get(usage + "&search=%C3%A9L").expect(200).path("items"), "group"))
                .containsExactly(id("Élan"));
        api.get(usage + "&order=size").expectProblem(400, "order");
    }

    @Test
    void aTaskCanBeReadWithoutItsBodies() {
        api.complete(chat(0));

        JsonNode task = api.get("/api/tasks/" + id(0) + "?bodies=false").expect(200);

        assertThat(task.path("status").asText()).isEqualTo("completed");
        assertThat(task.has("input") || task.has("result")).isFalse();
    }

    @Test
    void aModelSaysForHowLongItHasBeenSilent() {
        var answer = new Latch();
        provider.answer(model, Reply.echo().after(answer));
        api.submit(chat(0));
        eventually(() -> assertThat(silentFor()).isGreaterThan(100));

        answer.release();

        eventually(() -> assertThat(silentFor()).isZero());
    }

    private long silentFor() {
        return api.get("/api/providers").expect(200).findParents("silentFor").stream()
                .filter(each -> each.path("model").asText().equals(model))
                .mapToLong(each -> each.path("silentFor").asLong())
                .sum();
    }

    @Test
    void aPreviewReadsAsTheRequestWillAndChangesNothing() {
        var job = new JobClient(api, name);
        job.rows("Town,# of inns", "Oslo,007", "<Bergen>,{{Town}}");
        JsonNode first = step("first", model, "{{ town }} has {{&# of inns}}");
        JsonNode second = step("second", "not-served", "Say: {{first}}");

        JsonNode before = preview(job, 2, first, second).expect(200).path("items");

        assertThat(each(before, "text")).containsExactly("<Bergen> has {{Town}}", "Say: ");
        assertThat(before.at("/1/lacks/0").asText()).isEqualTo("first");
        assertThat(job.read().path("steps").isNull()).isTrue();

        job.steps(first);
        job.run();
        assertThat(provider.prompts(model)).contains(before.at("/0/text").asText());
        assertThat(preview(job, 1, first, second).json().at("/items/1/text").asText())
                .isEqualTo("Say: Oslo has 007");
        preview(job, 3, first).expectProblem(400, "row", "2 rows");
        preview(job, 1, step("first", model, "{{Twon}}")).expectProblem(400, "steps[0].prompt", "Twon");
        preview(job, 1).expectProblem(400, "steps");
    }

    private Answer preview(JobClient job, int row, JsonNode... steps) {
        return api.post(job.path() + "/preview?row=" + row, object("steps", List.of(steps)));
    }
}
