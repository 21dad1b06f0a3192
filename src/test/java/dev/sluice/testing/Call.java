package dev.sluice.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.sluice.support.json.Json;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One request that reached the {@link MockProvider}, and what became of its answer. */
public final class Call {
    private final Instant arrivedAt = Instant.now();
    private final String method;
    private final String uri;
    private final String path;
    private final MultiMap headers;
    private final byte[] body;
    private final JsonNode json;
    private final AtomicInteger chunksSent = new AtomicInteger();
    private volatile @Nullable Instant answeredAt;
    private volatile @Nullable Instant closedEarlyAt;

    Call(HttpServerRequest request, byte[] body) {
        this.method = request.method().name();
        this.uri = request.uri();
        this.path = request.path();
        this.headers = MultiMap.caseInsensitiveMultiMap().addAll(request.headers());
        this.body = body;
        this.json = body.length == 0 ? MissingNode.getInstance() : Json.tree(body);
    }

    public Instant arrivedAt() {
        return arrivedAt;
    }

    /** In whole milliseconds of the clock, as Sluice counts a wait. */
    public Duration since(Call earlier) {
        return Duration.ofMillis(arrivedAt.toEpochMilli() - earlier.arrivedAt.toEpochMilli());
    }

    public String method() {
        return method;
    }

    /** The path with its query. */
    public String uri() {
        return uri;
    }

    public String path() {
        return path;
    }

    public @Nullable String header(String name) {
        return headers.get(name);
    }

    public byte[] body() {
        return body;
    }

    public String text() {
        return new String(body, UTF_8);
    }

    public JsonNode json() {
        return json;
    }

    public String model() {
        return json.path("model").asText();
    }

    /** The text of the last message, or the {@code input} if that is a string. */
    public String prompt() {
        JsonNode messages = json.path("messages");
        return messages.isArray()
                ? messages.path(messages.size() - 1).path("content").asText()
                : json.path("input").asText();
    }

    /** When the last of the answer was written, or null if it has not been. */
    public @Nullable Instant answeredAt() {
        return answeredAt;
    }

    /** When the connection closed, from either end, with the answer unfinished; null if it has not. */
    public @Nullable Instant closedEarlyAt() {
        return closedEarlyAt;
    }

    public boolean closedEarly() {
        return closedEarlyAt != null;
    }

    public boolean inFlight() {
        return answeredAt == null && closedEarlyAt == null;
    }

    /** The pieces of the answer that the socket has taken. It stops rising when the caller stops reading. */
    public int chunksSent() {
        return chunksSent.get();
    }

    void chunkSent() {
        chunksSent.incrementAndGet();
    }

    void answered() {
        answeredAt = Instant.now();
    }

    void connectionClosed() {
        if (inFlight()) {
            closedEarlyAt = Instant.now();
        }
    }

    @Override
    public String toString() {
        return "%s %s %s %.200s".formatted(arrivedAt, method, uri, text());
    }
}
