package dev.sluice.provider.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Endpoint;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErrorFormsTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        Anthropic | 400 | {'error':{'type':'invalid_request_error','message':'You have reached your specified API usage limits.'}} | NO_CREDIT
        Anthropic workspace | 400 | {'error':{'message':'You have reached your specified workspace API usage limits.'}} | NO_CREDIT
        Groq | 400 | {'error':{'code':'blocked_api_access'}} | NO_CREDIT
        LiteLLM | 422 | {'error':{'type':'budget_exceeded','param':'None','code':'400'}} | NO_CREDIT
        DashScope | 400 | {'error':{'code':'Arrearage'}} | NO_CREDIT
        Moonshot | 429 | {'error':{'type':'exceeded_current_quota_error'}} | NO_CREDIT
        Zhipu | 429 | {'error':{'code':'1113'}} | NO_CREDIT
        xAI | 429 | {'code':'Some resource has been exhausted','error':'Your team 1f-2e has either used all available credits or reached its limit.'} | NO_CREDIT
        Gemini | 429 | [{'error':{'code':429,'status':'RESOURCE_EXHAUSTED','message':'Your prepayment credits are depleted.'}}] | NO_CREDIT
        OpenAI | 429 | {'error':{'code':'api_key_spend_limit_exceeded'}} | NO_CREDIT
        xAI key | 400 | {'code':'Client specified an invalid argument','error':'Incorrect API key provided: ab***yz.'} | BAD_KEY
        xAI model | 400 | {'code':'Client specified an invalid argument','error':'Model not found: grok-0'} | UNKNOWN_MODEL
        Groq restricted | 400 | {'error':{'code':'organization_restricted'}} | BAD_KEY
        Gemini region | 400 | [{'error':{'code':400,'status':'FAILED_PRECONDITION'}}] | BAD_KEY
        Gemini file | 400 | [{'error':{'code':400,'status':'FAILED_PRECONDITION','message':'The File x1 is not in an ACTIVE state'}}] | REJECTED
        Together | 400 | {'error':{'code':'model_not_available'}} | UNKNOWN_MODEL
        Bedrock | 400 | {'message':'The provided model identifier is invalid.'} | UNKNOWN_MODEL
        DashScope throttle | 429 | {'error':{'code':'insufficient_quota','message':'See https://x.invalid/error-code#token-limit'}} | RATE_LIMITED
        OpenRouter in flight | 402 | {'error':{'code':402,'metadata':{'reason':'in_flight_budget_exhausted'}}} | RATE_LIMITED
        OpenRouter weight | 402 | {'error':{'code':402,'metadata':{'reason':'weight_exceeds_budget'}}} | TOO_LARGE
        flex | 429 | {'error':{'code':'resource_unavailable'}} | NO_FLEX_CAPACITY
        vector store | 404 | {'error':{'param':null,'message':'Vector store with id vs_1 not found.'}} | REJECTED
        a file | 404 | {'error':{'param':'id','message':'Nothing is stored as file-9Ab.'}} | REJECTED
        a wrong address | 404 | File not found | UNKNOWN_MODEL
        a param that is no field | 404 | {'error':{'param':'None','message':'Not here'}} | UNKNOWN_MODEL
        a field | 400 | {'error':{'param':'messages[0].role','message':'No wizards'}} | REJECTED
        a filter | 400 | {'error':{'code':'data_inspection_failed'}} | REJECTED
        new words | 400 | {'error':{'type':'invalid_request_error','message':'This workspace is asleep.'}} | UNEXPLAINED
        new words on the model | 422 | {'error':{'param':'model','message':'Ask your administrator.'}} | UNEXPLAINED
        new words on no field | 400 | {'error':{'param':'quota','message':'Ask your administrator.'}} | UNEXPLAINED
        a new status | 451 | | UNEXPLAINED
        DashScope size | 400 | {'error':{'message':'<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 6000]'}} | TOO_LARGE
        Moonshot size | 400 | {'error':{'message':'Invalid request: Your request exceeded model token limit: 8192'}} | TOO_LARGE
        a wrapped size | 400 | {'error':{'message':'Provider returned error','metadata':{'raw':'It passes the context window'}}} | TOO_LARGE
        size before format | 400 | {'error':{'message':'Too much, with the schema.','code':'context_length_exceeded'}} | TOO_LARGE
        a proxy's size | 413 | <html>Request Entity Too Large</html> | TOO_LARGE
        format as a param | 400 | {'error':{'message':'Not supported with this model.','param':'response_format'}} | UNSUPPORTED_FORMAT
        format in text | 422 | Failed to deserialize the body: type json_schema is unavailable now | UNSUPPORTED_FORMAT
        format in words | 400 | {'error':{'message':'JSON mode is not enabled for this model'}} | UNSUPPORTED_FORMAT
        bad JSON | 400 | {'error':{'code':'json_validate_failed','failed_generation':'context length'}} | BAD_GENERATION
        a crash over a format | 500 | {'error':{'message':'The json_schema compiler crashed.'}} | PROVIDER_ERROR
        that inside a 200 | 200 | {'error':{'message':'The json_schema compiler crashed.'}} | PROVIDER_ERROR
        """)
    void knowsTheForm(String name, int status, String body, Fault fault) {
        assertThat(Replies.chat(status, null, body).fault()).isEqualTo(fault);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        We hit the context window twice. | Flagged: <We hit the context window twice.> | UNEXPLAINED
        Notes\\nprompt is too long again | Flagged: Notes\\\\nprompt is too long ag... | UNEXPLAINED
        Mind the Context Length, please. | Banned phrase: context length | UNEXPLAINED
        Our schema has grown. | Flagged: Our schema has grown. | UNEXPLAINED
        We hit the context window twice. | Your text overflows the context window of this engine. | TOO_LARGE
        It said prompt is too long: 9 | prompt is too long: 9 | TOO_LARGE
        Our schema has grown. | Unknown field: response_format | UNSUPPORTED_FORMAT
        """)
    void wordsThatEchoTheRequestDecideNothing(String prompt, String message, Fault fault) {
        String request = "{'messages':[{'content':'" + prompt + "'}],'response_format':{'type':'json_schema'}}";
        assertThat(Replies.judge(Endpoint.CHAT, request, 400, "{'error':{'message':'" + message + "'}}")
                        .fault())
                .isEqualTo(fault);
    }

    @ParameterizedTest
    @CsvSource({
        "409, true, PROVIDER_ERROR",
        "409, false, UNEXPLAINED",
        "423, true, PROVIDER_ERROR",
        "401, true, BAD_KEY"
    })
    void aProviderMayAskForARetry(int status, boolean shouldRetry, Fault fault) {
        assertThat(Replies.chat(status, "x-should-retry=" + shouldRetry, "{}").fault())
                .isEqualTo(fault);
    }
}
