package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.JobClient.step;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SseReader;
import io.quarkus.test.junit.QuarkusTest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@QuarkusTest
class JobsTest extends HttpTest {
    private JobClient job;

    @BeforeEach
    void nameTheJob() {
        job = new JobClient(api, name);
    }

    @Test
    void aTableGoesInAndComesOutWithAnswers() {
        provider.on(
                model,
                call -> Reply.saying("{\"category\": \"%s\", \"urgent\": %s}"
                        .formatted(
                                call.text().contains("invoice") ? "billing" : "bug",
                                call.text().contains("crash"))));
        String definition = """
                {"steps": [{"name": "triage", "model": "%s", "prompt": "Classify this ticket:\\n{{Ticket Text}}",
                  "schema": {"type": "object", "required": ["category", "urgent"], "properties":
                    {"category": {"enum": ["billing", "bug", "other"]}, "urgent": {"type": "boolean"}}}}]}""";
        api.put(job.path(), parse(definition.formatted(model))).expect(200);
        JsonNode set = job.rows("Id,Ticket Text", "007,My invoice is wrong", "008,\"=1+1, then a crash\"", "009,打不开");
        assertThat(set.path("columns")).map(JsonNode::asText).containsExactly("Id", "Ticket Text");
        assertThat(set.path("queue").asText()).isEqualTo("bulk");
        assertThat(set.at("/counts/pending").asInt()).isEqualTo(3);
        assertThat(provider.calls(model)).isEmpty();

        job.runFirst(2);
        JsonNode trial = job.runFirst(2);
        assertThat(trial.at("/counts/completed").asInt()).isEqualTo(2);
        assertThat(job.each("/status")).containsExactly("completed", "completed", "pending");
        JsonNode done = job.run();

        assertThat(provider.calls(model)).hasSize(3);
        assertThat(done.path("counts")).isEqualTo(parse("""
                {"total": 3, "pending": 0, "queued": 0, "processing": 0, "completed": 3, "failed": 0, "cancelled": 0,
                 "active": 0}"""));
        assertThat(done.at("/usage/inputTokens").asInt()).isEqualTo(3 * Echo.INPUT_TOKENS);
        assertThat(job.download("format=csv").text()).isEqualTo("""
                \uFEFFId,Ticket Text,triage.category,triage.urgent,sluice.status,sluice.error,sluice.cost\r
                007,My invoice is wrong,billing,false,completed,,\r
                008,"'=1+1, then a crash",bug,true,completed,,\r
                009,打不开,bug,false,completed,,\r
                """);
        assertThat(job.results().get(0)).isEqualTo(parse("""
                {"row": {"Id": "007", "Ticket Text": "My invoice is wrong"},
                 "outputs": {"triage": {"category": "billing", "urgent": false}},
                 "status": "completed", "error": null, "errorCode": null,
                 "usage": {"inputTokens": 7, "outputTokens": 3, "cachedTokens": 0, "cacheWriteTokens": 0,
                           "reasoningTokens": 0, "cost": null, "requestsWithoutCost": 1}}"""));
        assertThat(each(api.get("/api/jobs?limit=1000").expect(200).path("items"), "name"))
                .contains(name);
    }

    @Test
    void aWorkbookOfResultsReadsBackAsTheSameTable() {
        job.rows("text", "=HYPERLINK(1)", "你好");
        job.steps(step("copy", model, "{{text}}"));
        job.run();

        var second = new JobClient(api, id("again"));
        JsonNode read = api.send(
                        "PUT",
                        second.path() + "/rows",
                        "application/octet-stream",
                        job.download("format=xlsx").body())
                .expect(200);

        assertThat(read.path("columns"))
                .map(JsonNode::asText)
                .containsExactly("text", "copy", "sluice.status", "sluice.error", "sluice.cost");
        assertThat(second.each("/row/copy")).containsExactly("=HYPERLINK(1)", "你好");
        assertThat(second.download("format=csv").text())
                .startsWith("\uFEFFtext,copy,sluice.status,sluice.error,sluice.cost\r\n");
    }

    @Test
    void jsonRowsComeBackDigitForDigit() {
        String row = "{\"n\":12345678901234567890.10,\"tags\":[\"a\",\"b\"]}";
        job.steps(step("each", model, "{{item}}").put("forEach", "tags"));
        job.rows(row, "{\"tags\":[]}");
        job.run();

        assertThat(job.download("format=jsonl").text())
                .startsWith("{\"row\":" + row + ",\"outputs\":{\"each\":[\"a\",\"b\"]}");
        assertThat(job.each("/status")).containsOnly("completed");
    }

    @Test
    void resultsArePagedAndFilteredInTheTablesOrder() {
        job.steps(step("copy", model, "{{n}}"));
        job.rows(numbered(2500));
        provider.on(
                call -> call.model().equals(model) && call.prompt().equals("3"),
                call -> Reply.error(400, "invalid_request_error", "Not three."));
        job.runFirst(5);

        List<String> seen = new ArrayList<>();
        for (String after = "0"; after != null; ) {
            JsonNode page =
                    job.download("status=pending&limit=1000&after=" + after).expect(200);
            page.path("items").forEach(item -> seen.add(item.at("/row/n").asText()));
            after = page.path("next").textValue();
        }
        assertThat(seen).isEqualTo(List.of(numbered(2500)).subList(6, 2501));
        assertThat(job.each("/row/n")).isEqualTo(List.of(numbered(2500)).subList(1, 2501));
        JsonNode failed = job.download("status=failed").expect(200);
        assertThat(each(failed.path("items"), "errorCode")).containsExactly("rejected");
        assertThat(failed.path("next").isNull()).isTrue();
        assertThat(job.download("status=failed&format=csv").text().lines())
                .hasSize(2)
                .last()
                .asString()
                .startsWith("3,,failed,")
                .contains("Not three.");
    }

