package dev.sluice.web.http;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.store.db.StoreException;
import dev.sluice.support.ApiError;
import dev.sluice.support.Logs;
import dev.sluice.support.json.Json;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response;
import java.io.IOException;
import org.jboss.logging.Logger;
import org.jboss.resteasy.reactive.server.ServerExceptionMapper;

/** Every error answer: in OpenAI's shape under {@code /v1}, and an RFC 9457 problem elsewhere. */
public final class Problems {
    private static final Logger LOG = Logger.getLogger(Problems.class);

    /** Quarkus clears the content type when this ends, so it ends only once the headers have left. */
    @ServerExceptionMapper({Throwable.class, WebApplicationException.class})
    Uni<Response> answer(Throwable failure, RoutingContext context) {
        ApiError refusal = refusalOf(failure);
        Future<Void> sent = send(context, refusal);
        return Uni.createFrom()
                .emitter(done -> sent.onComplete(anyhow ->
                        done.complete(Response.status(refusal.status()).build())));
    }

    public static ApiError refusalOf(Throwable failure) {
        if (failure instanceof ApiError refusal) {
            return refusal;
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
        HttpServerResponse response = context.response();
        if (response.ended() || response.closed()) {
            return Future.succeededFuture();
        }
        if (response.headWritten()) {
            response.reset();
            return Future.succeededFuture();
        }
        boolean openAi = context.normalizedPath().startsWith("/v1/");
        if (refusal.status() == 503) {
            response.putHeader(HttpHeaders.RETRY_AFTER, "1");
        } else if (openAi && refusal.status() == 409) {
            response.putHeader("x-should-retry", "false");
        }
        // What is left of the body is read and dropped, since a client that is still sending may not see the answer.
        if (!context.request().isEnded()) {
            context.request().handler(null).endHandler(null).resume();
        }
        return response.setStatusCode(refusal.status())
                .putHeader(HttpHeaders.CONTENT_TYPE, openAi ? "application/json" : "application/problem+json")
                .end(Buffer.buffer(Json.write(json -> {
                    if (openAi) {
                        writeOpenAi(json, refusal);
                    } else {
                        writeProblem(json, refusal);
                    }
                })));
    }

    private static void writeProblem(JsonGenerator json, ApiError refusal) throws IOException {
        json.writeStartObject();
        json.writeStringField("type", "about:blank");
        json.writeStringField(
                "title", HttpResponseStatus.valueOf(refusal.status()).reasonPhrase());
        json.writeNumberField("status", refusal.status());
        json.writeStringField("detail", refusal.detail());
        if (!refusal.faults().isEmpty()) {
            json.writeArrayFieldStart("errors");
            for (ApiError.Fault fault : refusal.faults()) {
                json.writeStartObject();
                if (fault.line() > 0) {
                    json.writeNumberField("line", fault.line());
                }
                if (fault.field() != null) {
                    json.writeStringField("field", fault.field());
                }
                json.writeStringField("detail", fault.message());
                json.writeEndObject();
            }
            json.writeEndArray();
        }
        json.writeEndObject();
    }

    private static void writeOpenAi(JsonGenerator json, ApiError refusal) throws IOException {
        int status = refusal.status();
        json.writeStartObject();
        json.writeObjectFieldStart("error");
        json.writeStringField("message", refusal.detail());
        json.writeStringField(
                "type", status >= 500 ? "server_error" : status == 429 ? "rate_limit_error" : "invalid_request_error");
        json.writeStringField(
                "param",
                refusal.faults().isEmpty() ? null : refusal.faults().get(0).field());
        json.writeStringField(
                "code",
                status == 401
                        ? "invalid_api_key"
                        : status == 429
                                ? "rate_limit_exceeded"
                                : refusal.atLine(0).code());
        json.writeEndObject();
        json.writeEndObject();
    }
}
