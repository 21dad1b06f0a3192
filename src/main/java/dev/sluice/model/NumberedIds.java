package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Ids that hold their row's number, so that one still serves as a cursor after its row is deleted. */
public enum NumberedIds {
    FILE("file-"),
    BATCH("batch_"),
    KEY("key_");

    private static final int DIGITS = 12;

    private final String prefix;

    NumberedIds(String prefix) {
        this.prefix = prefix;
    }

    /** The random half keeps an id from one store from meaning something in another. */
    public String create(long number) {
        HexFormat hex = HexFormat.of();
        return prefix
                + hex.toHexDigits(number, DIGITS)
                + hex.toHexDigits(ThreadLocalRandom.current().nextLong(), DIGITS);
    }

    /** Sorts before the tenant's ids of this number or higher, and after all its others. */
    public String bound(Tenant tenant, long number) {
        return tenant.stored(prefix + HexFormat.of().toHexDigits(number, DIGITS));
    }

    public boolean matches(String stored) {
        String id = Tenant.shown(stored);
        return id.length() == prefix.length() + 2 * DIGITS
                && id.startsWith(prefix)
                && id.chars().skip(prefix.length()).allMatch(HexFormat::isHexDigit);
    }

    /** The number in a list's {@code after}. */
    public long cursor(@Nullable String after, long otherwise) {
        if (after == null) {
            return otherwise;
        }
        if (!after.startsWith(prefix) || !matches(after)) {
            throw ApiError.badField("after", "must be an id from this list");
        }
        return HexFormat.fromHexDigitsToLong(after, prefix.length(), prefix.length() + DIGITS);
    }
}
