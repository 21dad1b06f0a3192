package dev.sluice.job.table.numfmt;

import dev.sluice.job.table.numfmt.FormatToken.Kind;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoublePredicate;
import org.jspecify.annotations.Nullable;

/**
 * Shows a value as a spreadsheet's format code says (ECMA-376, part 1, 18.8.31). A code has up to four sections: for
 * positive numbers, negative ones, zero and text, unless conditions in brackets say otherwise.
 */
public final class CellFormat {
    /** What a spreadsheet keeps of a double, so that 0.1 + 0.2 is 0.3. */
    private static final MathContext SHOWN_DIGITS = new MathContext(15);

    private record Section(
            @Nullable DoublePredicate condition, @Nullable DatePattern date, NumberPattern number) {}

    private final List<Section> sections = new ArrayList<>();
    private List<FormatToken> textSection = List.of();

    public CellFormat(String code) {
        List<FormatToken> tokens = FormatToken.allOf(code.isEmpty() ? "General" : code);
        int start = 0;
        for (int end = 0; end <= tokens.size(); end++) {
            if (end == tokens.size() || tokens.get(end).isSign(';')) {
                addSection(tokens.subList(start, end));
                start = end + 1;
            }
        }
        if (sections.isEmpty()) {
            addSection(FormatToken.allOf("General"));
        }
    }

    private void addSection(List<FormatToken> tokens) {
        if (tokens.stream().anyMatch(token -> token.isSign('@'))) {
            textSection = tokens;
            return;
        }
        DoublePredicate condition = tokens.stream()
                .filter(token -> token.kind() == Kind.CONDITION)
                .map(token -> condition(token.text()))
                .findFirst()
                .orElse(null);
        List<FormatToken> shown =
                tokens.stream().filter(token -> token.kind() != Kind.CONDITION).toList();
        sections.add(new Section(condition, DatePattern.of(shown), new NumberPattern(shown)));
    }

    private static DoublePredicate condition(String text) {
        String operator = text.replaceAll("[^<=>]", "");
        double bound = Double.parseDouble(text.substring(operator.length()));
        return value -> operator.contains(value < bound ? "<" : value > bound ? ">" : "=");
    }

    public boolean isDate() {
        return sections.get(0).date() != null;
    }

    /** Only the first {@code @} is filled, so that a code cannot multiply a long text. */
    public String show(String text) {
        if (textSection.size() <= 1) {
            return text;
        }
        var before = new StringBuilder();
        var after = new StringBuilder();
        StringBuilder side = before;
        for (FormatToken token : textSection) {
            if (token.isSign('@')) {
                side = after;
            } else {
                side.append(token.text());
            }
        }
        return before.toString().stripLeading() + text + after.toString().stripTrailing();
    }

    /** Without the spaces that only align a column. A value that is not finite is a {@link NumberFormatException}. */
    public String show(double value, boolean from1904) {
        BigDecimal number = BigDecimal.valueOf(value).round(SHOWN_DIGITS);
        int index = sectionFor(value);
        Section section = sections.get(index);
        if (section.date() != null) {
            String date = section.date().show(value, from1904);
            return date == null ? NumberPattern.general(number) : date.strip();
        }
        String shown = section.number().show(number.abs()).strip();
        boolean signIsInCode = section.condition() == null
                ? index == 1 && sections.get(0).condition() == null
                : !section.condition().test(Double.MIN_VALUE)
                        && !section.condition().test(Double.MAX_VALUE);
        boolean minus = value < 0 && !signIsInCode && shown.chars().anyMatch(digit -> digit >= '1' && digit <= '9');
        return minus ? "-" + shown : shown;
    }

    private int sectionFor(double value) {
        int last = Math.min(sections.size(), 3) - 1;
        for (int index = 0; index < last; index++) {
            DoublePredicate condition = sections.get(index).condition();
            boolean bySign = index == 1 ? value < 0 : value > 0 || (value == 0 && last == 1);
            if (condition == null ? bySign : condition.test(value)) {
                return index;
            }
        }
        return last;
    }
}
