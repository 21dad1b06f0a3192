package dev.sluice.provider.wire;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Endpoint;
import dev.sluice.model.Usage;
import dev.sluice.quota.facts.Observation.Kind;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplyReaderTest {
    private static final String ANSWER = "{'choices':[{'message':{'content':'hi'},'finish_reason':'stop'}]}";

    private static Verdict read(Endpoint endpoint, byte[] body) {
        return WireFormat.OPENAI.judge(
                endpoint, Replies.json(Replies.REQUEST), 200, Replies.headers(null), body, Replies.NOW);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        CHAT | {'choices':[{'message':{'content':'error 429'},'finish_reason':'length'}],'usage':{'prompt_tokens':7,'completion_tokens':3,'prompt_tokens_details':{'input_tokens':99}}} | 7 | 3
        CHAT | {'error':null,'usage':{'prompt_tokens':7,'completion_tokens':3,'total_tokens':50},'choices':[{'message':{'content':'Yes.','refusal':null,'error':'x'}}]} | 7 | 43
        CHAT | {'error':{},'choices':[{'error':'','message':{}}],'usage':{'prompt_tokens':'7','completion_tokens':-3}} | |
        CHAT | {'choices':[{'message':{}}],'usage':null} | |
        EMBEDDINGS | {'data':[{'embedding':[0.1,-2e-3]},{'index':1,'embedding':'AAAA'}],'usage':{'prompt_tokens':5,'total_tokens':5}} | 5 | 0
        EMBEDDINGS | {'data':[{'embedding':[1]}],'usage':{'total_tokens':8}} | 8 | 0
        RESPONSES | {'object':'response','status':'incomplete','error':null,'output':[{'type':'error'}],'usage':{'input_tokens':4,'output_tokens':2}} | 4 | 2
        MODELS | {'object':'list','data':[]} | |
        MODELS | [{'id':'a'}] | |
        """)
    void readsAnswersAndTheirUsage(Endpoint endpoint, String body, Long input, Long output) {
        Verdict verdict = read(endpoint, Replies.json("\n \r\n" + body + "\n\n"));
        assertThat(verdict.errorCode()).isNull();
        assertThat(verdict.observation().kind()).isEqualTo(Kind.ANSWERED);
        Usage usage = verdict.observation().usage();
        assertThat(usage == null ? null : usage.inputTokens()).isEqualTo(input);
        assertThat(usage == null ? null : usage.outputTokens()).isEqualTo(output);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        CHAT |
        CHAT | `    `
        CHAT | <html>Welcome</html>
        CHAT | null
        CHAT | {}
        CHAT | {'choices':[]}
        CHAT | {'choices':[null,7]}
        CHAT | {'choices':{'message':{}}}
        CHAT | [{'choices':[{'message':{}}]}]
        CHAT | {'choices':[{'message':{}}]}{}
        CHAT | {'choices':[{'message':{}}]} x
        CHAT | data: {'choices':[{'message':{}}]}
        EMBEDDINGS | {'choices':[{'message':{}}]}
        EMBEDDINGS | {'data':[]}
        EMBEDDINGS | {'data':[{'embedding':[1]},{'embedding':null}]}
        RESPONSES | {'id':'r'}
        """)
    void aSuccessStatusIsNotEnough(Endpoint endpoint, String body) {
        Verdict verdict = read(endpoint, Replies.json(body));
        assertThat(verdict.errorCode()).isEqualTo("invalid_answer");
        assertThat(verdict.observation().kind()).isEqualTo(Kind.UNAVAILABLE);
    }

    @Test
    void noPartOfAnAnswerAndNoOtherEncodingPassesForOne() {
        byte[] whole = Replies.json(ANSWER);
        for (int length = 0; length < whole.length; length++) {
            assertThat(read(Endpoint.CHAT, Arrays.copyOf(whole, length)).errorCode())
                    .isEqualTo("invalid_answer");
        }
        assertThat(read(Endpoint.CHAT, ANSWER.replace('\'', '"').getBytes(UTF_16LE))
                        .errorCode())
                .isEqualTo("invalid_answer");
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        OpenAI rate | 429 | {'error':{'message':'Rate limit reached','type':'tokens','code':'rate_limit_exceeded'}} | rate_limited | RATE_LIMITED
        OpenAI ramp | 429 | {'error':{'type':'rate_limit_error','code':'slow_down'}} | rate_limited | RATE_LIMITED
        OpenAI never fits | 429 | {'error':{'message':'Request too large for gpt-4o','code':'rate_limit_exceeded'}} | too_large | REJECTED
        Groq never fits | 413 | {'error':{'message':'Request too large','code':'rate_limit_exceeded'}} | too_large | REJECTED
        OpenAI no money | 429 | {'error':{'type':'insufficient_quota','code':null}} | no_credit | NO_CREDIT
        OpenAI spend limit | 429 | {'error':{'code':'project_spend_limit_exceeded'}} | no_credit | NO_CREDIT
        OpenAI overload | 503 | {'error':{'code':'server_is_overloaded'}} | provider_error | UNAVAILABLE
        OpenAI key | 401 | {'error':{'type':'invalid_request_error','code':'invalid_api_key'}} | bad_key | BAD_KEY
        OpenAI region | 403 | {'error':{'code':'unsupported_country_region_territory'}} | forbidden | FORBIDDEN
        OpenAI model | 404 | {'error':{'param':null,'code':'model_not_found'}} | unknown_model | UNKNOWN_MODEL
        OpenAI model not granted | 403 | {'error':{'code':'model_not_found'}} | unknown_model | UNKNOWN_MODEL
        OpenAI other thing not found | 404 | {'error':{'param':'previous_response_id'}} | rejected | REJECTED
        OpenAI context | 400 | {'error':{'code':'context_length_exceeded'}} | too_large | REJECTED
        Azure filter | 400 | {'error':{'type':null,'code':'content_filter'}} | rejected | REJECTED
        Azure rate | 429 | {'error':{'code':'429','message':'Requests have exceeded'}} | rate_limited | RATE_LIMITED
        Azure deployment | 404 | {'error':{'code':'DeploymentNotFound'}} | unknown_model | UNKNOWN_MODEL
        Gemini rate | 429 | [{'error':{'code':429,'message':'You exceeded your current quota','status':'RESOURCE_EXHAUSTED'}}] | rate_limited | RATE_LIMITED
        Gemini key | 400 | [{'error':{'code':400,'details':[{'reason':'API_KEY_INVALID'}]}}] | bad_key | BAD_KEY
        Anthropic rate | 429 | {'error':{'code':'rate_limit_error','type':'invalid_request_error'}} | rate_limited | RATE_LIMITED
        Anthropic spend cap | 429 | {'error':{'details':{'error_code':'enforced_spend_limit_reached'}}} | no_credit | NO_CREDIT
        Anthropic credit | 400 | {'error':{'message':'Your credit balance is too low to access the API.'}} | no_credit | NO_CREDIT
        Anthropic overload | 529 | {'type':'error','error':{'type':'overloaded_error'}} | provider_error | UNAVAILABLE
        DeepSeek balance | 402 | {'error':{'type':'unknown_error','code':'invalid_request_error'}} | no_credit | NO_CREDIT
        OpenRouter model | 400 | {'error':{'code':400,'message':'gtp-4 is not a valid model ID'}} | unknown_model | UNKNOWN_MODEL
        OpenRouter moderation | 403 | {'error':{'code':403,'metadata':{'reasons':['x']}}} | forbidden | REJECTED
        Mistral model | 400 | {'object':'error','message':'Invalid model: x','type':'invalid_model','code':'1500'} | unknown_model | UNKNOWN_MODEL
        Mistral field | 422 | {'object':'error','message':{'detail':[{'type':'extra_forbidden'}]}} | rejected | REJECTED
        Cerebras rate | 429 | {'message':'Tokens per day limit exceeded','code':'token_quota_exceeded'} | rate_limited | RATE_LIMITED
        Groq flex tier | 498 | {} | rate_limited | NO_FLEX_CAPACITY
        vLLM context | 400 | {'error':{'message':'This model\\u0027s maximum context length is 4096','code':400}} | too_large | REJECTED
        llama.cpp context | 400 | {'error':{'code':400,'type':'exceed_context_size_error'}} | too_large | REJECTED
        llama.cpp batch size | 500 | {'error':{'code':500,'message':'input (1202 tokens) is too large to process. increase the physical batch size','type':'server_error'}} | too_large | REJECTED
        llama.cpp with no eyes | 500 | {'error':{'code':500,'message':'image input is not supported - hint: if this is unexpected','type':'server_error'}} | rejected | REJECTED
        llama.cpp with full slots | 500 | {'error':{'code':500,'message':'Context size has been exceeded.','type':'server_error'}} | provider_error | UNAVAILABLE
        a number in the text | 400 | {'error':{'message':'Bad value 429: rate limit, insufficient_quota, invalid model'}} | rejected | UNEXPLAINED
        a number in a server error | 500 | {'error':{'message':'upstream said 429'}} | provider_error | UNAVAILABLE
        a time-out | 408 | | provider_error | UNAVAILABLE
        a redirect | 301 | | provider_error | UNAVAILABLE
        a proxy's page | 502 | <html>Bad gateway</html> | provider_error | UNAVAILABLE
        a bare refusal | 429 | | rate_limited | RATE_LIMITED
        429 inside | 200 | {'error':{'code':429,'message':'Slow down'}} | rate_limited | RATE_LIMITED
        429 inside, by name | 200 | {'error':{'code':'rate_limit_exceeded'}} | rate_limited | RATE_LIMITED
        429 inside an array | 200 | [{'error':{'code':429}}] | rate_limited | RATE_LIMITED
        402 inside | 200 | {'error':{'code':402}} | no_credit | NO_CREDIT
        400 inside | 200 | {'error':{'type':'invalid_request_error'}} | rejected | UNEXPLAINED
        a word inside | 200 | {'error':'it broke'} | provider_error | UNAVAILABLE
        unwrapped inside | 200 | {'object':'error','message':'Busy','code':429} | rate_limited | RATE_LIMITED
        inside a choice | 200 | {'choices':[{'message':{'content':'Half'},'error':{'code':502},'finish_reason':'error'}]} | provider_error | UNAVAILABLE
        DeepSeek gave up | 200 | {'choices':[{'message':{},'finish_reason':'insufficient_system_resource'}]} | provider_error | UNAVAILABLE
        """)
    void tellsErrorsApart(String name, int status, String body, String code, Kind kind) {
        Verdict verdict = Replies.chat(status, null, body);
        assertThat(verdict.errorCode()).isEqualTo(code);
        assertThat(verdict.observation().kind()).isEqualTo(kind);
        assertThat(verdict.message()).startsWith("HTTP " + status + ": ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        {'error':{'message':'No such field'}} | No such field
        {'error':'No such field'} | No such field
        {'error':'Bad Request','message':'No such field'} | No such field
        {'detail':'No such field'} | No such field
        {'message':{'a':1}} | {"a":1}
        plain words | plain words
        | no message
        {'error':{'message':'Limit in organization org-AbC123xyz on tokens; org_01hx9y8z7w'}} | Limit in organization [organisation] on tokens; [organisation]
        {'error':{'message':'for your organization (0f8fad5b-d9cb-469f-a165-70867728950e) of'}} | for your organization ([organisation]) of
        """)
    void keepsTheProvidersWordsButNoOrganisation(String body, String message) {
        assertThat(Replies.chat(400, null, body).message()).isEqualTo("HTTP 400: " + message);
    }

    @Test
    void anyTextSurvivesAndALongOneIsCutBetweenCharacters() {
        assertThat(Replies.chat(400, null, "{'error':{'message':'a\\u0000b\\ud83dc😀'}}")
                        .message())
                .isEqualTo("HTTP 400: a\0b\ud83dc😀");
        assertThat(Replies.chat(400, null, "{'error':{'message':'x" + "😀".repeat(50_000) + "'}}")
                        .message())
                .hasSizeBetween(2_000, 2_020)
                .endsWith("😀…");
    }

    @Test
    void aFailureKeepsItsHintItsLimitsAndItsRequestId() {
        Verdict verdict =
                Replies.chat(503, "retry-after=7; X-Request-Id=req_1; ~limit-requests=5; ~remaining-requests=0", "{}");
        assertThat(verdict.observation().retryAfterMs()).isEqualTo(7_000);
        assertThat(verdict.observation().meters()).hasSize(1);
        assertThat(verdict.requestId()).isEqualTo("req_1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        [DONE] | |
        {'choices':[{'delta':{'content':'error'},'finish_reason':null}],'usage':null} | |
        {'choices':[],'usage':{'prompt_tokens':3,'completion_tokens':4}} | 7 |
        {'choices':[],'x_groq':{'usage':{'prompt_tokens':3,'completion_tokens':4}}} | 7 |
        {'type':'response.completed','response':{'error':null,'usage':{'input_tokens':3,'output_tokens':4}}} | 7 |
        {'type':'response.mcp_call.failed','item':{'status':'failed','error':'x'}} | |
        {'type':'response.failed','response':{'status':'failed','error':{'code':'server_error'}}} | | provider_error
        {'type':'error','code':'rate_limit_exceeded','message':'Slow down'} | | rate_limited
        {'x_groq':{'error':'over capacity'}} | | provider_error
        {'error':{'code':429},'usage':{'total_tokens':7}} | 7 | rate_limited
        """)
    void readsAChunkOfAStream(String data, Long tokens, String code) {
        Chunk chunk = WireFormat.OPENAI.eventReader().read(Replies.json(data));
        assertThat(chunk.usage() == null ? null : chunk.usage().total()).isEqualTo(tokens);
        assertThat(chunk.failure() == null ? null : chunk.failure().errorCode()).isEqualTo(code);
    }
}
