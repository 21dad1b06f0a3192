package dev.sluice.provider.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/**
 * As much of a Batch API as Sluice itself uses. A batch, its input and its output share one id. Answers are made up
 * while they are downloaded, so only the input takes memory.
 */
final class DemoBatches {
    private static final long BATCH_MILLIS = 5000;
    private static final int MOST_BYTES = 8 << 20;

    private record Batch(List<String> lines, long doneAt) {}

    private final Vertx vertx;
    private final LongSupplier millis;
    private final UnaryOperator<JsonNode> responseTo;
    private final Map<String, Batch> batches = new HashMap<>();

    /** {@code responseTo} makes the response to a line of the input. */
    DemoBatches(Vertx vertx, LongSupplier millis, UnaryOperator<JsonNode> responseTo) {
        this.vertx = vertx;
        this.millis = millis;
        this.responseTo = responseTo;
    }

    static boolean serves(HttpServerRequest request) {
        return request.path().matches("/v1/(files|batches)(/.*)?");
    }

    void receive(HttpServerRequest request) {
        Buffer body = Buffer.buffer();
        request.handler(part -> body.appendBuffer(part, 0, body.length() > MOST_BYTES ? 0 : part.length()));
        request.endHandler(end -> serve(request, body));
    }

    private void serve(HttpServerRequest request, Buffer body) {
        String[] path = request.path().split("/", -1);
        String id = path.length > 3 ? path[3] : "";
        Batch batch = batches.get(id);
        ObjectNode answer = Json.MAPPER.createObjectNode();
        if (body.length() > MOST_BYTES) {
            DemoProvider.refuse(
                    request.response(), 413, "file_too_large", "The demo provider takes files of up to 8 MB.");
            return;
        } else if (id.isEmpty() && request.method().equals(HttpMethod.GET)) {
            answer.putArray("data");
        } else if (id.isEmpty()) {
            answer.put(
                    "id",
                    path[2].equals("files")
                            ? keep(body)
                            : Json.tree(body.getBytes()).path("input_file_id").asText());
        } else if (batch == null || request.method().equals(HttpMethod.DELETE)) {
            batches.remove(id);
            request.response().setStatusCode(batch == null ? 404 : 200).end("{}");
            return;
        } else if (path[2].equals("files")) {
            download(request.response().setChunked(true), batch.lines.iterator());
            return;
        } else {
            // A batch in this state is never asked to cancel.
            answer.put("status", millis.getAsLong() < batch.doneAt ? "finalizing" : "completed")
                    .put("output_file_id", id);
        }
        DemoProvider.send(request.response(), 200, answer);
    }

    private String keep(Buffer form) {
        String id = UUID.randomUUID().toString();
        List<String> lines =
                form.toString().lines().filter(line -> line.startsWith("{")).toList();
        batches.put(id, new Batch(lines, millis.getAsLong() + BATCH_MILLIS));
        return id;
    }

    private void download(HttpServerResponse response, Iterator<String> lines) {
        if (!lines.hasNext()) {
            response.end();
            return;
        }
        String line = lines.next();
        vertx.executeBlocking(() -> resultOf(Json.tree(line.getBytes(UTF_8))), false)
                .compose(response::write)
                .onComplete(written -> download(response, lines), broken -> response.reset());
    }

    private Buffer resultOf(JsonNode line) {
        ObjectNode result = Json.MAPPER.createObjectNode().set("custom_id", line.path("custom_id"));
        return Buffer.buffer(Json.bytes(result.<ObjectNode>set("response", responseTo.apply(line))))
                .appendString("\n");
    }
}
