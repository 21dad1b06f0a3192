package dev.sluice.provider.wire;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Endpoint;
import dev.sluice.quota.facts.Observation.Kind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which 200s are of use. The last columns are the error code, what the governor is told, and the finish reason. */
class UsableAnswerTest {
    private static void assertVerdict(Verdict verdict, String code, Kind kind, String finishReason) {
        assertThat(verdict.errorCode()).isEqualTo(code);
        assertThat(verdict.observation().kind()).isEqualTo(kind);
        assertThat(verdict.finishReason()).isEqualTo(finishReason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        {'message':{'content':'Half a'},'finish_reason':'abort'} | provider_error | UNAVAILABLE |
        {'finish_reason':'network_error','message':{'content':'Half a'}} | provider_error | UNAVAILABLE |
        {'message':{'content':'Whole.'},'finish_reason':'got_bored'} | | ANSWERED | stop
        {'message':{'content':''},'finish_reason':'got_bored'} | invalid_answer | UNAVAILABLE |
        {'message':{'content':''},'finish_reason':'stop'} | | ANSWERED | stop
        {'finish_reason':'content_filter: PROHIBITED_CONTENT','index':0} | refused | ANSWERED | content_filter
        {'message':{'content':null,'tool_calls':[ ]},'finish_reason':'SAFETY'} | refused | ANSWERED | content_filter
        {'message':{'content':null,'refusal':'No.'},'finish_reason':'stop'} | refused | ANSWERED | content_filter
        {'message':{'content':[{'type':'refusal','refusal':'No.'}]}} | refused | ANSWERED | content_filter
        {'message':{'content':'Some','refusal':null},'finish_reason':'content_filter'} | | ANSWERED | content_filter
        {'message':{'content' : '','reasoning_content':'Hmm'},'finish_reason':'length'} | cut_off | ANSWERED | length
        {'message':{'content':' \\n\\n'},'finish_reason':'length'} | cut_off | ANSWERED | length
        {'message':{'content':'\\u003cthink>Let me'},'finish_reason':'length'} | cut_off | ANSWERED | length
        {'message':{'content':[{'thinking':[{'text':'Hmm'}],'type':'thinking'}]},'finish_reason':'model_length'} | cut_off | ANSWERED | length
        {'finish_reason':'length'} | cut_off | ANSWERED | length
        {'message':{'content':'<think>Hmm</think>So'},'finish_reason':'length'} | | ANSWERED | length
        {'message':{'content':'<p>So'},'finish_reason':'length'} | | ANSWERED | length
        {'message':{'content':'答'},'finish_reason':'length'} | | ANSWERED | length
        {'message':{'content':[{'type':'text','text':'So'}]},'finish_reason':'length'} | | ANSWERED | length
        {'message':{'content':null,'audio':{'data':'AAAA'}},'finish_reason':'length'} | | ANSWERED | length
        {'message':{'content':'','images':[{'type':'image_url'}]},'finish_reason':'length'} | | ANSWERED | length
        {'message':{'tool_calls':[{'id':'c'}]},'finish_reason':'length'} | | ANSWERED | length
        {'message':{'tool_calls':[{'id':'c'}]},'finish_reason':'stop'} | | ANSWERED | tool_calls
        {'message':{'function_call':{'name':'f'}},'finish_reason':'function_call'} | | ANSWERED | tool_calls
        {'message':{'content':''},'finish_reason':'length'},{'message':{'content':'B'},'finish_reason':'stop'} | | ANSWERED | length
        """)
    void judgesChoices(String choices, String code, Kind kind, String finishReason) {
        assertVerdict(Replies.chat(200, null, "{'choices':[" + choices + "]}"), code, kind, finishReason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        {'choices':[],'usage':{'prompt_tokens':9,'completion_tokens':0,'total_tokens':106}} | cut_off | ANSWERED | length
        {'usage':{'prompt_tokens':9,'completion_tokens':100}} | cut_off | ANSWERED | length
        {'choices':[],'usage':{'prompt_tokens':9,'completion_tokens':2}} | invalid_answer | UNAVAILABLE |
        """)
    void withNoChoicesTheUsageTellsWhetherTheCapOf100WasReached(String body, String code, Kind kind, String reason) {
        assertVerdict(Replies.chat(200, null, body), code, kind, reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        'completed' | {'type':'message','content':[{'type':'output_text','text':'Hi'}]} | | ANSWERED | stop
        'completed' | {'type':'reasoning'},{'call_id':'c','type':'function_call'} | | ANSWERED | tool_calls
        'completed' | {'type':'message','content':[{'type':'refusal','refusal':'No.'}]} | refused | ANSWERED | content_filter
        'incomplete','incomplete_details':{'reason':'max_output_tokens'} | {'content':[{'text':'Hmm'}],'type':'reasoning'} | cut_off | ANSWERED | length
        'incomplete','incomplete_details':{'reason':'max_output_tokens'} | {'type':'message','content':[{'type':'output_text','text':'So'}]} | | ANSWERED | length
        'incomplete','incomplete_details':null | {'type':'image_generation_call','result':'AAAA'} | | ANSWERED | length
        'incomplete','incomplete_details':{'reason':'content_filter'} | `` | refused | ANSWERED | content_filter
        'queued' | `` | invalid_answer | ANSWERED |
        'cancelled' | `` | provider_error | UNAVAILABLE |
        """)
    void judgesResponses(String status, String output, String code, Kind kind, String finishReason) {
        String body = "{'status':" + status + ",'output':[" + output + "]}";
        assertVerdict(Replies.judge(Endpoint.RESPONSES, Replies.REQUEST, 200, body), code, kind, finishReason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        ['a','b'] | {'embedding':[1]},{'embedding':[ -2]} |
        [5,6,7] | {'embedding':[1]} |
        [{'text':'a'},{'image':'b'}] | {'embedding':[1]} |
        ['a','b'] | {'embedding':[1]} | invalid_answer
        [[5,6],[7]] | {'embedding':[1]} | invalid_answer
        ['a','b'] | {'embedding':[1]},{'embedding': [ ]} | invalid_answer
        'a' | {'embedding':''} | invalid_answer
        'a' | {'embedding':[null,null]} | invalid_answer
        """)
    void everyInputNeedsItsVector(String input, String data, String code) {
        String request = "{'user':{'input':'x'},'input':" + input + ",'model':'m'}";
        Verdict verdict = Replies.judge(Endpoint.EMBEDDINGS, request, 200, "{'data':[" + data + "]}");
        assertVerdict(verdict, code, code == null ? Kind.ANSWERED : Kind.UNAVAILABLE, null);
    }
}
