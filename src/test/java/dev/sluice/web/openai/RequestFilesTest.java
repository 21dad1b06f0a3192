package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.web.openai.Sdk.CHAT;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.openai.models.batches.Batch;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A bulk request and a batch take the same files of requests. */
@QuarkusTest
class RequestFilesTest extends HttpTest {
    private static final JsonNode METADATA = parse("{\"row\":7,\"tags\":[\"}\\\"\",null]}");

    private Sdk sdk;

    @BeforeEach
    void connect() {
        sdk = new Sdk(api);
    }

    @AfterEach
    void disconnect() {
        sdk.close();
    }

    /** As OpenAI, Azure, Together and Mistral have it, and bare. */
    private String everyForm() {
        return lines(List.of(
                        Sdk.line(id(0), CHAT, chatInput(model, "0")),
                        Sdk.line(id(1), "/chat/completions", chatInput(model, "1")),
                        object("custom_id", id(2), "body", chatInput(model, "2")),
                        object("custom_id", id(3), "body", chatInput(model, "3").without("model"))))
                + object("metadata", METADATA).setAll(chatInput(model, "4")).toPrettyString();
    }

    private void assertOnlyTheRequestsWereSent() {
        assertThat(provider.calls(model).stream().map(Call::json))
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, 5)
                        .mapToObj(n -> chatInput(model, "" + n))
                        .toList());
    }

    @Test
    void aBulkRequestTakesEveryForm() {
        assertThat(bulk("&model=" + model, everyForm()).expect(202)).isEqualTo(object("accepted", 5, "duplicates", 0));

        api.awaitCount(inGroup, "completed", 5);
        List<JsonNode> tasks = api.list(inGroup);
        assertThat(each(tasks, "id")).startsWith(id(0), id(1), id(2), id(3));
        assertThat(tasks.get(0).has("metadata")).isFalse();
        assertThat(tasks.get(4).path("metadata")).isEqualTo(METADATA);
        assertOnlyTheRequestsWereSent();
    }

    @Test
    void aBatchTakesEveryForm() throws IOException {
        String id = create(order(sdk.upload(everyForm())).put("model", model).put("endpoint", "/chat/completions"));

        Batch batch = sdk.await(id, Batch.Status.COMPLETED);

        List<JsonNode> output = sdk.results(batch.outputFileId());
        assertThat(each(output, "custom_id")).containsExactly(id(0), id(1), id(2), id(3), "line-5");
        assertThat(output.get(4).path("metadata")).isEqualTo(METADATA);
        assertThat(api.get("/v1/batches/" + id).expect(200).path("model").asText())
                .isEqualTo(model);
        assertOnlyTheRequestsWereSent();
    }

    @Test
    void aBatchsErrorFileHasTheMetadataToo() throws IOException {
        provider.answer(model, Reply.error(400, "context_length_exceeded", "Too long."));
        String file =
                lines(List.of(chatInput(model, "a").put("metadata", "mine").put("custom_id", 12)));

        JsonNode line = sdk.results(sdk.await(create(order(sdk.upload(file))), Batch.Status.COMPLETED)
                        .errorFileId())
                .get(0);

        assertThat(line.path("metadata").textValue()).isEqualTo("mine");
        assertThat(line.path("custom_id").textValue()).isEqualTo("12");
    }

    @Test
    void metadataInABodyIsTheProvidersAndALinesOwnModelStands() {
        ObjectNode body = chatInput(model, "a").set("metadata", object("for", "provider"));

        bulk("&model=unused", lines(List.of(object("custom_id", id(0), "body", body, "metadata", METADATA))))
                .expect(202);

        assertThat(api.await(id(0), "completed").path("metadata")).isEqualTo(METADATA);
        assertThat(provider.calls(model).get(0).json()).isEqualTo(body);
    }

    @Test
    void aTaskHasMetadataUntilItIsErased() {
        ObjectNode task = chat("a").set("metadata", METADATA);
        assertThat(api.post("/api/tasks", task).expect(202).path("metadata")).isEqualTo(METADATA);
        assertThat(api.await(id("a"), "completed").path("metadata")).isEqualTo(METADATA);
        assertThat(api.list(inGroup + "&bodies=false").get(0).has("metadata")).isFalse();

        assertThat(api.delete(Client.taskPath(id("a"))).status()).isEqualTo(204);

        assertThat(api.complete(chat("a")).has("metadata")).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"input":["a","b"]}                           |                 | embeddings
            {"input":"a","dimensions":8}                  |                 | embeddings
            {"input":"a","model":"MODEL-Embed"}           |                 | embeddings
            {"input":[{"role":"user","content":"a"}]}     |                 | responses
            {"input":"a","instructions":"Be brief."}      |                 | responses
            {"input":"a"}                                 | &type=responses | responses
            {"url":"/v1/embeddings","body":{"input":"a"}} | &type=responses | embeddings
            {"type":"embeddings","input":{"input":"a"}}   |                 | embeddings
            """)
    void theTypeFollowsFromTheRequest(String line, String query, String type) {
        api.setQueue(name, "paused", true);

        bulk("&model=" + model + (query == null ? "" : query), line.replace("MODEL", model))
                .expect(202);

        assertThat(each(api.list(inGroup), "type")).containsExactly(type);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"model":"MODEL","input":"a"}                         | ?type=
            {"custom_id":"a","body":{"messages":[]}}              | ?model=
            {"custom_id":"a","body":{"messages":[]},"top_p":1}    | top_p
            {"custom_id":"..","model":"MODEL","messages":[]}      | custom_id
            {"url":"/v1/images/generations","body":{"model":"m"}} | url
            {"method":"GET","body":{"messages":[]}}               | method
            {"model":"MODEL","messages":[],"stream":true}         | stream
            {"type":"chat","inptu":{}}                            | inptu
            """)
    void aLineThatIsUnclearOrWrongIsNamed(String line, String mention) {
        bulk("", line.replace("MODEL", model)).expectProblem(400, "Line 1", mention);
    }

    @Test
    void aBatchRefusesALineWithoutAUrlThatIsForAnotherEndpoint() {
        byte[] file = lines(List.of(object("model", model, "input", "a"))).getBytes(UTF_8);

        assertThat(batchErrors(file).at("/0/message").asText()).contains("messages", CHAT);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            id,text~1,"late, again"                                                | CSV
            Tickets~~id;text~1;late                                                | CSV
            Dear all, the parcel is late.~Yours~Sam                                | plain text
            %PDF-1.7                                                               | PDF
            {"ticket":1,"text":"late"}                                             | no request
            {"custom_id":"a","response":{"status_code":200},"error":null}          | already run
            {"custom_id":"a","result":{"type":"succeeded"}}                        | already run
            [{"input":["a"],"model":"MODEL"},{"data":[],"usage":{}}]               | already run
            {"id":"a","type":"chat","addedAt":"2027-01-01T00:00:00Z","input":{}}   | export
            {"messages":[{"role":"user"},{"content":"Yes.","role":"assistant"}]}   | fine-tuning
            {"prompt":"Up?","completion":"Down."}                                  | fine-tuning
            {"custom_id":"a","params":{"model":"m","messages":[]}}                 | Anthropic
            {"key":"a","request":{"contents":[]}}                                  | Gemini
            {"recordId":"a","modelInput":{}}                                       | Bedrock
            {"model":"MODEL","prompt":"Once"}                                      | prompt
            """)
    void anotherTextFileGetsOneSentence(String content, String kind) {
        String file = content.replace('~', '\n').replace("MODEL", model) + "\n";

        assertOneSentence(file.repeat(3).getBytes(UTF_8), kind);
    }

    @Test
    void aBinaryFileGetsOneSentence() throws IOException {
        var gzip = new ByteArrayOutputStream();
        try (var packed = new GZIPOutputStream(gzip)) {
            packed.write(everyForm().getBytes(UTF_8));
        }

        assertOneSentence(gzip.toByteArray(), "gzip");
        assertOneSentence(zipOf("requests.jsonl"), "zip");
        assertOneSentence(zipOf("[Content_Types].xml"), "spreadsheet");
        assertOneSentence("id\ttext\r\n1\tlate\r\n".getBytes(UTF_16), "TSV");
    }

    @Test
    void aBatchSendsSluicesOwnTasksToTheBulkRoute() {
        JsonNode errors = batchErrors(lines(chats(3)).getBytes(UTF_8));

        assertThat(each(errors, "message")).singleElement().asString().contains("/api/tasks/bulk");
    }

    @Test
    void aBatchsErrorsAndMetadataGoWithItsLastFile() {
        String badFile = sdk.upload(lines(List.of(chatInput("private words", "a"))));
        String failed = create(order(badFile).set("metadata", object("client", "private")));
        String completed =
                create(order(sdk.upload(lines(Sdk.chatLines(model, 1)))).set("metadata", object("client", "private")));
        sdk.await(failed, Batch.Status.FAILED);
        Batch batch = sdk.await(completed, Batch.Status.COMPLETED);
        assertThat(shown(failed)).contains("private words");

        sdk.client.files().delete(badFile);
        sdk.client.files().delete(batch.outputFileId().orElseThrow());

        assertThat(shown(failed)).doesNotContain("private");
        assertThat(sdk.client.batches().retrieve(failed).status()).isEqualTo(Batch.Status.FAILED);
        assertThat(shown(completed)).contains("private");

        // The input file goes with a task.
        api.delete(Client.taskPath(completed + ":0"));

        assertThat(shown(completed)).doesNotContain("private");
        assertThat(sdk.client.batches().retrieve(completed).status()).isEqualTo(Batch.Status.COMPLETED);
    }

    private String shown(String batch) {
        return api.get("/v1/batches/" + batch).expect(200).toString();
    }

    private void assertOneSentence(byte[] file, String kind) {
        String sentence = bulk("&model=" + model, file)
                .expectProblem(400, kind)
                .path("detail")
                .asText();

        assertThat(sentence).startsWith("This is ").endsWith(".").doesNotContain(". ");
        JsonNode errors = batchErrors(file);
        assertThat(each(errors, "message")).containsExactly(sentence);
        assertThat(each(errors, "code")).containsExactly("unsupported_file");
        assertThat(provider.calls(model)).isEmpty();
    }

    private static byte[] zipOf(String entry) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var zip = new ZipOutputStream(bytes)) {
            zip.putNextEntry(new ZipEntry(entry));
        }
        return bytes.toByteArray();
    }

    private JsonNode batchErrors(byte[] file) {
        String id = create(order(sdk.upload(file)));
        sdk.await(id, Batch.Status.FAILED);
        return api.get("/v1/batches/" + id).expect(200).at("/errors/data");
    }

    private static ObjectNode order(String file) {
        return object("input_file_id", file, "endpoint", CHAT, "completion_window", "24h");
    }

    private String create(ObjectNode order) {
        return api.post("/v1/batches", order).expect(200).path("id").asText();
    }

    private Answer bulk(String query, String file) {
        return bulk(query, file.getBytes(UTF_8));
    }

    private Answer bulk(String query, byte[] file) {
        return api.send("POST", "/api/tasks/bulk?" + inQueue + "&" + inGroup + query, Client.JSON_LINES, file);
    }
}
