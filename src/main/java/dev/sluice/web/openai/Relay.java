package dev.sluice.web.openai;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.intake.TaskParser;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.LivePermits;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.wire.Fault;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.request.Outcome;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.Request;
import dev.sluice.request.StandaloneRequest;
import dev.sluice.store.Store;
import dev.sluice.support.ApiError;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.RequestBody;
import dev.sluice.web.http.Traceparent;
import io.smallrye.mutiny.Uni;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Passes live calls to their providers, through the same quota and ledger as the backlog. */
@Singleton
public final class Relay {
    private static final Pattern PASSED_HEADER = Pattern.compile(
            "x-request-id|retry-after(-ms)?|x-should-retry|x-ratelimit-.*|openai-processing-ms",
            Pattern.CASE_INSENSITIVE);
    /** The caller's own time-out is the one that counts, since hanging up aborts the request. */
    private static final Duration TIMEOUT = Duration.ofHours(1);

    private static final long RETRY_AFTER_UNKNOWN_MS = 10_000;
    private static final Duration WAIT_FOR_MODELS = Duration.ofSeconds(5);

    private record Call(RequestEstimate target, byte[] body) {}

    /** The models that Sluice would send to one provider, or why it listed none. */
    private record Listing(List<JsonNode> models, @Nullable ApiError failure) {}

    private final Store store;
    private final Scheduler loop;
    private final MemoryBudget memory;
    private final Providers providers;
    private final LivePermits quota;
    private final LargeBodies largeBodies;
    /** One more than the calls under way, until {@link #drain}. */
    private final AtomicInteger open = new AtomicInteger(1);

    private final CompletableFuture<Void> drained = new CompletableFuture<>();
    private volatile boolean stopping;

    Relay(
            Store store,
            Scheduler loop,
            MemoryBudget memory,
            Providers providers,
            LivePermits quota,
            LargeBodies largeBodies) {
        this.largeBodies = largeBodies;
        this.store = store;
        this.loop = loop;
        this.memory = memory;
        this.providers = providers;
        this.quota = quota;
    }

    /** Takes no more calls. The result is done when those under way are. */
    public CompletableFuture<Void> drain() {
        stopping = true;
        leave();
        return drained;
    }

    private void leave() {
        if (open.decrementAndGet() == 0) {
            drained.complete(null);
        }
    }

    Uni<Void> relay(Endpoint endpoint, RoutingContext context) {
        return RequestBody.parse(
                        context.request(),
                        TaskParser.MAX_BYTES,
                        "A request",
                        body -> new Call(WireFormat.OPENAI.estimate(endpoint, body), body))
                .chain(call -> send(endpoint, call, context));
    }

    private Uni<Void> send(Endpoint endpoint, Call call, RoutingContext context) {
        HttpServerResponse response = context.response();
        String model = call.target().model();
        var stream = new RelayStream(providers.require(model, "model"), response);
        var sender = Request.Sender.withKey(Access.keyName(context), Traceparent.of(context));
        open.incrementAndGet();
        // Asked only now, so that a call whose body was slow is not sent after the drain has ended.
        if (stopping) {
            leave();
            throw new ApiError(503, "Sluice is shutting down.");
        }
        var live = new StandaloneRequest(
                store, loop, memory, Request.standalone(endpoint, call.target(), TIMEOUT, sender), call.body(), stream);
        MemoryBudget.Claim answerMemory = live.keepAnswer();
        return live.send(Uni.createFrom().deferred(() -> quota.acquire(call.target())))
                .onFailure(Postponed.class)
                .transform(late -> tooLate(((Postponed) late).waiting(), response))
                .chain(outcome -> {
                    if (!stream.endedInOrder()) {
                        return answer(outcome, context.request(), answerMemory);
                    }
                    response.end();
                    return Uni.createFrom().voidItem();
                })
                .eventually(() -> {
                    answerMemory.release();
                    leave();
                });
    }

