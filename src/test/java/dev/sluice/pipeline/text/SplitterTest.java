package dev.sluice.pipeline.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SplitterTest {
    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.of("word", " ", ". ", "\n", "\r\n", "队列", "。", "😀", "\ud83d", "\0", "é", "X9", "\u200d")
                .list()
                .ofMaxSize(300)
                .map(pieces -> String.join("", pieces));
    }

    @Property(seed = "1", tries = 500)
    void piecesJoinUpFitTheLimitAndKeepPairsWhole(
            @ForAll("texts") String text, @ForAll @IntRange(min = 3, max = 60) int tokens) {
        List<String> pieces = Splitter.split(text, tokens);

        assertThat(String.join("", pieces)).isEqualTo(text);
        assertThat(pieces).allSatisfy(piece -> assertThat(Tokens.in(piece)).isBetween(1, tokens));
        assertThat(pieces.stream().mapToLong(p -> p.codePoints().count()).sum())
                .isEqualTo(text.codePoints().count());
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n\n", "\r\n\r\n"})
    void prefersTheEndOfAParagraph(String blankLine) {
        String paragraph = "One sentence here. ".repeat(5) + blankLine;

        assertThat(Splitter.split(paragraph.repeat(4), Tokens.in(paragraph) * 3 / 2))
                .hasSize(4)
                .containsOnly(paragraph);
    }

    @Test
    void endsChineseAtItsOwnFullStops() {
        assertThat(Splitter.split("队列会保存每个任务，重启之后也不会丢失。".repeat(50), 100))
                .hasSizeGreaterThan(9)
                .allMatch(piece -> piece.endsWith("。"));
    }

    @Test
    void keepsAJoinedEmojiTogether() {
        String family = "👩\u200d👩\u200d👧";

        assertThat(Splitter.split(family.repeat(40), 50))
                .allMatch(piece -> piece.replace(family, "").isEmpty());
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "字", "😀", " ", "\n", "a\n\nb"})
    void readsEachCharacterAFewTimesAtMost(String unit) {
        var text = new Counted(unit.repeat(100_000));

        for (int from = 0; from < text.length(); ) {
            from = Splitter.end(text, from, 500);
        }

        assertThat(text.reads).isBetween((long) text.length(), 12L * text.length());
    }

    private static final class Counted implements CharSequence {
        private final String text;
        long reads;

        Counted(String text) {
            this.text = text;
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public char charAt(int index) {
            reads++;
            return text.charAt(index);
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            reads += end - start;
            return text.substring(start, end);
        }

        @Override
        public String toString() {
            return subSequence(0, length()).toString();
        }
    }
}
