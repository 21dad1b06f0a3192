package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The owner of data. Every name that a caller chooses or is given (a task's id and group, a job, a collection, a file, a
 * batch, the name of a key) is stored behind its tenant's prefix. A lookup by name therefore cannot find another
 * tenant's row, and a tenant's names are one range of any index. The prefix of {@link #DEFAULT} is empty.
 */
public record Tenant(String name) {
    public static final Tenant DEFAULT = new Tenant("default");

    /** U+10FFFF, which Unicode keeps for internal use. It sorts last, and no caller's name may begin with it. */
    public static final String MARK = "\uDBFF\uDFFF";

    private static final String NAME_FORM = "[A-Za-z0-9][\\w.-]{0,63}";
    private static final Pattern NAME = Pattern.compile(NAME_FORM);
    private static final Pattern PREFIX = Pattern.compile(MARK + NAME_FORM + "/");

    /** The tenant that a caller names. */
    public static Tenant named(String field, String name) {
        if (!NAME.matcher(name).matches()) {
            throw ApiError.badField(
                    field, "must be 1 to 64 ASCII letters, digits, _, . or -, and begin with a letter or a digit");
        }
        return new Tenant(name);
    }

    /** The owner of a stored name. */
    public static Tenant of(String stored) {
        int length = prefixLength(stored);
        return length == 0 ? DEFAULT : new Tenant(stored.substring(MARK.length(), length - 1));
    }

    /** A stored name as its owner knows it. */
    public static String shown(String stored) {
        return stored.substring(prefixLength(stored));
    }

    /** Null for a task that has no group. */
    public static @Nullable String shownGroup(String stored) {
        String group = shown(stored);
        return group.isEmpty() ? null : group;
    }

    /** The same for every stored name that a message quotes. */
    public static String shownWithin(String message) {
        return PREFIX.matcher(message).replaceAll("");
    }

    private static int prefixLength(String stored) {
        return stored.startsWith(MARK) ? stored.indexOf('/') + 1 : 0;
    }

    public boolean isDefault() {
        return equals(DEFAULT);
    }

    /** One of this tenant's names as it is stored. The empty name, of no group or no key, has a prefix too. */
    public String stored(String own) {
        return isDefault() ? own : prefix() + own;
    }

    public boolean owns(String stored) {
        return equals(of(stored));
    }

    /** The lowest of its stored names. */
    public String prefix() {
        return isDefault() ? "" : tag();
    }

    /** The prefix as it would be if {@code default} had one too. */
    public String tag() {
        return MARK + name + "/";
    }

    /** The first text that sorts after all its stored names. */
    public String end() {
        return isDefault() ? MARK : MARK + name + "0";
    }
}
