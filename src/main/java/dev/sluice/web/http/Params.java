package dev.sluice.web.http;

import dev.sluice.support.ApiError;
import io.vertx.core.http.HttpServerRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks query parameters. Each complaint names its parameter. */
public final class Params {
    private static final int LONGEST_WAIT_SECONDS = 3600;

    private Params() {}

    /** A misspelt, empty or repeated filter must not widen what a call touches or shows. */
    public static void only(HttpServerRequest request, String... known) {
        if (request.query() != null) {
            request.params().forEach((name, value) -> {
                if (!List.of(known).contains(name)) {
                    throw ApiError.badField(name, "is not a parameter of this route");
                }
                if (value.isEmpty() || request.params().getAll(name).size() > 1) {
                    throw ApiError.badField(name, "must have one value");
                }
            });
        }
    }

    public static boolean flag(String name, @Nullable String value, boolean otherwise) {
        if (value != null && !value.equals("true") && !value.equals("false")) {
            throw ApiError.badField(name, "must be true or false");
        }
        return value == null ? otherwise : value.equals("true");
    }

    public static long waitMs(@Nullable String seconds) {
        if (seconds == null) {
            return 0;
        }
        if (!seconds.matches("\\d{1,9}(\\.\\d{1,9})?") || Double.parseDouble(seconds) > LONGEST_WAIT_SECONDS) {
            throw ApiError.badField("wait", "must be a number of seconds from 0 to " + LONGEST_WAIT_SECONDS);
        }
        return Math.round(Double.parseDouble(seconds) * 1000);
    }
}
