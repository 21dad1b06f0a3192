package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A relayed stream is counted whether or not its caller asks for the usage. */
@QuarkusTest
class StreamUsageTest extends HttpTest {
    private static final String CHAT = "/v1/chat/completions";
    private static final String TEXT = "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"Hi\"}}]}\r\n\r\n";
    private static final String USAGE =
            "data: {\"choices\":%s,\"usage\":{\"prompt_tokens\":7,\"completion_tokens\":3}}";
    private static final String DONE = "data: [DONE]\r\n\r\n";

    private ObjectNode request() {
        return chatInput(model, "one two").put("stream", true);
    }

    private static boolean asksForUsage(Call call) {
        return call.json().at("/stream_options/include_usage").asBoolean();
    }

    private void awaitOutputTokens(int tokens) {
        eventually(() ->
                assertThat(api.usageOf(model).path("outputTokens").asInt()).isEqualTo(tokens));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            null | false
            {"include_usage":false,"include_obfuscation":false} | false
            {"include_usage":true} | true
            """)
    void onlyACallerWhoAskedSeesTheUsage(String options, boolean shown) {
        JsonNode request = request().set("stream_options", Bodies.parse(options));

        String stream = api.post(CHAT, request).text();

        assertThat(stream).contains("two").endsWith("[DONE]\n\n");
        assertThat(stream.contains("usage")).isEqualTo(shown);
        ObjectNode expected = request.deepCopy();
        expected.withObject("stream_options").put("include_usage", true);
        assertThat(provider.calls(model)).extracting(Call::json).containsExactly(expected);
        awaitOutputTokens(Echo.OUTPUT_TOKENS);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            [] | false
            null | false
            [{"index":0,"delta":{"content":"","tool_calls":[]},"finish_reason":null}] | false
            [{"index":0,"delta":{},"finish_reason":"stop"}] | true
            [{"index":0,"delta":{"content":"0"}}] | true
            """)
    void aChunkIsLeftOutOnlyIfItHasNothingButTheUsage(String choices, boolean kept) {
        String usage = USAGE.formatted(choices);
        provider.answer(model, Reply.chunks(call -> Stream.of(TEXT, usage + "\r", "\n", "\r\n" + DONE)));

        assertThat(api.post(CHAT, request()).text()).isEqualTo(TEXT + (kept ? usage + "\r\n\r\n" : "") + DONE);
        awaitOutputTokens(3);
    }

    @ParameterizedTest
    @CsvSource({"400, Unrecognized argument: stream_options", "422, Dieses Feld gibt es nicht", "500, No stream_options"
    })
    void aProviderThatRefusesTheQuestionIsAskedOnce(int status, String words) {
        provider.on(model, call -> call.json().has("stream_options") ? refusal(status, words) : Reply.echo());

        assertThat(api.post(CHAT, request()).text()).endsWith("[DONE]\n\n");
        assertThat(api.post(CHAT, request()).text()).endsWith("[DONE]\n\n");

        assertThat(provider.calls(model))
                .extracting(StreamUsageTest::asksForUsage)
                .containsExactly(true, false, false);
        assertThat(provider.calls(model).get(1).text()).isEqualTo(Bodies.text(request()));
    }

    @Test
    void aRequestThatIsWrongInItselfDoesNotEndTheAsking() {
        Reply wrong = refusal(400, "Too warm.");
        provider.answer(model, wrong, wrong, Reply.echo(), wrong);

        api.post(CHAT, request()).expect(400);
        assertThat(api.post(CHAT, request()).text()).endsWith("[DONE]\n\n");
        api.post(CHAT, request()).expect(400);

        assertThat(provider.calls(model))
                .extracting(StreamUsageTest::asksForUsage)
                .containsExactly(true, false, true, true);
    }

    private static Reply refusal(int status, String words) {
        return Reply.error(status, "bad", words).header("content-type", Client.JSON);
    }
}
