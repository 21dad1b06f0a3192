package dev.sluice.model;

import dev.sluice.support.ApiError;

/** The rule for ids, groups, queues and models, which are stored as they are and looked up by. */
public final class Names {
    public static final int MAX_LENGTH = 200;

    private Names() {}

    public static String check(String field, String name) {
        if (name.isEmpty() || name.codePointCount(0, name.length()) > MAX_LENGTH) {
            throw ApiError.badField(field, "must have 1 to " + MAX_LENGTH + " characters");
        }
        if (name.startsWith(Tenant.MARK)) {
            throw ApiError.badField(field, "must not begin with U+10FFFF");
        }
        for (int i = 0; i < name.length(); ) {
            int point = name.codePointAt(i);
            if (point == 0 || (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
                throw ApiError.badField(field, "must not hold NUL or half of a surrogate pair");
            }
            i += Character.charCount(point);
        }
        return name;
    }
}
