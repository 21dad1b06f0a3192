package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a task does. */
public enum TaskType {
    CHAT(Endpoint.CHAT),
    EMBEDDINGS(Endpoint.EMBEDDINGS),
    RESPONSES(Endpoint.RESPONSES),
    MESSAGES(Endpoint.MESSAGES),
    DIGEST(null),
    PIPELINE(null),
    /** One row of a job. */
    JOB(null);

    /** For a complaint about a URL that {@link #atUrl} does not know. */
    public static final String URLS = "/v1/chat/completions, /v1/responses, /v1/embeddings or /v1/messages";

    private static final Pattern URL_VERSION = Pattern.compile("^/?(v\\d+/)?");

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
        throw ApiError.badField("type", "must be chat, embeddings, responses, messages, digest or pipeline");
    }

    /** The type that a batch's URL stands for. Azure leaves out the version, and other providers have their own. */
    public static @Nullable TaskType atUrl(String url) {
        String path = "/" + URL_VERSION.matcher(url).replaceFirst("");
        for (TaskType type : values()) {
            if (type.endpoint != null && type.endpoint.path().equals(path)) {
                return type;
            }
        }
        return null;
    }

    /** The URL by which OpenAI's batches name this type. One with steps has none. */
    public String url() {
        return "/v1" + Objects.requireNonNull(endpoint).path();
    }

    /** Where the input goes as it is, or null if the task makes its own requests. */
    public @Nullable Endpoint endpoint() {
        return endpoint;
    }

    /** Whether its input has its prompt under {@code messages}. */
    public boolean hasMessages() {
        return this == CHAT || this == MESSAGES;
    }

    /** Whether it makes requests of its own, and saves their answers as steps. */
    public boolean hasSteps() {
        return endpoint == null;
    }

    public String wireName() {
        return wireName;
    }
}
