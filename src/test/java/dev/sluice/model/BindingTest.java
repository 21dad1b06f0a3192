package dev.sluice.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BindingTest {
    private static long keyOf(String fields) {
        byte[] body = ("{'model':'m'," + fields + "}").replace('\'', '"').getBytes(UTF_8);
        return RequestShape.of(body)
                .target(Endpoint.RESPONSES, body.length, "model")
                .boundTo();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'previous_response_id':'made', 'input':[{'encrypted_content':'older'}, {'content':[{'file_id':'f'}]}] | made
            'input':[{'encrypted_content':'older'}, {'type':'reasoning','id':'rs_1','encrypted_content':'made'}] | made
            'input':[{'id':'made','type':'item_reference'}, {'id':'msg_2','type':'message'}] | made
            'input':[{'id':'rs_1','type':'reasoning','summary':[{'type':'summary_text'}]}] | rs_1
            'tools':[{'type':'code_interpreter','container':'made'}] | made
            'tools':[{'type':'code_interpreter','container':{'type':'auto','file_ids':['f']}}] | upload
            'tools':[{'type':'file_search','vector_store_ids':['vs']}] | upload
            'messages':[{'content':[{'type':'document','source':{'type':'file','file_id':'f'}}]}] | upload
            'conversation':{'id':'conv'} | upload
            'prompt':{'id':'pmpt','version':'2'} | upload
            'previous_response_id':null, 'conversation':'' | free
            'prompt':'file_id', 'input':[{'id':'msg_1','type':'message','content':'previous_response_id'}] | free
            'metadata':{'file_id':'mine'} | free
            'tools':[{'parameters':{'properties':{'file_id':{'type':'string'}},'required':['file_id']}}] | free
            'tools':[{'container':{'file_ids':[]}}] | free
            """)
    void findsTheStrongestTie(String fields, String tie) {
        long expected = switch (tie) {
            case "free" -> Binding.NONE;
            case "upload" -> Binding.MADE_ELSEWHERE;
            default -> Binding.keyOf(tie);
        };
        assertThat(keyOf(fields)).isEqualTo(expected);
    }

    @Test
    void aLongTextThatIsReadInSlicesHasTheSameKey() {
        String sealed = "gAAAA/é".repeat(20_000);

        assertThat(keyOf("'input':[{'encrypted_content':'" + sealed.replace("/", "\\/") + "'}]"))
                .isEqualTo(Binding.keyOf(sealed));
    }
}