    private ApiError tooLate(Waiting waiting, HttpServerResponse response) {
        if (waiting.reason() == Waiting.Reason.HANDOVER) {
            return new ApiError(503, "The call was not sent: " + waiting.detail() + ".");
        }
        long waitMs = waiting.until() == Waiting.INDEFINITELY ? RETRY_AFTER_UNKNOWN_MS : waiting.until() - loop.now();
        response.putHeader(HttpHeaders.RETRY_AFTER, String.valueOf(Math.max(1, (waitMs + 999) / 1000)));
        return new ApiError(429, "The call would wait more than a minute: " + waiting.detail() + ".");
    }

    /** The provider's own answer, unless it is missing or hides a failure behind a 200. */
    private Uni<Void> answer(Outcome outcome, HttpServerRequest caller, MemoryBudget.Claim answerMemory) {
        HttpServerResponse response = caller.response();
        ProviderFailure failure = errorIn(outcome);
        if (!response.headWritten()) {
            passHeaders(outcome.headers(), response);
        }
        if (failure != null && (failure.status() < 400 || failure.body().length == 0)) {
            throw refusalOf(failure);
        }
        String type = outcome.headers().get(HttpHeaders.CONTENT_TYPE);
        // A proxy's error page must not be shown as a page of Sluice's.
        boolean json = failure == null || type == null || type.contains("json");
        response.setStatusCode(failure == null ? 200 : failure.status());
        return largeBodies.send(caller, json ? "application/json" : "text/plain", outcome.body(), answerMemory);
    }

    /** An answer that a filter or the cap left empty fails a task, but a live caller gets it as it is. */
    private static @Nullable ProviderFailure errorIn(Outcome outcome) {
        ProviderFailure failure = outcome.failure();
        Fault fault = failure == null ? null : failure.fault();
        return fault != null && fault.kind() == Kind.ANSWERED ? null : failure;
    }

    private static ApiError refusalOf(ProviderFailure failure) {
        int status = switch (failure.code()) {
            case "rate_limited" -> 429;
            case "timeout" -> 504;
            case "rejected", "too_large" -> 400;
            default -> 502;
        };
        return new ApiError(failure.status() >= 400 ? failure.status() : status, failure.detail());
    }

    static void passHeaders(MultiMap headers, HttpServerResponse response) {
        for (Map.Entry<String, String> header : headers) {
            if (PASSED_HEADER.matcher(header.getKey()).matches()) {
                response.putHeader(header.getKey(), header.getValue());
            }
        }
    }

    /** Of each provider that answers in time, the models that Sluice would send to it. */
    Uni<byte[]> models(String keyName) {
        var estimate = new RequestEstimate("(list)", new TokenDemand(0, 0), 0);
        var request = Request.standalone(Endpoint.MODELS, estimate, TIMEOUT, Request.Sender.withKey(keyName, null));
        List<Uni<Listing>> asked =
                providers.all().stream().map(provider -> ask(provider, request)).toList();
        return Uni.join().all(asked).andFailFast().map(Relay::merge);
    }

    private Uni<Listing> ask(Provider provider, Request request) {
        return new StandaloneRequest(store, loop, memory, request, new byte[0], null)
                .send(Uni.createFrom().item(QuotaPermit.unmetered(provider)))
                .map(outcome -> listing(provider, outcome))
                .ifNoItem()
                .after(WAIT_FOR_MODELS)
                .recoverWithItem(() -> new Listing(
                        List.of(),
                        new ApiError(504, "Provider " + provider.name() + " did not list its models in time.")));
    }

    private Listing listing(Provider provider, Outcome outcome) {
        ProviderFailure failure = outcome.failure();
        if (failure != null) {
            return new Listing(List.of(), refusalOf(failure));
        }
        JsonNode answer = Json.tree(outcome.body());
        List<JsonNode> routed = (answer.isArray() ? answer : answer.path("data"))
                .valueStream()
                .filter(model -> provider.equals(providers.find(model.path("id").asText())))
                .toList();
        return new Listing(routed, null);
    }

    private static byte[] merge(List<Listing> listings) {
        ApiError first = listings.get(0).failure();
        if (first != null && listings.stream().allMatch(listing -> listing.failure() != null)) {
            throw first;
        }
        ObjectNode list = Json.MAPPER.createObjectNode().put("object", "list");
        ArrayNode data = list.putArray("data");
        listings.forEach(listing -> data.addAll(listing.models()));
        return Json.bytes(list);
    }
}
