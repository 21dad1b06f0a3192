package dev.sluice.support;

import org.jspecify.annotations.Nullable;

/** Reads a caller's number from a parameter or a form. */
public final class WholeNumbers {
    private WholeNumbers() {}

    public static long parse(String name, @Nullable String value, long least, long most, long otherwise) {
        if (value == null) {
            return otherwise;
        }
        long number = value.matches("\\d{1,18}") ? Long.parseLong(value) : -1;
        if (number < least || number > most) {
            throw ApiError.badField(
                    name, "must be a whole number from " + least + (most == Long.MAX_VALUE ? " up" : " to " + most));
        }
        return number;
    }
}
