package dev.sluice.support.schema;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import com.networknt.schema.regex.RegularExpression;
import java.util.ArrayDeque;
import java.util.regex.Matcher;

/** A schema's {@code pattern}, matched by RE2 in time that grows only with its size and the text's length. */
final class LinearRegex implements RegularExpression {
    private static final int MAX_LENGTH = 1000;
    private static final int MAX_SIZE = 3000;

    private static final java.util.regex.Pattern ESCAPE =
            java.util.regex.Pattern.compile("\\\\(?:u(\\p{XDigit}{4})|u\\{(\\p{XDigit}+)}|.)");
    private static final java.util.regex.Pattern TOKEN = java.util.regex.Pattern.compile(
            "(?<foreign>\\\\Q|\\(\\?(?!:|P?<\\w))|\\{(?:\\d+,)?(?<times>\\d{1,9}),?}|\\\\[xpP]\\{\\w*}|\\\\."
                    + "|\\[\\^?]?(?:\\[:\\^?\\w+:]|\\\\.|[^]])*+]|.",
            java.util.regex.Pattern.DOTALL);

    private final Pattern pattern;
    private final int size;

    /** Throws an {@link IllegalArgumentException} whose message can follow the pattern's name. */
    LinearRegex(String source) {
        if (source.length() > MAX_LENGTH) {
            throw new IllegalArgumentException("is longer than " + MAX_LENGTH + " characters");
        }
        String re2 = ESCAPE.matcher(source).replaceAll(escape -> {
            String hex = escape.group(1) != null ? escape.group(1) : escape.group(2);
            return Matcher.quoteReplacement(hex == null ? escape.group() : "\\x{" + hex + "}");
        });
        size = sizeOf(re2);
        try {
            pattern = Pattern.compile(re2);
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(
                    "is not a regular expression that Sluice takes: " + e.getDescription(), e);
        }
    }

    /** About how many instructions it compiles to. RE2 writes counted repeats out, so nested ones multiply. */
    private static int sizeOf(String source) {
        var outer = new ArrayDeque<Long>();
        long total = 0;
        long last = 0;
        for (Matcher token = TOKEN.matcher(source); token.find(); ) {
            if (token.group("foreign") != null) {
                throw new IllegalArgumentException("cannot use look-ahead, look-behind, flags or \\Q");
            } else if (token.group("times") != null) {
                long more = last * Math.max(0, Long.parseLong(token.group("times")) - 1);
                total += more;
                last += more;
            } else if (token.group().equals("(")) {
                outer.push(total++);
            } else if (token.group().equals(")") && !outer.isEmpty()) {
                last = total - outer.pop();
            } else {
                total++;
                last = "?*+".contains(token.group()) ? last + 1 : 1;
            }
            if (total > MAX_SIZE) {
                throw new IllegalArgumentException("repeats too much; minLength and maxLength can limit a length");
            }
        }
        return (int) total;
    }

    int size() {
        return size;
    }

    @Override
    public boolean matches(String text) {
        Effort.spendOnRegex((long) size * text.length());
        return pattern.matcher(text).find();
    }
}
