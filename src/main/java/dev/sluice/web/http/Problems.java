package dev.sluice.web.http;

import dev.sluice.model.AnthropicError;
import dev.sluice.model.Endpoint;
import dev.sluice.model.OpenAiError;
import dev.sluice.model.Tenant;
import dev.sluice.request.budget.LiveBudgets;
import dev.sluice.store.db.StoreException;
import dev.sluice.support.ApiError;
import dev.sluice.support.Logs;
import dev.sluice.support.json.Json;
import io.quarkus.security.ForbiddenException;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.NotAllowedException;
import jakarta.ws.rs.NotFoundException;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jboss.resteasy.reactive.server.ServerExceptionMapper;

/** Every error answer: in OpenAI's or Anthropic's shape under {@code /v1}, and an RFC 9457 problem elsewhere. */
public final class Problems {
    private static final Logger LOG = Logger.getLogger(Problems.class);
    private static final String NOT_RELAYED = Stream.of(Endpoint.values())
            .map(endpoint -> endpoint.method() + " /v1" + endpoint.path())
            .collect(Collectors.joining(
                    ", ",
                    "Sluice does not relay this route. It relays ",
                    ", and serves /v1/files and /v1/batches itself. Call your provider directly for the rest."));

    /** Quarkus clears the content type when this ends, so it ends only once the headers have left. */
    @ServerExceptionMapper({Throwable.class, WebApplicationException.class, ForbiddenException.class})
    Uni<Response> answer(Throwable failure, RoutingContext context) {
        boolean noRoute = failure instanceof NotFoundException || failure instanceof NotAllowedException;
        ApiError error = noRoute && isV1(context)
                ? new ApiError(404, NOT_RELAYED).coded("unknown_url")
                : failure instanceof ForbiddenException ? Caller.of(context).forbidden() : errorOf(failure);
        Future<Void> sent = send(context, error);
        return Uni.createFrom()
                .emitter(done -> sent.onComplete(
                        anyhow -> done.complete(Response.status(error.status()).build())));
    }

    public static ApiError errorOf(Throwable failure) {
        if (failure instanceof ApiError error) {
            return error;
        }
        if (failure instanceof WebApplicationException http) {
            int status = http.getResponse().getStatus();
            return new ApiError(
                    status,
                    switch (status) {
                        case 404 -> "There is no such route.";
                        case 405 -> "The route does not take this method.";
                        default -> "The request cannot be served as it is.";
                    });
        }
        if (failure instanceof StoreException store && store.unavailable()) {
            return new ApiError(503, "The store cannot be read just now. Send the request again later.");
        }
        Logs.fault(LOG, "A request met a fault in Sluice.", failure);
        return new ApiError(500, "Sluice could not answer; its log says why.");
    }

    /** Ends the response. One that has begun is cut off, so that the client cannot take it for whole. */
    public static Future<Void> send(RoutingContext context, ApiError refusal) {
        ApiError error = refusal.reworded(Tenant::shownWithin);
        HttpServerResponse response = context.response();
        if (response.ended() || response.closed()) {
            return Future.succeededFuture();
        }
        if (response.headWritten()) {
            response.reset();
            return Future.succeededFuture();
        }
        boolean v1 = isV1(context);
        if (error.status() == 503) {
            response.putHeader(HttpHeaders.RETRY_AFTER, "1");
        } else if (v1 && (error.status() == 409 || isBudgetSpent(error))) {
            response.putHeader("x-should-retry", "false");
        }
        // What is left of the body is read and dropped, since a client that is still sending may not see the answer.
        if (!context.request().isEnded()) {
            context.request().handler(null).endHandler(null).resume();
        }
        Record body = !v1
                ? Problem.of(error)
                : speaksAnthropic(context) ? AnthropicError.of(error.status(), error.detail()) : openAiErrorOf(error);
        return response.setStatusCode(error.status())
                .putHeader(HttpHeaders.CONTENT_TYPE, v1 ? "application/json" : "application/problem+json")
                .end(Buffer.buffer(Json.bytes(body)));
    }

    private static boolean isBudgetSpent(ApiError error) {
        return LiveBudgets.SPENT.equals(error.atLine(0).code());
    }

    private static boolean isV1(RoutingContext context) {
        return context.normalizedPath().startsWith("/v1/");
    }

    /** Anthropic's SDK sends its version to every route. */
    private static boolean speaksAnthropic(RoutingContext context) {
        return context.normalizedPath().startsWith("/v1/messages")
                || context.request().headers().contains("anthropic-version");
    }

    private static OpenAiError openAiErrorOf(ApiError error) {
        ApiError.Violation first = error.atLine(0);
        int status = error.status();
        if (isBudgetSpent(error)) {
            return OpenAiError.of(error.detail(), LiveBudgets.SPENT, null, LiveBudgets.SPENT);
        }
        String type = status >= 500 ? "server_error" : status == 429 ? "rate_limit_error" : "invalid_request_error";
        String code = status == 401 ? "invalid_api_key" : status == 429 ? "rate_limit_exceeded" : first.code();
        return OpenAiError.of(error.detail(), type, first.field(), code);
    }
}
