package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.web.openai.Sdk.CHAT;
import static dev.sluice.web.openai.Sdk.chatLines;
import static dev.sluice.web.openai.Sdk.line;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.openai.models.batches.Batch;
import com.openai.models.batches.BatchError;
import com.openai.models.batches.BatchListParams;
import com.openai.models.files.FileListParams;
import com.openai.models.files.FileObject;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SlowPost;
import io.quarkus.test.junit.QuarkusTest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@QuarkusTest
class BatchTest extends HttpTest {
    private Sdk sdk;

    @BeforeEach
    void connect() {
        sdk = new Sdk(api);
    }

    @AfterEach
    void disconnect() {
        sdk.close();
    }

    @Test
    void sortsAnswersAndErrorsIntoTwoFilesWhateverTheCustomIds() throws IOException {
        String other = model + "-other";
        provider.on(model, call -> switch (call.prompt()) {
            case "bad" -> Reply.error(400, "context_length_exceeded", "Too long.");
            case "page" -> Reply.of(400, "<html>\nNo.</html>");
            default -> Reply.echo().withAmpleQuota();
        });
        List<String> ids = List.of("a/b c", "", "nul\0\n\uD800", "x".repeat(1000));
        List<ObjectNode> lines = new ArrayList<>();
        ids.forEach(id -> lines.add(line(id, CHAT, chatInput(id.isEmpty() ? other : model, "fine"))));
        lines.add(line("bad", CHAT, chatInput(model, "bad")));
        lines.add(line("page", CHAT, chatInput(model, "page")));

        Batch batch = sdk.await(sdk.start(lines), Batch.Status.COMPLETED);

        List<JsonNode> output = sdk.results(batch.outputFileId());
        List<JsonNode> errors = sdk.results(batch.errorFileId());
        assertThat(each(output, "custom_id")).isEqualTo(ids);
        assertThat(output.get(0).at("/response/body/choices/0/message/content").asText())
                .contains("fine");
        assertThat(output.get(0).at("/response/request_id").asText()).startsWith("req_");
        assertThat(errors.get(0).at("/response/status_code").asInt()).isEqualTo(400);
        assertThat(errors.get(0).at("/response/body/error/code").asText()).isEqualTo("context_length_exceeded");
        assertThat(errors.get(1).at("/response/body/error/message").asText()).isNotBlank();
        assertThat(batch.requestCounts().orElseThrow().completed()).isEqualTo(4);
        assertThat(batch.requestCounts().orElseThrow().failed()).isEqualTo(2);
        assertThat(batch.usage().orElseThrow().totalTokens()).isPositive();
        assertThat(api.snapshot("group=" + batch.id()).path("total").asInt()).isEqualTo(6);
        assertThat(api.post("/v1/batches/" + batch.id() + "/cancel")
                        .expect(409)
                        .at("/error/message")
                        .asText())
                .isEqualTo("Cannot cancel a batch with status 'completed'.");
    }

    @Test
    void anAnswerThatFailedItsTaskIsAnErrorAndNoResponse() throws IOException {
        provider.answer(model, Reply.of(200, object("choices", List.of(object("finish_reason", "content_filter")))));

        Batch batch = sdk.await(sdk.start(List.of(line("a", CHAT, chatInput(model, "a")))), Batch.Status.COMPLETED);

        JsonNode error = sdk.results(batch.errorFileId()).get(0);
        assertThat(batch.outputFileId()).isEmpty();
        assertThat(error.path("response").isNull()).isTrue();
        assertThat(error.at("/error/code").asText()).isEqualTo("refused");
    }

    @Test
    void runsTheOtherEndpointsAndLetsBatchesShareCustomIds() throws IOException {
        for (String url : List.of("/v1/embeddings", "/v1/responses")) {
            String file = sdk.upload(lines(List.of(line("same", url, object("model", model, "input", "hi")))));
            Batch batch = sdk.await(sdk.create(file, url), Batch.Status.COMPLETED);
            assertThat(each(sdk.results(batch.outputFileId()), "custom_id")).containsExactly("same");
            assertThat(batch.errorFileId()).isEmpty();
        }
        assertThat(provider.calls(model)).extracting(Call::path).containsExactly("/v1/embeddings", "/v1/responses");
    }

    @Test
    void aResponseInTheBackgroundFailsItsBatch() {
        String url = "/v1/responses";
        String file = lines(List.of(line("a", url, object("model", model, "input", "a", "background", true))));

        Batch batch = sdk.await(sdk.create(sdk.upload(file), url), Batch.Status.FAILED);

        assertThat(batch.errors().flatMap(Batch.Errors::data).orElseThrow())
                .extracting(error -> error.param().orElseThrow())
                .containsExactly("body.background");
    }

