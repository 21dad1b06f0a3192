package dev.sluice.pipeline.steps.template;

import com.fasterxml.jackson.databind.JsonNode;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** A name as a template or a step writes it: a column, a step or {@code item}, and then fields, with dots between. */
public final class Path {
    static final int MAX_PARTS = 32;

    private static final Pattern SPACES = Pattern.compile("[\\s\\p{Z}\\x{feff}\\x{200b}]+");
    private static final Pattern POSITION = Pattern.compile("\\d{1,9}");

    private final String text;
    private final List<String> parts;
    private final List<String> keys = new ArrayList<>();

    /** What is past the last allowed dot counts as one part. */
    public Path(String text) {
        this.text = text;
        this.parts = List.of(text.split("\\.", MAX_PARTS));
        for (int count = 1; count <= parts.size(); count++) {
            keys.add(key(String.join(".", parts.subList(0, count))));
        }
    }

    /** What two names of columns or steps have in common if they differ only in letter case and stray spaces. */
    public static String key(String name) {
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (c < ' ' || c > '~' || (c == ' ' && i > 0 && name.charAt(i - 1) == ' ')) {
                String spaced = SPACES.matcher(name).replaceAll(" ").strip();
                return Normalizer.normalize(
                        spaced.toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT), Normalizer.Form.NFC);
            }
        }
        return name.strip().toLowerCase(Locale.ROOT);
    }

    /** The {@link #key} of its first so many parts. */
    public String key(int count) {
        return keys.get(count - 1);
    }

    public int length() {
        return parts.size();
    }

    public String part(int index) {
        return parts.get(index);
    }

    /** Goes down from {@code value} by the parts from {@code from} on. What is not there is a missing node. */
    JsonNode follow(JsonNode value, int from) {
        JsonNode reached = value;
        for (String part : parts.subList(from, parts.size())) {
            reached = reached.isArray() ? reached.path(position(part)) : reached.path(part);
        }
        return reached;
    }

    /** The place in a list that a part stands for, from 0, or -1. */
    static int position(String part) {
        return POSITION.matcher(part).matches() ? Integer.parseInt(part) : -1;
    }

    @Override
    public String toString() {
        return text;
    }
}
