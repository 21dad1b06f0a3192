package dev.sluice.pipeline.digest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.sluice.pipeline.structured.AnswerText;
import dev.sluice.request.ProviderFailure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AnswerTextTest {
    private static final String SUMMARY = "Strip <think> and </think> tags, ``` fences and {\"braces\"}.";

    private static Note read(String answer) {
        String note = "{\"title\": \"Final\", \"summary\": \"" + SUMMARY.replace("\"", "\\\"") + "\"}";
        String draft = "{\"title\": \"Draft\", \"summary\": \"Draft\"}";
        return AnswerText.read(answer.replace("NOTE", note).replace("DRAFT", draft), Note.SHAPE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "NOTE",
                "```json\nNOTE\n```",
                "Here is the note {as asked}:\nNOTE\nIt has {\"two\": \"fields\"}. Enjoy!",
                "An unfinished {\"thought NOTE",
                "<think>Perhaps DRAFT or {\"so</think>\n```\nNOTE\n```",
                "Perhaps DRAFT</think>NOTE",
                "DRAFT No, better: NOTE",
                "[NOTE]"
            })
    void findsTheNote(String answer) {
        assertThat(read(answer)).extracting(Note::title, Note::summary).containsExactly("Final", SUMMARY);
    }

    @Test
    void acceptsRawLineBreaksInAString() {
        assertThat(read("{\"title\": \"a\", \"summary\": \"b\nc\"}").summary()).isEqualTo("b\nc");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "I cannot help with that.",
                "<think>Perhaps DRAFT",
                "<think>Perhaps DRAFT</think>Sorry.",
                "Perhaps DRAFT</think>{\"title\": \"Only\"}",
                "{\"title\": \"a\", \"summary\": \"cut off",
                "{\"title\": \" \", \"summary\": \"b\"}",
                "{\"title\": 1, \"summary\": \"b\"}",
                "{\"title\": \"a\", \"summary\": \"b\", \"tags\": \"c\"}",
                "{\"title\": \"a\", \"summary\": \"b\", \"keyConclusions\": [{}]}",
                "{\"title\": \"a\", \"summary\": \"b\", \"codeSnippets\": [{\"language\": \"sh\"}]}"
            })
    void asksAgainWhenNoObjectFits(String answer) {
        assertThatExceptionOfType(ProviderFailure.class)
                .isThrownBy(() -> read(answer))
                .matches(ProviderFailure::retryable);
    }

    @Test
    void givesUpOnEndlessOpenings() {
        assertThatExceptionOfType(ProviderFailure.class).isThrownBy(() -> read("{\"a\":".repeat(200_000)));
    }
}
