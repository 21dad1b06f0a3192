package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Why a completed task's answer ended. */
public enum FinishReason {
    /** The task is not completed, its type has no such reason, or none was recorded. */
    NONE(0),
    STOP(1),
    TOOL_CALLS(2),
    LENGTH(3),
    CONTENT_FILTER(4);

    public static final List<FinishReason> ALL = List.of(values());

    private final int code;
    private final String lowerCase = name().toLowerCase(Locale.ROOT);

    FinishReason(int code) {
        this.code = code;
    }

    public static FinishReason ofCode(int code) {
        return ALL.get(code);
    }

    public static FinishReason named(@Nullable String name) {
        if (name == null) {
            return NONE;
        }
        for (FinishReason reason : ALL) {
            if (name.equals(reason.wireName())) {
                return reason;
            }
        }
        throw ApiError.badField("finishReason", "must be stop, tool_calls, length or content_filter");
    }

    /** The number that the store keeps. */
    public int code() {
        return code;
    }

    public @Nullable String wireName() {
        return this == NONE ? null : lowerCase;
    }

    /** Whether the model was stopped before it had finished. */
    public boolean incomplete() {
        return this == LENGTH || this == CONTENT_FILTER;
    }
}
