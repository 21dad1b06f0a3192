package dev.sluice.pipeline.digest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.sluice.support.ApiError;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DigestInputTest {
    private static DigestInput parse(String json) {
        return DigestInput.parse(json.getBytes(UTF_8), new DigestSettings("chat", "embed", 1000));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            []                                                     | input
            {}                                                     | input.text
            {"text": null}                                         | input.text
            {"text": 7}                                            | input.text
            {"text": "\\ufeff \\n"}                                | input.text
            {"text": "a", "txet": "b"}                             | input.txet
            {"text": "a", "messages": []}                          | input.messages
            {"text": "a", "collection": ""}                        | input.collection
            {"text": "a", "collection": "a\\u0000"}                | input.collection
            {"text": "a", "chatModel": "\\ud83d"}                  | input.chatModel
            {"text": "a", "embeddingModel": 3}                     | input.embeddingModel
            {"messages": "hello"}                                  | input.messages
            {"messages": []}                                       | input.messages
            {"messages": [{"role": "user", "content": " "}]}       | input.messages
            {"messages": ["hello"]}                                | input.messages[0]
            {"messages": [{"content": "a"}]}                       | input.messages[0].role
            {"messages": [{"role": "user", "contnet": "a"}]}       | input.messages[0].content
            {"messages": [{"role": "user", "content": {}}]}        | input.messages[0].content
            {"messages": [{"role": "u", "content": [{"url": 1}]}]} | input.messages[0].content[0]
            """)
    void namesTheFieldAtFault(String input, String field) {
        assertThatExceptionOfType(ApiError.class)
                .isThrownBy(() -> parse(input))
                .satisfies(refusal ->
                        assertThat(refusal.violations().get(0).field()).isEqualTo(field));
    }

    @Test
    void takesTheDefaultModelsUnlessItNamesItsOwn() {
        DigestInput input = parse("{\"text\": \"a\", \"chatModel\": \"mine\", \"embeddingModel\": null}");

        assertThat(input.chatModel()).isEqualTo("mine");
        assertThat(input.embeddingModel()).isEqualTo("embed");
    }

    @Test
    void writesOutAConversationWhateverTheOrderOfItsFields() {
        DigestInput input = parse("""
                {"messages": [
                  {"content": "Why?", "id": {"n": 1}, "role": "user"},
                  {"role": "assistant", "content": null, "tool_calls": [{"name": "look"}]},
                  {"role": "tool", "tool_calls": null,
                   "content": [{"type": "text", "text": "One"}, {"type": "text", "text": "Two"}]}]}""");

        assertThat(input.text())
                .hasToString("user: Why?\n\nassistant: \n[{\"name\":\"look\"}]\n\n\ntool: One\nTwo\n\n");
    }

    @Test
    void readsAConversationLongerThanItKeepsInMemory() {
        var json = new StringJoiner(",", "{\"messages\": [", "]}");
        var expected = new StringBuilder();
        for (int turn = 0; turn < 12; turn++) {
            String content = (turn + " “é” 解析 😀 ").repeat(5000);
            json.add("{\"content\": \"" + content + "\", \"role\": \"speaker" + turn + "\"}");
            expected.append("speaker" + turn + ": " + content + "\n\n");
        }

        CharSequence text = parse(json.toString()).text();

        assertThat(text.toString()).isEqualTo(expected.toString());
        assertThat(text.subSequence(5, 300_000)).isEqualTo(expected.substring(5, 300_000));
    }

    @Test
    void estimatesTheFirstRequestAtOnePartAtMost() {
        int brief = parse("{\"text\": \"" + "word ".repeat(80) + "\"}").firstRequestTokens();
        int lengthy = parse("{\"text\": \"" + "word ".repeat(8000) + "\"}").firstRequestTokens();

        assertThat(brief - Prompts.SUMMARY_TOKENS).isEqualTo(100);
        assertThat(lengthy - Prompts.SUMMARY_TOKENS).isEqualTo(1000);
    }
}
