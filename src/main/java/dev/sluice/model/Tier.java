package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.List;
import java.util.Locale;

/** How a provider serves a request, and so what it charges. */
public enum Tier {
    STANDARD(0),
    /** The live route, served when the provider has capacity to spare. */
    FLEX(1),
    /** The provider's Batch API. */
    BATCH(2);

    public static final List<Tier> ALL = List.of(values());

    private final int code;
    private final String wireName = name().toLowerCase(Locale.ROOT);

    Tier(int code) {
        this.code = code;
    }

    public static Tier ofCode(int code) {
        return ALL.get(code);
    }

    /** {@code field} is named in the refusal. */
    public static Tier named(String field, String name) {
        return ALL.stream()
                .filter(tier -> tier.wireName.equals(name))
                .findFirst()
                .orElseThrow(() -> ApiError.badField(field, "must be standard, flex or batch"));
    }

    /** The number that the store keeps. */
    public int code() {
        return code;
    }

    public String wireName() {
        return wireName;
    }
}
