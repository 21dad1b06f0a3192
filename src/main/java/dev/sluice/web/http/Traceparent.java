package dev.sluice.web.http;

import io.vertx.ext.web.RoutingContext;
import org.jspecify.annotations.Nullable;

/** The span of a call, in W3C's form, for the work that the call starts. */
public final class Traceparent {
    private static final String KEY = "sluice.traceparent";

    private Traceparent() {}

    /** Null unless tracing is on and the call is sampled. */
    public static @Nullable String of(RoutingContext context) {
        return context.get(KEY);
    }

    public static void set(RoutingContext context, String traceparent) {
        context.put(KEY, traceparent);
    }
}
