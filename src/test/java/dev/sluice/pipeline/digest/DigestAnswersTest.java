package dev.sluice.pipeline.digest;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.Bodies.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Echo;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a digest makes of providers that refuse, fall short or answer oddly. */
@QuarkusTest
class DigestAnswersTest extends DigestHttpTest {
    private static final Reply NO_SUCH_FORMAT =
            Reply.error(400, "invalid_request_error", "This response_format is not supported.");
    private static final Reply TOO_LONG = Reply.error(400, "context_length_exceeded", "Too long.");

    private List<String> formats() {
        return provider.calls(model).stream().map(DigestHttpTest::formatOf).toList();
    }

    private JsonNode fail(String text) {
        return api.await(api.submit(digest("failing", text).put("maxRetries", 0)), "failed");
    }

    @ParameterizedTest
    @CsvSource({"json_object, json_schema json_object json_object", "none, json_schema json_object none none"})
    void fallsBackToTheFormatThatAModelTakesAndRemembersIt(String accepted, String expected) {
        provider.on(model, call -> formatOf(call).equals(accepted) ? Scribe.reply(call) : NO_SUCH_FORMAT);

        api.complete(digest(1, "One.").put("maxRetries", 0));
        api.complete(digest(2, "Two."));

        assertThat(String.join(" ", formats())).isEqualTo(expected);
    }

    @Test
    void learnsNothingWhenNoFormatHelps() {
        provider.on(model, call -> call.prompt().equals("Bad.") ? NO_SUCH_FORMAT : Scribe.reply(call));

        fail("Bad.");
        api.complete(digest(2, "Good."));

        assertThat(formats()).containsExactly("json_schema", "json_object", "none", "json_schema");
    }

    @Test
    void anotherBadRequestIsSentOnce() {
        provider.answer(model, Reply.error(400, "flagged", "Flagged under rule 429."));

        JsonNode task = api.await(api.submit(digest(1, "Text.")), "failed");

        assertThat(task.path("error").asText()).contains("rule 429");
        assertThat(formats()).containsExactly("json_schema");
    }

