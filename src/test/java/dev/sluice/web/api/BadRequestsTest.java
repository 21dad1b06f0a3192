package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.Bodies.text;
import static dev.sluice.testing.Client.JSON;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.HttpTest;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A bad request gets a problem that names the fault, and leaves nothing behind. */
@QuarkusTest
class BadRequestsTest extends HttpTest {
    @AfterEach
    void nothingWasStored() {
        assertThat(api.ids(inQueue)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            type       | "poem"
            type       | 7
            input      | "text"
            input      | []
            id         | ""
            id         | {}
            id         | ".."
            title      | []
            queue      | "no-such-queue"
            group      | {}
            priority   | "high"
            priority   | 1.5
            priority   | 99999999999999999999
            maxRetries | -1
            timeout    | 0
            timeout    | "soon"
            notBefore  | "tomorrow"
            deadline   | "2027-01-02"
            deadline   | "2127-02-30 10:00:00Z"
            prioirty   | 1
            """)
    void aBadFieldIsNamed(String field, String value) {
        api.post("/api/tasks", chat("a").set(field, parse(value))).expectProblem(400, field);
    }

    @ParameterizedTest
    @ValueSource(strings = {"type", "input"})
    void aMissingFieldIsNamed(String field) {
        api.post("/api/tasks", chat("a").without(field)).expectProblem(400, field);
    }

    @Test
    void aTimeWithoutAZoneIsNotGuessed() {
        api.post("/api/tasks", chat("a").put("notBefore", "2126-03-04 10:00:00.250000"))
                .expectProblem(400, "notBefore", "no time zone");
    }

    @Test
    void anIdIsAtMostTwoHundredCharacters() {
        String longest = id("x".repeat(200)).substring(0, 200);

        api.post("/api/tasks", chat("a").put("id", longest + "x")).expectProblem(400, "id", "200");
        api.complete(chat("a").put("id", longest).put("queue", "bulk"));
    }

    @Test
    void streamingIsRefused() {
        api.post("/api/tasks", chat("a").set("input", chatInput(model, "a").put("stream", true)))
                .expectProblem(400, "stream");
    }

    @Test
    void aModelThatNoProviderListsIsRefusedAndSentNowhere() {
        api.post("/api/tasks", chat("typo-" + name, "a")).expectProblem(400, "typo-" + name);
        api.post("/api/tasks", chat("a").set("input", chatInput(model, "a").without("model")))
                .expectProblem(400, "model");

        assertThat(provider.calls("typo-" + name)).isEmpty();
    }

    @Test
    void aBodyThatIsNotOneJsonObjectIsRefused() {
        String task = text(chat("a"));
        String tooDeep = task.replace("\"messages\"", "\"x\":" + "[".repeat(5000) + "]".repeat(5000) + ",\"messages\"");

        for (String body : List.of("", "null", "[]", "hello", task.substring(0, 40), task + task, tooDeep)) {
            api.post("/api/tasks", JSON, body).expectProblem(400);
        }
    }

    @Test
    void aBodyThatIsNotUtf8IsRefused() {
        byte[] latin1 =
                text(chat("a").set("input", chatInput(model, "café au lait"))).getBytes(ISO_8859_1);

        api.send("POST", "/api/tasks", JSON, latin1).expectProblem(400, "UTF-8");
    }

    @Test
    void aTaskOverTwentyMegabytesIsTooLarge() {
        api.post("/api/tasks", chat("a").set("input", chatInput(model, "x".repeat(21 << 20))))
                .expectProblem(413, "20");
    }

    @ParameterizedTest
    @CsvSource({
        "/api/tasks?status=finished, status",
        "/api/tasks?limit=0, limit",
        "/api/tasks?limit=many, limit",
        "/api/tasks?order=random, order",
        "/api/tasks?after=not-a-cursor, after",
        "/api/tasks?queue=no-such-queue, queue",
        "/api/tasks/any?wait=-1, wait",
        "/api/tasks/any?wait=long, wait",
        "/api/queue/status?tasks=-1, tasks",
        "/api/queue/status?queue=no-such-queue, queue",
        "/api/queue/stream?queue=no-such-queue, queue",
        "/api/events?after=start, after",
        "/api/events?queue=no-such-queue, queue"
    })
    void aBadParameterIsNamed(String path, String parameter) {
        api.get(path).expectProblem(400, parameter);
    }

    @Test
    void aBadParameterStopsASubmission() {
        api.post("/api/tasks?wait=long", chat("a")).expectProblem(400, "wait");
        api.post("/api/tasks?replace=perhaps", chat("a")).expectProblem(400, "replace");
    }

    @Test
    void unknownRoutesAndMethodsAreProblemsToo() {
        api.get("/api/nothing-here").expectProblem(404);
        api.put("/api/tasks", chat("a")).expectProblem(405);
    }

    @ParameterizedTest
    @ValueSource(strings = {"tasks", "tasks/a", "groups", "events", "queue/status", "queue/stream"})
    void aMisspeltParameterOfAReadIsNamed(String route) {
        api.get("/api/" + route + "?gruop=a").expectProblem(400, "gruop");
    }

    /** Such a refusal is raised on a worker, and races with the event loop that writes it. */
    @Test
    void aRefusalFromAReadAlwaysHasItsContentType() {
        for (int i = 0; i < 100; i++) {
            api.get("/api/tasks/" + id(i)).expectProblem(404);
        }
    }

    @Test
    void anEmptyFilterDoesNotListEverything() {
        api.get("/api/tasks?group=").expectProblem(400, "group");
    }

    @Test
    void aSettingOrFilterInTheWrongPlaceIsNotPassedOver() {
        api.put("/api/queues/" + name + "?paused=true", parse("{}")).expectProblem(400, "paused");
        api.post("/api/queue/cancel", JSON, "{\"group\": \"a\"}").expectProblem(400, "group", "query");
        api.post("/api/queue/retry", JSON, "{\"queue\": \"a\"}").expectProblem(400, "queue", "query");
        api.post("/api/queue/cancel?" + inQueue, JSON, "{}").expect(200);
    }
}
