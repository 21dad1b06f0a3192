package dev.sluice.ops;

import dev.sluice.support.ApiError;
import dev.sluice.web.http.Problems;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;

/** Lets {@code ?format=} decide over {@code Accept}, and refuses an unknown format, which Quarkus would pass over. */
@Singleton
final class OpenApiFormat {
    /** After the check of the caller's key. */
    private static final int ORDER = -500;

    void install(@Observes Router router) {
        router.get("/q/openapi").order(ORDER).handler(OpenApiFormat::choose);
    }

    private static void choose(RoutingContext context) {
        String format = context.request().getParam("format");
        String accept = context.request().getHeader(HttpHeaders.ACCEPT);
        boolean json = format == null ? accept != null && accept.contains("json") : format.equalsIgnoreCase("json");
        if (format != null && !json && !format.equalsIgnoreCase("yaml")) {
            Problems.send(context, ApiError.badField("format", "must be yaml or json"));
        } else {
            context.request().headers().set(HttpHeaders.ACCEPT, json ? "application/json" : "application/yaml");
            context.next();
        }
    }
}