    @Test
    void aFileWithBadLinesFailsItsBatchAndSendsNothing() {
        ObjectNode good = line("a", CHAT, chatInput(model, "a"));
        String file = lines(List.of(
                        good,
                        good,
                        line("b", "/v1/embeddings", chatInput(model, "b")),
                        line("c", CHAT, chatInput("nobody's", "c")),
                        line("d", CHAT, chatInput(model, "d").put("stream", true)),
                        object("custom_id", "e")))
                + "{\"custom_id\":";

        assertThat(errors(sdk.upload(file)))
                .containsExactly(
                        "2 duplicate_custom_id",
                        "3 invalid_url",
                        "4 model_not_found",
                        "5 streaming_unsupported",
                        "6 missing_required_parameter",
                        "7 invalid_json_line");
        assertThat(errors(sdk.upload("\n"))).containsExactly("0 empty_file");
        assertThat(errors("file-unknown")).containsExactly("0 invalid_request");
        assertThat(provider.calls(model)).isEmpty();
    }

    @Test
    void aCancelKeepsTheAnswerInFlightAndRunsNothingMore() throws IOException {
        var latch = new Latch();
        provider.answer(model, Reply.echo().after(latch));
        String id = sdk.start(chatLines(model, 2500));
        provider.awaitCalls(model, 1);

        assertThat(sdk.client.batches().cancel(id).status()).isEqualTo(Batch.Status.CANCELLING);
        int sent =
                api.awaitCount("group=" + id, "total", 2500).path("processing").asInt();
        latch.release();

        Batch batch = sdk.await(id, Batch.Status.CANCELLED);
        List<JsonNode> output = sdk.results(batch.outputFileId());
        List<JsonNode> errors = sdk.results(batch.errorFileId());
        assertThat(output).hasSize(sent).hasSameSizeAs(provider.calls(model));
        assertThat(errors).allMatch(line -> line.at("/error/code").asText().equals("batch_cancelled"));
        assertThat(each(Stream.concat(output.stream(), errors.stream()).toList(), "custom_id"))
                .hasSize(2500)
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMassCancelReachesABatchThatIsStillValidating(boolean byGroup) throws IOException {
        var latch = new Latch();
        provider.answer(model, Reply.echo().after(latch));
        ObjectNode order = object(
                "input_file_id",
                sdk.upload(lines(chatLines(model, 5000))),
                "endpoint",
                CHAT,
                "completion_window",
                "24h");
        String id = api.post("/v1/batches", order).expect(200).path("id").asText();

        api.post("/api/queue/cancel?" + (byGroup ? "group=" + id : "queue=bulk"))
                .expect(200);
        latch.release();

        // On a busy machine the batch may have started first, with the one request that a new model gets.
        eventually(() -> assertThat(sdk.client.batches().retrieve(id).status())
                .isIn(Batch.Status.CANCELLED, Batch.Status.COMPLETED));
        assertThat(provider.calls(model)).hasSizeLessThanOrEqualTo(1);
        assertThat(sdk.results(sdk.client.batches().retrieve(id).errorFileId()))
                .hasSize(5000 - provider.calls(model).size())
                .allMatch(line -> line.at("/error/code").asText().equals("batch_cancelled"));
    }

    @Test
    void aMassCancelOfOtherTasksSparesABatchThatIsValidating() {
        String id = sdk.start(chatLines(model, 1500));

        api.post("/api/queue/cancel").expect(200);
        api.post("/api/queue/cancel?queue=bulk&" + inGroup).expect(200);

        assertThat(sdk.await(id, Batch.Status.COMPLETED).errorFileId()).isEmpty();
    }

    @Test
    void eachLineOfALongResultFileHasItsOwnLastAnswer() throws IOException {
        var refusedOnce = new AtomicBoolean();
        provider.on(
                model,
                call -> call.prompt().equals("700") && !refusedOnce.getAndSet(true)
                        ? Reply.error(500, "server_error", "Oops.").header("retry-after-ms", 1)
                        : Reply.echo().withAmpleQuota());
        List<ObjectNode> lines = new ArrayList<>(chatLines(model, 1100));
        for (int large = 600; large < 604; large++) {
            lines.set(large, line("" + large, CHAT, chatInput(model, large + " ".repeat(1 << 20))));
        }

        Batch batch = sdk.await(sdk.start(lines), Batch.Status.COMPLETED);

        List<JsonNode> output = sdk.results(batch.outputFileId());
        assertThat(each(output, "custom_id")).isEqualTo(each(lines, "custom_id"));
        assertThat(output)
                .allSatisfy(line -> assertThat(line.at("/response/body/choices/0/message/content")
                                .asText()
                                .strip())
                        .endsWith(line.path("custom_id").asText()));
        assertThat(output.get(700).at("/response/request_id"))
                .isEqualTo(api.requests(batch.id() + ":700").at("/1/providerRequestId"));
    }

    @Test
    void aRequestThatFailsAfterTheCancelIsNotRetried() throws IOException {
        var latch = new Latch();
        provider.answer(model, Reply.error(500, "server_error", "Oops.").after(latch), Reply.echo());
        String id = sdk.start(chatLines(model, 1));
        provider.awaitCalls(model, 1);

        sdk.client.batches().cancel(id);
        latch.release();

        assertThat(sdk.results(sdk.await(id, Batch.Status.CANCELLED).errorFileId()))
                .hasSize(1);
        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void aChosenWindowExpiresWhatIsUnanswered() throws IOException {
        provider.answer(model, Reply.error(429, "rate_limit_exceeded", "Later.").header("retry-after", 50));
        ObjectNode order = object(
                "input_file_id", sdk.upload(lines(chatLines(model, 3))), "endpoint", CHAT, "completion_window", "4s");
        String id = api.post("/v1/batches", order).expect(200).path("id").asText();

        List<JsonNode> errors = sdk.results(sdk.await(id, Batch.Status.EXPIRED).errorFileId());

        assertThat(each(errors, "custom_id")).containsExactly("0", "1", "2");
        assertThat(errors).allMatch(line -> line.at("/error/code").asText().equals("batch_expired"));
    }

    @Test
    void pagesThroughBatchesAndThroughFilesWhileDeletingThem() {
        List<String> files = Stream.of("1", "2", "3").map(sdk::upload).toList();
        List<String> batches =
                files.stream().map(file -> sdk.create(file, CHAT)).toList();
        batches.forEach(id -> sdk.await(id, Batch.Status.FAILED));

        assertThat(sdk.client.batches().list(BatchListParams.builder().limit(2).build()).autoPager().stream()
                        .map(Batch::id))
                .startsWith(batches.get(2), batches.get(1), batches.get(0));
        for (FileObject file : sdk.client
                .files()
                .list(FileListParams.builder().limit(1).build())
                .autoPager()) {
            if (files.contains(file.id())) {
                assertThat(sdk.client.files().delete(file.id()).deleted()).isTrue();
            }
        }
        files.forEach(file -> api.get("/v1/files/" + file + "/content").expect(404));
    }

    @Test
    void keepsAFileByteForByteAndForGoodUnlessItIsToExpire() throws IOException {
        String large = "é\r\n--".repeat(600_000);
        String kept = sdk.upload(large);
        String brief = api.request()
                .multiPart("purpose", "batch")
                .multiPart("expires_after[anchor]", "created_at")
                .multiPart("expires_after[seconds]", "1")
                .multiPart("file", "a.jsonl", "{}".getBytes(UTF_8))
                .post("/v1/files")
                .then()
                .statusCode(200)
                .extract()
                .path("id");

        eventually(() -> api.get("/v1/files/" + brief).expect(404));
        assertThat(sdk.client.files().retrieve(kept).expiresAt()).isEmpty();
        assertThat(sdk.download(kept).equals(large)).isTrue();
    }

    @Test
    void erasingATaskReachesTheFilesAndDeletingTheLastFileReachesTheTasks() throws IOException {
        Batch batch = sdk.await(sdk.start(chatLines(model, 3)), Batch.Status.COMPLETED);

        assertThat(api.delete(Client.taskPath(batch.id() + ":1")).status()).isEqualTo(204);

        assertThat(each(sdk.results(batch.outputFileId()), "custom_id")).containsExactly("0", "2");
        api.get("/v1/files/" + batch.inputFileId()).expect(404);
        assertThat(api.ids("group=" + batch.id())).hasSize(2);

        sdk.client.files().delete(batch.outputFileId().orElseThrow());

        eventually(() -> assertThat(api.ids("group=" + batch.id())).isEmpty());
    }

    @Test
    void anUnfinishedBatchKeepsItsTasks() throws IOException {
        var latch = new Latch();
        provider.answer(model, Reply.echo().after(latch));
        String id = sdk.start(chatLines(model, 2));
        provider.awaitCalls(model, 1);
        api.cancel(id + ":1");

        api.delete(Client.taskPath(id + ":1")).expectProblem(409, "until it ends");
        api.post("/api/tasks", chat("other").put("id", id + ":1")).expectProblem(409, "until it ends");
        latch.release();

        assertThat(each(sdk.results(sdk.await(id, Batch.Status.COMPLETED).errorFileId()), "custom_id"))
                .containsExactly("1");
    }

    @Test
    void refusesBadCallsInOpenAisShape() throws IOException {
        ObjectNode order = object("input_file_id", "f", "endpoint", "/v1/videos", "completion_window", "24h");
        assertThat(api.post("/v1/batches", order).expect(400).at("/error/code").asText())
                .isEqualTo("invalid_value");
        order.put("endpoint", CHAT).put("completion_window", "soon");
        assertThat(api.post("/v1/batches", order).expect(400).at("/error/param").asText())
                .isEqualTo("completion_window");
        api.get("/v1/batches/batch_unknown").expect(404);
        api.post("/v1/files", Client.JSON_LINES, "{}").expect(400);
        try (var post = new SlowPost(api, "/v1/files", "multipart/form-data; boundary=b", 2L << 30)) {
            assertThat(post.answer()).contains(" 413 ", "1 GB");
        }
    }

    private List<String> errors(String file) {
        List<BatchError> errors = sdk.await(sdk.create(file, CHAT), Batch.Status.FAILED)
                .errors()
                .flatMap(Batch.Errors::data)
                .orElseThrow();
        return errors.stream()
                .map(error -> error.line().orElse(0L) + " " + error.code().orElseThrow())
                .toList();
    }
}
