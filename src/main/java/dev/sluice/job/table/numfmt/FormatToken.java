package dev.sluice.job.table.numfmt;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One word of a format code, such as {@code yyyy}, {@code #} or a quoted text. */
record FormatToken(Kind kind, String text) {
    enum Kind {
        LITERAL,
        /** One of {@code 0 # ?}. */
        DIGIT,
        /** One of {@code . , % / @ ;}. */
        SIGN,
        EXPONENT,
        GENERAL,
        DATE,
        /** Such as {@code [h]}, without its brackets. */
        ELAPSED,
        AM_PM,
        /** Such as {@code [>=100]}, without its brackets. */
        CONDITION
    }

    private static final Pattern WORD = Pattern.compile(
            "(?is)\"[^\"]*\"?|\\[[^\\]]*]?|[\\\\_*].|general|am/pm|a/p|上午/下午|e[+-]|y+|m+|d+|h+|s+|e+|g+|b+|a{3,}|.");
    private static final Pattern ELAPSED = Pattern.compile("(?i)h+|m+|s+");
    private static final Pattern CONDITION = Pattern.compile("(<[=>]?|>=?|=) *-?\\d+(\\.\\d+)?");

    static List<FormatToken> allOf(String code) {
        List<FormatToken> tokens = new ArrayList<>();
        for (Matcher word = WORD.matcher(code); word.find(); ) {
            tokens.add(of(word.group()));
        }
        return tokens;
    }

    private static FormatToken of(String word) {
        if (word.equalsIgnoreCase("general")) {
            return new FormatToken(Kind.GENERAL, word);
        } else if (word.matches("(?i)am/pm|a/p|上午/下午")) {
            return new FormatToken(Kind.AM_PM, word);
        } else if (word.matches("[eE][+-]")) {
            return new FormatToken(Kind.EXPONENT, word);
        } else if (word.matches("(?i)[ymdhsegb]+|aaa+")) {
            return new FormatToken(Kind.DATE, word);
        }
        return switch (word.charAt(0)) {
            case '"' -> literal(word.replace("\"", ""));
            case '\\' -> literal(word.substring(1));
            case '_' -> literal(" ");
            case '*' -> literal("");
            case '[' -> bracketed(word.substring(1).replace("]", ""));
            case '0', '#', '?' -> new FormatToken(Kind.DIGIT, word);
            case '.', ',', '%', '/', '@', ';' -> new FormatToken(Kind.SIGN, word);
            default -> literal(word);
        };
    }

    /** Colours and languages leave nothing. A currency is written {@code [$€-407]}. */
    private static FormatToken bracketed(String inside) {
        if (ELAPSED.matcher(inside).matches()) {
            return new FormatToken(Kind.ELAPSED, inside);
        } else if (CONDITION.matcher(inside).matches()) {
            return new FormatToken(Kind.CONDITION, inside);
        }
        return literal(inside.startsWith("$") ? inside.substring(1).replaceFirst("-.*", "") : "");
    }

    static FormatToken literal(String text) {
        return new FormatToken(Kind.LITERAL, text);
    }

    boolean isSign(char sign) {
        return kind == Kind.SIGN && text.charAt(0) == sign;
    }

    boolean isDigit() {
        return kind == Kind.DIGIT;
    }

    boolean isDatePart() {
        return kind == Kind.DATE || kind == Kind.ELAPSED || kind == Kind.AM_PM;
    }
}
