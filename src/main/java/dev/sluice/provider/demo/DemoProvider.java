package dev.sluice.provider.demo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.util.Iterator;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A simulated provider on loopback, for trying Sluice without a key. No model is behind it. */
public final class DemoProvider {
    private static final int MIN_LATENCY_MILLIS = 200;
    private static final int MAX_LATENCY_MILLIS = 500;
    private static final int FRAME_MILLIS = 15;

    private final Vertx vertx;
    private final DemoQuota quota;

    private DemoProvider(Vertx vertx, LongSupplier millis) {
        this.vertx = vertx;
        this.quota = new DemoQuota(millis);
    }

    /** Serves {@code /v1} on a free port of 127.0.0.1. */
    public static Future<HttpServer> start(Vertx vertx) {
        return start(vertx, () -> System.nanoTime() / 1_000_000);
    }

    static Future<HttpServer> start(Vertx vertx, LongSupplier millis) {
        var provider = new DemoProvider(vertx, millis);
        var batches = new DemoBatches(vertx, millis, DemoProvider::responseTo);
        return vertx.createHttpServer()
                .requestHandler(request -> {
                    if (DemoBatches.serves(request)) {
                        batches.receive(request);
                    } else {
                        request.body().onSuccess(body -> provider.serve(request, body));
                    }
                })
                .listen(0, "127.0.0.1");
    }

    private void serve(HttpServerRequest request, Buffer body) {
        HttpServerResponse response = request.response();
        switch (request.method().name() + " " + request.path()) {
            case "GET /v1/models" -> send(response, 200, DemoAnswers.models());
            case "POST /v1/chat/completions" -> answer(response, body, "messages", DemoAnswers::chat);
            case "POST /v1/responses" -> answer(response, body, "input", DemoAnswers::response);
            case "POST /v1/messages" -> answer(response, body, "messages", DemoAnswers::message);
            case "POST /v1/embeddings" -> answer(response, body, "input", DemoAnswers::embeddings);
            default -> refuse(response, 404, "unknown_url", "The demo provider has no such route.");
        }
    }

    private void answer(HttpServerResponse response, Buffer body, String promptField, DemoAnswers.Author author) {
        JsonNode request = parse(body);
        if (request == null || !request.path("model").isTextual() || !request.hasNonNull(promptField)) {
            refuse(response, 400, "invalid_request", "The body must be JSON with model and " + promptField + ".");
            return;
        }
        int tokens = DemoText.tokens(DemoText.of(request.path(promptField)));
        if (tokens > DemoQuota.TOKENS_PER_MINUTE) {
            refuse(response, 400, "context_length_exceeded", "The request is too long for the demo provider.");
        } else if (!quota.take(request.path("model").asText(), tokens, response.headers())) {
            refuse(response, 429, "rate_limit_exceeded", "Rate limit reached for the demo provider.");
        } else {
            int latency = ThreadLocalRandom.current().nextInt(MIN_LATENCY_MILLIS, MAX_LATENCY_MILLIS);
            vertx.setTimer(
                    latency,
                    timer -> vertx.executeBlocking(() -> author.answer(request, tokens), false)
                            .onSuccess(answer -> deliver(response, answer))
                            .onFailure(e -> refuse(response, 400, "invalid_request", String.valueOf(e.getMessage()))));
        }
    }

    /** A line of a batch draws on no quota. */
    private static JsonNode responseTo(JsonNode line) {
        JsonNode request = line.path("body");
        DemoAnswers.Author author = switch (line.path("url").asText()) {
            case "/v1/embeddings" -> DemoAnswers::embeddings;
            case "/v1/responses" -> DemoAnswers::response;
            default -> DemoAnswers::chat;
        };
        int tokens = DemoText.tokens(DemoText.of(request.path(request.has("messages") ? "messages" : "input")));
        ObjectNode response = Json.MAPPER.createObjectNode();
        try {
            return response.put("status_code", 200)
                    .set("body", author.answer(request, tokens).whole());
        } catch (IllegalArgumentException refused) {
            response.put("status_code", 400)
                    .putObject("body")
                    .putObject("error")
                    .put("message", refused.getMessage());
            return response;
        }
    }

    private static @Nullable JsonNode parse(Buffer body) {
        try {
            return Json.MAPPER.readTree(body.getBytes());
        } catch (IOException e) {
            return null;
        }
    }

    private void deliver(HttpServerResponse response, DemoAnswers.Answer answer) {
        if (answer.frames().isEmpty()) {
            send(response, 200, answer.whole());
        } else {
            response.setChunked(true).putHeader("content-type", "text/event-stream");
            stream(response, answer.frames().iterator());
        }
    }

    private void stream(HttpServerResponse response, Iterator<Buffer> frames) {
        if (frames.hasNext()) {
            response.write(frames.next())
                    .onSuccess(sent -> vertx.setTimer(FRAME_MILLIS, t -> stream(response, frames)));
        } else {
            response.end();
        }
    }

    static void refuse(HttpServerResponse response, int status, String code, String message) {
        // With the outer type, it is in Anthropic's shape as well as OpenAI's.
        ObjectNode body = Json.MAPPER.createObjectNode().put("type", "error");
        body.putObject("error")
                .put("message", message)
                .put("type", status == 429 ? "rate_limit_error" : "invalid_request_error")
                .put("code", code);
        send(response, status, body);
    }

    static void send(HttpServerResponse response, int status, JsonNode body) {
        response.setStatusCode(status)
                .putHeader("content-type", "application/json")
                .end(Buffer.buffer(Json.bytes(body)));
    }
}
