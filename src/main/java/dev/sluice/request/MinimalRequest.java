package dev.sluice.request;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.store.Store;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Objects;

/** The least that a model can be asked. Nothing in it can be a task's fault, so it tests the provider and the account. */
public record MinimalRequest(Endpoint endpoint, RequestEstimate target, byte[] body) {
    /** Stands for a key's name in the ledger and in usage. */
    public static final String REQUESTER = "(probe)";

    public static final String PROMPT = "Reply with OK.";
    private static final int OUTPUT_CAP = 16;
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    /** It has an output cap only where it must, since providers disagree on that field's name and refuse the other. */
    public static MinimalRequest like(Task task) {
        Endpoint endpoint = Objects.requireNonNullElse(
                task.spec().type().endpoint(),
                task.next().demand().outputCap() == 0 ? Endpoint.EMBEDDINGS : Endpoint.CHAT);
        ObjectNode request =
                Json.MAPPER.createObjectNode().put("model", task.next().model());
        if (endpoint == Endpoint.MESSAGES) {
            request.put("max_tokens", OUTPUT_CAP);
        }
        if (endpoint == Endpoint.CHAT || endpoint == Endpoint.MESSAGES) {
            request.putArray("messages").addObject().put("role", "user").put("content", PROMPT);
        } else {
            request.put("input", PROMPT);
        }
        byte[] body = Json.bytes(request);
        return new MinimalRequest(endpoint, RequestShape.of(body).target(endpoint, body.length, "model"), body);
    }

    public Uni<Outcome> send(Store store, Scheduler loop, MemoryBudget memory, QuotaPermit pass) {
        var request = Request.standalone(endpoint, target, TIMEOUT, Request.Sender.withKey(REQUESTER, null));
        return new StandaloneRequest(store, loop, memory, request, body, null)
                .send(Uni.createFrom().item(pass));
    }
}