    @Test
    void cutsSmallerPartsForAModelWithASmallContext() {
        String text = Scribe.markedText(7);
        provider.on(model, call -> call.prompt().length() > 8000 ? TOO_LONG : Scribe.reply(call));

        JsonNode first = api.complete(digest(1, text));
        int callsSoFar = provider.calls(model).size();
        api.complete(digest(2, text));

        assertThat(first.at("/result/note/summary").asText()).isEqualTo(Scribe.marksIn(text));
        assertThat(provider.prompts(model).stream().skip(callsSoFar)).allMatch(prompt -> prompt.length() <= 8000);
        assertThat(formats()).containsOnly("json_schema");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        429 | Request too large for this model on tokens per min (TPM): Limit 3000.
        400 | <400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 3000]
        400 | Invalid request: Your request exceeded model token limit: 3000
        422 | Sorry, your text is too big for us.
        """)
    void halvesOnEveryFormOfTooLarge(int status, String message) {
        String text = Scribe.markedText(3);
        Reply tooLarge = Reply.error(status, "invalid_request_error", message);
        provider.on(model, call -> call.prompt().length() > 8000 ? tooLarge : Scribe.reply(call));

        JsonNode task = api.complete(digest(1, text).put("maxRetries", 0));

        assertThat(task.at("/result/note/summary").asText()).isEqualTo(Scribe.marksIn(text));
    }

    @Test
    void doesNotHalveOnAnEchoOfItsOwnText() {
        String sentence = "We ran past the context window at noon.";
        provider.answer(model, Reply.error(400, "flagged", "Not allowed: '" + sentence + "'"));

        assertThat(steps(fail(sentence + Scribe.markedText(3)))).containsExactly("summary");
    }

    @Test
    void oneDenseDocumentLeavesTheNextOnesPartsWhole() {
        provider.on(
                model,
                call -> call.prompt().contains("dense") && call.prompt().length() > 4000
                        ? TOO_LONG
                        : Scribe.reply(call));

        api.complete(digest(1, Scribe.markedText(3).replace("more", "dense")));

        assertThat(steps(api.complete(digest(2, Scribe.markedText(7))))).containsExactly("summary", "embed");
    }

    /** The model reads only the end of a prompt that is over its context, and reports {@code kept} tokens. */
    @ParameterizedTest
    @CsvSource({"3000, 3000, other", "4096, 2050, other", "4096, 4096, fp_ollama"})
    void keepsNoNoteOfTextThatTheModelDidNotRead(int context, int kept, String fingerprint) {
        String text = Scribe.markedText(6);
        provider.on(model, call -> {
            String prompt = call.prompt();
            String read = prompt.length() > 4 * context ? prompt.substring(prompt.length() - 4 * kept) : prompt;
            ObjectNode answer = Echo.chat(call, text(Scribe.note(Scribe.marksIn(read))));
            answer.put("system_fingerprint", fingerprint).set("usage", object("prompt_tokens", read.length() / 4));
            return Reply.of(200, answer).withAmpleQuota();
        });

        JsonNode task = api.complete(digest(1, text).put("maxRetries", 0));

        assertThat(task.at("/result/note/summary").asText()).isEqualTo(Scribe.marksIn(text));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"prompt_tokens\": 1}",
                "{\"prompt_tokens\": 600, \"prompt_tokens_details\": {\"cached_tokens\": 4500}}",
                "{\"prompt_tokens\": 600, \"cache_read_input_tokens\": 4500}",
                "{\"prompt_tokens\": 4096}"
            })
    void aCachedOrRoundCountIsNoTruncation(String usage) {
        provider.on(
                model,
                call -> Reply.of(200, Echo.chat(call, text(Scribe.note("All."))).<JsonNode>set("usage", parse(usage))));

        assertThat(steps(api.complete(digest(1, Scribe.markedText(6))))).containsExactly("summary", "embed");
    }

    @Test
    void aRequestHoldsNothingThatWasNotAskedFor() {
        api.complete(digest(1, "Text."));

        JsonNode request = provider.calls(model).get(0).json();
        assertThat(request.fieldNames()).toIterable().containsExactlyInAnyOrder("model", "messages", "response_format");
        assertThat(request.at("/response_format/json_schema/strict").asBoolean())
                .isTrue();
        assertThat(request.at("/response_format/json_schema/schema/properties/codeSnippets/items"))
                .isEqualTo(parse("""
                        {"type": "object", "required": ["language", "code", "description"], "additionalProperties": false,
                         "properties": {"language": {"type": "string"}, "code": {"type": "string"},
                                        "description": {"type": "string"}}}"""));
    }

    @Test
    void aShortTextThatIsTooLongFailsAtOnce() {
        provider.answer(model, TOO_LONG);

        assertThat(steps(fail("Short."))).containsExactly("summary");
    }

    @Test
    void badJsonIsAskedForAgainWhoeverNoticesIt() {
        provider.answer(
                model,
                Reply.error(400, "json_validate_failed", "Generated JSON does not match the schema."),
                sayingJson(object("title", "No summary")),
                sayingJson(Scribe.note("At last.")));

        JsonNode task = api.complete(digest(1, "Text."));

        assertThat(task.at("/result/note/summary").asText()).isEqualTo("At last.");
        assertThat(formats()).containsExactly("json_schema", "json_schema", "json_schema");
    }

    @ParameterizedTest
    @CsvSource({"length, , cut_off", "content_filter, , refused", "stop, I will not., refused"})
    void aCutOffOrRefusedAnswerFailsEvenIfItParses(String finishReason, String refusal, String errorCode) {
        JsonNode message = object("content", text(Scribe.note("Looks whole.")), "refusal", refusal);
        JsonNode choice = object("message", message, "finish_reason", finishReason);
        provider.answer(model, Reply.of(200, object("choices", List.of(choice))));

        JsonNode task = api.await(api.submit(digest(1, "Text.")), "failed");

        assertThat(task.path("errorCode").asText()).isEqualTo(errorCode);
        assertThat(task.path("result").has("note")).isFalse();
        assertThat(steps(task)).containsExactly("summary");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{\"index\": 1, \"embedding\": [0, 2]}, {\"index\": 0, \"embedding\": [1, 0]}]",
                "[{\"embedding\": [1, 0]}, {\"index\": 1, \"embedding\": [0, 2]}]",
                "[{\"index\": 0, \"embedding\": \"AACAPwAAAAA=\"}, {\"index\": 1, \"embedding\": \"AAAAAAAAAEA=\"}]"
            })
    void pairsEmbeddingsWithTheirChunks(String data) {
        embedTwoChunksAs(data);

        JsonNode chunks = api.complete(digest(1, "Text.")).at("/result/chunks");

        assertThat(chunks.findValues("embedding")).hasToString("[[1.0,0.0], [0.0,2.0]]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[{\"embedding\": [1, 0]}]",
                "[{\"embedding\": [1, 0]}, {\"embedding\": [1]}]",
                "[{\"embedding\": []}, {\"embedding\": []}]",
                "[{\"embedding\": [1, 0]}, {\"embedding\": [1, null]}]",
                "[{\"embedding\": [1, 0]}, {\"embedding\": [1, 1e99]}]",
                "[{\"embedding\": [1, 0]}, {\"embedding\": \"not base64!\"}]",
                "[{\"embedding\": [1, 0]}, {\"index\": 0, \"embedding\": [1, 0]}]",
                "[{\"embedding\": [1, 0]}, null]"
            })
    void turnsDownEmbeddingsThatCannotBeRight(String data) {
        embedTwoChunksAs(data);

        assertThat(fail("Text.").path("errorCode").asText()).isEqualTo("invalid_answer");
    }

    private void embedTwoChunksAs(String data) {
        provider.answer(model, sayingJson(Scribe.note("word ".repeat(400))));
        provider.answer(embedder, Reply.of(200, "{\"data\": " + data + "}"));
    }
}