    @Test
    void whatTheStepsCannotFindIsRefusedBeforeAnyRequest() {
        job.steps(step("copy", model, "{{Txet}}"));
        job.putRows("Text", "a").expectProblem(400, "Txet");
        api.post(job.path() + "/run").expectProblem(409, "no rows");
        job.steps(step("copy", model, "{{Text}}"));
        job.rows("Text", "a");
        job.putSteps(step("copy", model, "{{Body}}")).expectProblem(400, "Body");
        job.putSteps(step("text", model, "Hello")).expectProblem(400, "clashes");

        job.rows("Body", "a");
        api.post(job.path() + "/run").expectProblem(400, "Text");
        assertThat(provider.calls(model)).isEmpty();
        job.steps(step("copy", model, "{{Body}}"));
        assertThat(job.run().at("/counts/completed").asInt()).isEqualTo(1);
    }

    @Test
    void aBadCallChangesNothing() {
        api.put(job.path(), object("queue", "bulk")).expectProblem(400, "steps");
        job.putRows("a,b", "1,2", "3").expectProblem(400, "Line 3");
        api.get(job.path()).expectProblem(404, name);
        api.post(job.path() + "/run").expectProblem(404);
        job.rows("n", "kept");
        api.post(job.path() + "/run").expectProblem(409, "no steps");

        job.putRows(Stream.concat(Stream.of(numbered(5000)), Stream.of("\"never closed"))
                        .toArray(String[]::new))
                .expectProblem(400, "Line 5002");
        job.putRows("n").expectProblem(400, "no rows");
        api.put(job.path(), object("queue", id("none"))).expectProblem(400, "queue");
        api.put(job.path(), object("step", List.of())).expectProblem(400, "step");
        api.post(job.path() + "/run?limit=0").expectProblem(400, "limit");
        job.download("format=pdf").expectProblem(400, "format");
        job.download("status=done").expectProblem(400, "pending");
        api.post("/api/tasks", chat(1).put("group", job.read().path("group").asText()))
                .expectProblem(400, "group");
        api.post("/api/tasks", chat(1).put("type", "job")).expectProblem(400, "type");

        assertThat(job.each("/row/n")).containsExactly("kept");
    }

    @Test
    void aRunIsWatchedAndCancelledByItsGroupAndTakesNoChangeMeanwhile() {
        JsonNode step = step("copy", model, "{{n}}");
        api.setQueue(name, "paused", true);
        api.put(job.path(), object("steps", List.of(step), "queue", name)).expect(200);
        job.rows(numbered(1500));

        assertThat(job.start().at("/counts/queued").asInt()).isEqualTo(1500);
        assertThat(job.start().at("/counts/queued").asInt()).isEqualTo(1500);
        assertThat(api.snapshot(job.inGroup()).path("queued").asInt()).isEqualTo(1500);
        job.putSteps(step("copy", model, "Say {{n}}")).expectProblem(409, "running");
        api.put(job.path(), object("queue", "bulk")).expectProblem(409, "running");
        job.putRows("n", "1").expectProblem(409, "running");
        api.delete(job.path()).expectProblem(409, "running");
        job.steps(step);

        api.post("/api/queue/cancel?" + job.inGroup()).expect(200);
        assertThat(job.each("/status")).hasSize(1500).containsOnly("cancelled");
        assertThat(job.rows(numbered(3)).at("/counts/cancelled").asInt()).isEqualTo(3);

        var answer = new Latch();
        provider.answer(model, Reply.echo().after(answer));
        api.setQueue(name, "paused", false);
        assertThat(job.start().path("running").asBoolean()).isTrue();
        try (SseReader progress = api.stream("/api/queue/stream?" + job.inGroup())) {
            answer.release();
            List<SseReader.Frame> frames = progress.until(frame -> frame.event().equals("done"));
            assertThat(frames.get(frames.size() - 1).json().path("completed").asInt())
                    .isEqualTo(3);
        }
        assertThat(job.each("/outputs/copy")).containsExactly("1", "2", "3");
    }

    @Test
    void erasingATaskErasesItsRowAndDeletingTheJobFreesItsName() {
        job.steps(step("copy", model, "{{n}}"));
        job.rows(numbered(3));
        String inJob = job.inGroup();
        job.run();

        assertThat(api.delete(Client.taskPath(api.ids(inJob).get(1))).status()).isEqualTo(204);
        assertThat(job.run().at("/counts/total").asInt()).isEqualTo(2);
        assertThat(job.each("/outputs/copy")).containsExactly("1", "3");
        assertThat(provider.calls(model)).hasSize(3);

        assertThat(api.delete(job.path()).status()).isEqualTo(204);
        api.delete(job.path()).expectProblem(404);
        assertThat(api.ids(inJob)).isEmpty();
        assertThat(api.get("/api/usage?" + inJob)
                        .expect(200)
                        .at("/items/0/requests")
                        .asInt())
                .isEqualTo(3);
        assertThat(job.rows("n", "1").at("/usage/inputTokens").asInt()).isZero();
        job.steps(step("copy", model, "{{n}}"));
        job.run();
        assertThat(provider.calls(model)).hasSize(4);
    }

    /** The column {@code n}, counting from 1. */
    private static String[] numbered(int rows) {
        return Stream.concat(Stream.of("n"), IntStream.rangeClosed(1, rows).mapToObj(String::valueOf))
                .toArray(String[]::new);
    }
}
