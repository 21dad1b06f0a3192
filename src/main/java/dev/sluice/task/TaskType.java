package dev.sluice.task;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What a task does. */
public enum TaskType {
    CHAT(Endpoint.CHAT),
    EMBEDDINGS(Endpoint.EMBEDDINGS),
    RESPONSES(Endpoint.RESPONSES),
    DIGEST(null);

    private final @Nullable Endpoint endpoint;
    private final String wireName = name().toLowerCase(Locale.ROOT);

    TaskType(@Nullable Endpoint endpoint) {
        this.endpoint = endpoint;
    }

    public static TaskType named(String name) {
        for (TaskType type : values()) {
            if (type.wireName.equals(name)) {
                return type;
            }
        }
        throw Refusal.badField("type", "must be chat, embeddings, responses or digest");
    }

    /** Where the input goes as it is, or null if the task makes its own requests. */
    public @Nullable Endpoint endpoint() {
        return endpoint;
    }

    public String wireName() {
        return wireName;
    }
}
