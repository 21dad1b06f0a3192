package dev.sluice.provider.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Endpoint;
import dev.sluice.quota.facts.Meter;
import io.vertx.core.MultiMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AnthropicFormatTest {
    private static final String REQUEST = "{'model':'m','max_tokens':64,'messages':[{'role':'user','content':'Hi'}]}";

    private static Verdict judge(int status, String body) {
        return WireFormat.ANTHROPIC.judge(
                Endpoint.MESSAGES, Replies.json(REQUEST), status, Replies.headers(null), Replies.json(body), 0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'type':'text','text':'Yes'} | end_turn | | stop
            {'type':'text','text':'Yes'} | stop_sequence | | stop
            `` | end_turn | | stop
            {'type':'tool_use','name':'f','input':{'error':'x'}} | tool_use | | tool_calls
            {'type':'server_tool_use','name':'web_search'} | pause_turn | | tool_calls
            {'type':'text','text':'Ye'} | max_tokens | | length
            {'type':'text','text':'Ye'} | model_context_window_exceeded | | length
            {'type':'thinking','thinking':'Hm','signature':'s'} | max_tokens | cut_off | length
            {'type':'text','text':'Well'} | refusal | | content_filter
            `` | refusal | refused | content_filter
            """)
    void eachStopReasonHasItsMeaning(String block, String stopReason, String errorCode, String finishReason) {
        Verdict verdict =
                judge(200, "{'type':'message','content':[%s],'stop_reason':'%s'}".formatted(block, stopReason));

        assertThat(verdict.errorCode()).isEqualTo(errorCode);
        assertThat(verdict.finishReason()).isEqualTo(finishReason);
    }

    @Test
    void anAnswerInAnotherProtocolIsNone() {
        assertThat(judge(200, "{'choices':[{'message':{'content':'Yes'}}]}").errorCode())
                .isEqualTo("invalid_answer");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            400 | invalid_request_error | messages.0.content: cannot be left empty | REJECTED
            400 | invalid_request_error | max_tokens: 64 is more than this model allows | REJECTED
            400 | invalid_request_error | notice: this workspace is closed | UNEXPLAINED
            400 | invalid_request_error | prompt is too long: 9 tokens > 8 maximum | TOO_LARGE
            400 | invalid_request_error | You have reached your specified workspace API usage limits. | NO_CREDIT
            401 | authentication_error | invalid x-api-key | BAD_KEY
            402 | billing_error | The card has lapsed | NO_CREDIT
            403 | permission_error | Not for this key | FORBIDDEN
            404 | not_found_error | model: m | UNKNOWN_MODEL
            404 | not_found_error | Nothing is known of file_011CNha8 | REJECTED
            413 | request_too_large | Far too much | TOO_LARGE
            429 | rate_limit_error | Slow down | RATE_LIMITED
            504 | timeout_error | Too slow | PROVIDER_ERROR
            529 | overloaded_error | Overloaded | PROVIDER_ERROR
            """)
    void eachErrorHasItsFault(int status, String type, String message, Fault fault) {
        String body = "{'type':'error','error':{'type':'%s','message':'%s'}}".formatted(type, message);

        assertThat(judge(status, body).fault()).isEqualTo(fault);
    }

    @ParameterizedTest
    @CsvSource({"240000, false", "200000, false", "40000, false", "90000, true"})
    void theLimitOnAllTokensCountsOnlyWhereItIsOneOfItsOwn(int limit, boolean own) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        Map.of("requests", 50, "input-tokens", 200_000, "output-tokens", 40_000, "tokens", limit)
                .forEach((name, most) -> headers.set("anthropic-ratelimit-" + name + "-limit", most.toString())
                        .set("anthropic-ratelimit-" + name + "-remaining", "0"));

        List<String> names = WireFormat.ANTHROPIC.meters(headers, 0).stream()
                .map(Meter::name)
                .toList();

        assertThat(names).contains("requests", "input-tokens", "output-tokens");
        assertThat(names.contains("tokens")).isEqualTo(own);
    }

    @Test
    void anImageIsNotWeighedByItsEncodingThoughATextDocumentIs() {
        String request = "{'model':'m','messages':[{'content':[{'source':{'data':'%s','type':'%s'}}]}]}";
        ToIntFunction<String> tokens = type -> WireFormat.ANTHROPIC
                .estimate(Endpoint.MESSAGES, Replies.json(request.formatted("QUJD".repeat(50_000), type)))
                .demand()
                .promptTokens();

        assertThat(tokens.applyAsInt("base64")).isEqualTo(1000);
        assertThat(tokens.applyAsInt("text")).isBetween(50_000, 50_010);
    }
}
