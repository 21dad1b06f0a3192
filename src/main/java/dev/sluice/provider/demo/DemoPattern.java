package dev.sluice.provider.demo;

import com.google.re2j.Pattern;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;

/** Makes up a text that a regular expression matches. */
final class DemoPattern {
    private static final int MAX_LENGTH = 10_000;
    private static final String CANDIDATES =
            "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-.,:;/@#$%&+*=!?()<>éяλ水門あア한";

    private static final java.util.regex.Pattern TOKEN = java.util.regex.Pattern.compile(
            "(?<atom>\\((?:\\?:|\\?P?<\\w+>)?|\\[\\^?]?(?:\\\\.|[^]])*+]|\\\\[pP]\\{\\w+}|\\\\u\\w{4}|\\\\x\\w\\w|\\\\?.)"
                    + "(?:(?<sign>[?*+])\\??|\\{(?<least>\\d{1,4})(?<comma>,(?<most>\\d{1,4})?)?}\\??)?");

    private final Matcher token;
    private final Random random;
    private final int extra;

    private DemoPattern(String regex, Random random, int extra) {
        this.token = TOKEN.matcher(regex);
        this.random = random;
        this.extra = extra;
    }

    /** An open repeat goes up to {@code extra} times past its least. */
    static String matching(String regex, Random random, int extra) {
        return new DemoPattern(regex, random, extra).group();
    }

    /** Reads up to the closing bracket, and picks one of the alternatives. */
    private String group() {
        List<StringBuilder> choices = new ArrayList<>(List.of(new StringBuilder()));
        boolean more = token.find();
        for (; more && !token.group("atom").equals(")"); more = token.find()) {
            String atom = token.group("atom");
            StringBuilder text = choices.get(choices.size() - 1);
            if (atom.equals("|")) {
                choices.add(new StringBuilder());
            } else if (atom.startsWith("(")) {
                text.append(group());
            } else if (!List.of("^", "$", "\\b", "\\B").contains(atom)) {
                List<String> fitting = fitting(atom);
                for (int times = times(); times > 0 && text.length() < MAX_LENGTH; times--) {
                    text.append(fitting.get(random.nextInt(fitting.size())));
                }
            }
        }
        String chosen = choices.get(random.nextInt(choices.size())).toString();
        return more ? chosen.repeat(Math.min(times(), MAX_LENGTH / Math.max(1, chosen.length()))) : chosen;
    }

    private int times() {
        String sign = token.group("sign");
        if (sign != null) {
            return sign.equals("?") ? random.nextInt(2) : 1 + random.nextInt(extra);
        }
        int least = token.group("least") == null ? 1 : Integer.parseInt(token.group("least"));
        int most = token.group("most") != null
                ? Integer.parseInt(token.group("most"))
                : token.group("comma") == null ? least : least + extra;
        return least + random.nextInt(Math.max(0, Math.min(extra, most - least)) + 1);
    }

    private static List<String> fitting(String atom) {
        String plain = java.util.regex.Pattern.compile("\\\\u(\\p{XDigit}{4})")
                .matcher(atom)
                .replaceAll(hex -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(hex.group(1), 16))));
        Pattern one = Pattern.compile(plain);
        List<String> fitting = (CANDIDATES + plain)
                .codePoints()
                .distinct()
                .mapToObj(Character::toString)
                .filter(one::matches)
                .toList();
        return fitting.isEmpty() ? List.of(atom.equals("\\t") ? "\t" : "\n") : fitting;
    }
}
