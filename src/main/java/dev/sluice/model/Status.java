package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.List;
import java.util.Locale;

/** Where a task stands. */
public enum Status {
    QUEUED(0),
    PROCESSING(1),
    COMPLETED(2),
    FAILED(3),
    CANCELLED(4);

    public static final List<Status> ALL = List.of(values());
    public static final List<Status> FINISHED = List.of(COMPLETED, FAILED, CANCELLED);

    private final int code;
    private final String wireName = name().toLowerCase(Locale.ROOT);

    Status(int code) {
        this.code = code;
    }

    public static Status ofCode(int code) {
        return ALL.get(code);
    }

    public static Status named(String name) {
        return ALL.stream()
                .filter(status -> status.wireName.equals(name))
                .findFirst()
                .orElseThrow(() ->
                        ApiError.badField("status", "must be queued, processing, completed, failed or cancelled"));
    }

    /** The number that the store keeps. */
    public int code() {
        return code;
    }

    public String wireName() {
        return wireName;
    }

    public boolean finished() {
        return code >= COMPLETED.code;
    }
}
