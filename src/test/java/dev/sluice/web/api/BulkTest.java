package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.SlowPost;
import io.quarkus.test.junit.QuarkusTest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@QuarkusTest
class BulkTest extends HttpTest {
    private static final String BULK = "/api/tasks/bulk";

    /** Too many for one commit. */
    private static final int MANY = 3200;

    @BeforeEach
    void pause() {
        api.setQueue(name, "paused", true);
    }

    @Test
    void aFileAsPeopleSaveItGivesTheSameTasks() {
        List<ObjectNode> tasks = List.of(chat("é"), chat("語"));
        String clean = lines(tasks);
        String array = Json.MAPPER.valueToTree(tasks).toPrettyString();
        assertThat(api.submitAll(tasks).path("accepted").asInt()).isEqualTo(2);

        for (byte[] saved : List.of(
                ("\uFEFF" + clean.replace("\n", "\r\n\r\n").strip()).getBytes(UTF_8),
                ("\uFEFF" + clean).getBytes(UTF_16LE),
                array.getBytes(UTF_8))) {
            assertThat(api.send("POST", BULK, "text/plain", saved).expect(202))
                    .isEqualTo(object("accepted", 0, "duplicates", 2));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "2126-03-04 10:00:00+00:00, 2126-03-04T10:00:00Z",
        "2126-03-04 10:00:00.250999-05:30, 2126-03-04T15:30:00.250Z",
        "2126-03-04T10:00:00+0130, 2126-03-04T08:30:00Z",
        "2126-03-04 10:00:00+02, 2126-03-04T08:00:00Z",
        "2126-03-04t10:00z, 2126-03-04T10:00:00Z"
    })
    void takesTimesAsProgramsWriteThem(String written, String meant) {
        api.submitAll(List.of(chat("a").put("notBefore", written)));

        assertThat(api.task(id("a")).path("notBefore").asText()).isEqualTo(meant);
    }

    @Test
    void takesTheContentTypeThatCurlSends() throws IOException {
        String body = lines(List.of(chat("100% & a=b")));
        try (var post = new SlowPost(api, BULK, "application/x-www-form-urlencoded", body.length())) {
            post.send(body);
            assertThat(post.answer()).contains(" 202 ", "\"accepted\":1");
        }
    }

    @Test
    void reportsEveryBadLineAtOnceAndStoresNothing() {
        String file = String.join(
                "\n",
                "[1]",
                chat("a").toString(),
                "null",
                "{\"type\":\"chat\",\"input\":{",
                chat("other").put("id", id("a")).toString(),
                "{\"input\":" + "[".repeat(300) + "]".repeat(300) + "}",
                "{\"input\":{\"a\":" + "[".repeat(300) + "]".repeat(300) + "}}");

        JsonNode errors = post(file).expectProblem(400, "Line 1").path("errors");

        assertThat(each(errors, "line")).containsExactly("1", "3", "4", "5", "6", "7");
        assertThat(errors.at("/3/detail").asText()).contains("line 2");
        assertThat(errors.at("/5/detail").asText()).contains("200");
        assertThat(api.ids(inGroup)).isEmpty();
    }

    @Test
    void aLargeFileGoesInWholeAndInOrderAndCanBeSentTwice() {
        List<ObjectNode> tasks = new ArrayList<>(chats(MANY));
        tasks.add(chat(0));

        assertThat(api.submitAll(tasks)).isEqualTo(object("accepted", MANY, "duplicates", 1));

        assertThat(api.ids(inGroup + "&limit=1000&bodies=false")).isEqualTo(each(chats(MANY), "id"));
        assertThat(api.task(id(MANY - 1)).path("input"))
                .isEqualTo(chat(MANY - 1).path("input"));
        assertThat(api.submitAll(tasks)).isEqualTo(object("accepted", 0, "duplicates", MANY + 1));
    }

    @Test
    void aConflictAtTheEndOfALargeFileNamesBothLinesAndLeavesNothing() {
        post(lines(chats(MANY)) + chat("other").put("id", id(4))).expectProblem(409, "Line " + (MANY + 1), "line 5");

        assertThat(api.ids(inGroup)).isEmpty();
        api.submit(chat("other").put("id", id(4)));
    }

    @Test
    void aLateLineDoesNotReplaceTheTaskThatAnEarlyLineRepeated() {
        api.cancel(api.submit(chat(0)));

        post(lines(chats(MANY)) + chat("other").put("id", id(0)))
                .expectProblem(409, "Line " + (MANY + 1), "an earlier line");

        assertThat(api.task(id(0)).path("input")).isEqualTo(chat(0).path("input"));
    }

    @Test
    void anUploadReservesItsIdsUntilItIsCutAndReplacesNothingBeforeItEnds() throws IOException {
        api.cancel(api.submit(chat("old").put("id", id(0))));
        String file = lines(chats(MANY));

        try (var post = new SlowPost(api, BULK, Client.JSON_LINES, file.length() + 1)) {
            post.send(file);
            eventually(() ->
                    api.post("/api/tasks", chat("old").put("id", id(0))).expectProblem(409, "still arriving"));
            api.post(Client.taskPath(id(0)) + "/retry").expectProblem(409, "still arriving");
            assertThat(api.post("/api/queue/retry?status=cancelled&" + inGroup).expect(200))
                    .isEqualTo(object("retried", 0));
        }

        assertThat(api.ids(inGroup)).containsExactly(id(0));
        eventually(() -> api.post("/api/tasks", chat("old").put("id", id(0))).expect(200));
        assertThat(post(file).expect(202).path("accepted").asInt()).isEqualTo(MANY);
        assertThat(api.task(id(0)).path("input")).isEqualTo(chat(0).path("input"));
        assertThat(api.snapshot(inGroup).path("total").asInt()).isEqualTo(MANY);
    }

    @Test
    void refusesWhatIsPastALimitAndNamesIt() throws IOException {
        try (var post = new SlowPost(api, BULK, Client.JSON_LINES, (1L << 30) + 1)) {
            assertThat(post.answer()).contains(" 413 ", "1 GB");
        }
        post("\n{\"title\":\"" + "x".repeat(20 << 20)).expectProblem(413, "Line 2", "20 MB");
    }

    private Answer post(String file) {
        return api.post(BULK, Client.JSON_LINES, file);
    }
}
