package dev.sluice.model;

import java.util.List;

/** A pattern of models' names, as the fixed texts around its stars. */
public record ModelPattern(List<String> parts) {
    public static ModelPattern of(String pattern) {
        return new ModelPattern(List.of(pattern.split("\\*", -1)));
    }

    /** Of two patterns that match, the one with the higher number is the closer. */
    public int specificity() {
        return parts.size() == 1
                ? Integer.MAX_VALUE
                : parts.stream().mapToInt(String::length).sum();
    }

    public boolean matches(String model) {
        if (parts.size() == 1 || !model.startsWith(parts.get(0))) {
            return model.equals(parts.get(0));
        }
        int at = parts.get(0).length();
        for (int i = 1; i < parts.size() - 1; i++) {
            String part = parts.get(i);
            at = model.indexOf(part, at);
            if (at < 0) {
                return false;
            }
            at += part.length();
        }
        String last = parts.get(parts.size() - 1);
        return model.length() - at >= last.length() && model.endsWith(last);
    }
}
