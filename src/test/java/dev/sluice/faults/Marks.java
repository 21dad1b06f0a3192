package dev.sluice.faults;

import java.util.List;
import java.util.regex.Pattern;

/** What lets a text be traced: a prompt holds the mark of its work, and an answer a number that no other has. */
final class Marks {
    private static final Pattern MARK = Pattern.compile("<(\\w+/[\\w.]+)>");
    private static final Pattern ANSWER = Pattern.compile("answer#(\\d+)|\\[(\\d+)(?:\\.0)?,0\\.5,");

    private Marks() {}

    static String of(String key) {
        return "<" + key + ">";
    }

    static List<String> keysIn(String text) {
        return MARK.matcher(text).results().map(mark -> mark.group(1)).toList();
    }

    static List<String> tenantsIn(String text) {
        return keysIn(text).stream().map(History::tenantOf).distinct().toList();
    }

    static String textAnswer(String number) {
        return "answer#" + number;
    }

    static List<Number> vectorAnswer(String number) {
        return List.of(Integer.valueOf(number), 0.5, 0.25, 1);
    }

    static List<String> answersIn(String text) {
        return ANSWER.matcher(text)
                .results()
                .map(found -> found.group(found.group(1) == null ? 2 : 1))
                .distinct()
                .toList();
    }
}
