package dev.sluice.web.api;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.lifecycle.QueuePatch;
import dev.sluice.model.QueueSettings;
import dev.sluice.store.Store;
import dev.sluice.store.queues.QueueTable;
import dev.sluice.store.queues.QueueTable.Tokens;
import dev.sluice.support.json.Json;
import dev.sluice.web.http.Answers;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import java.io.IOException;
import java.util.Map;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** Queues and their limits. */
@Path("/api")
public class QueueResource {
    private static final int MAX_BYTES = 64 << 10;

    private final Store store;

    QueueResource(Store store) {
        this.store = store;
    }

    @GET
    @Path("/queues")
    public Uni<RestResponse<byte[]>> list() {
        return store.query(sql -> {
            Map<String, Tokens> tokens = QueueTable.tokens(sql);
            return Answers.items(QueueTable.all(sql), (json, queue) -> write(json, queue, tokens));
        });
    }

    @PUT
    @Path("/queues/{name}")
    public Uni<RestResponse<byte[]>> put(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        return RequestBody.parse(request, MAX_BYTES, "A queue", body -> new QueuePatch(name, body))
                .chain(patch -> store.write(tx -> {
                    QueueSettings queue = patch.apply(tx);
                    Map<String, Tokens> tokens = QueueTable.tokens(tx.sql());
                    return Answers.json(200, Json.write(json -> write(json, queue, tokens)));
                }));
    }

    private static void write(JsonGenerator json, QueueSettings queue, Map<String, Tokens> tokens) throws IOException {
        json.writeStartObject();
        writeFields(json, queue, tokens);
        json.writeEndObject();
    }

    static void writeFields(JsonGenerator json, QueueSettings queue, Map<String, Tokens> tokens) throws IOException {
        json.writeStringField("name", queue.name());
        limit(json, "concurrency", queue.concurrency());
        limit(json, "intervalCap", queue.intervalCap());
        limit(json, "interval", queue.interval());
        json.writeBooleanField("carryoverIntervalCount", queue.carryoverIntervalCount());
        json.writeBooleanField("strict", queue.strict());
        json.writeBooleanField("paused", queue.paused());
        limit(json, "tokenBudget", queue.tokenBudget());
        Tokens own = tokens.getOrDefault(queue.name(), Tokens.NONE);
        json.writeNumberField("tokensUsed", own.used());
        json.writeNumberField("tokensReserved", own.reserved());
    }

    private static void limit(JsonGenerator json, String field, long limit) throws IOException {
        Json.number(json, field, limit == QueueSettings.UNLIMITED ? null : limit);
    }
}
