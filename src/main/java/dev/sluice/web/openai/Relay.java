package dev.sluice.web.openai;

import dev.sluice.intake.RequestLine;
import dev.sluice.intake.TaskParser;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.TokenDemand;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.CallerParts;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.wire.Fault;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.request.Outcome;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.ApiError;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.LiveCalls;
import dev.sluice.web.http.RequestBody;
import io.smallrye.mutiny.Uni;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Passes live calls to their providers, through the same quota and ledger as the backlog. */
@Singleton
public final class Relay {
    private static final Pattern PASSED_HEADER = Pattern.compile(
            "(x-)?request-id|retry-after(-ms)?|x-should-retry|(x|anthropic)-ratelimit-.*|openai-processing-ms",
            Pattern.CASE_INSENSITIVE);

    /** OpenAI's choice for a request that names no model. */
    private static final String MODERATION_MODEL = "omni-moderation-latest";

    /** A gateway that decodes a path would follow these to another of the provider's routes. */
    private static final Pattern DOT_SEGMENT = Pattern.compile("(^|[/\\\\])\\.{1,2}($|[/\\\\;])|%");

    private record Relayed(LiveCalls.Call call, @Nullable UsageQuestion question, Set<String> references) {}

    private final Providers providers;
    private final Origins origins;
    private final LiveCalls calls;
    private final LargeBodies largeBodies;
    private final UsageQuestion.Experience experience;

    Relay(Scheduler loop, Providers providers, Origins origins, LiveCalls calls, LargeBodies largeBodies) {
        this.origins = origins;
        this.largeBodies = largeBodies;

        this.providers = providers;
        this.calls = calls;
        this.experience = new UsageQuestion.Experience(loop);
    }

    Uni<Void> relay(Endpoint endpoint, RoutingContext context) {
        return RequestBody.parse(context.request(), TaskParser.MAX_BYTES, "A request", body -> read(endpoint, body))
                .call(relayed -> origins.requireOwn(Caller.of(context).tenant(), relayed.references()))
                .chain(relayed -> send(relayed.call(), relayed.question(), context));
    }

    private Relayed read(Endpoint endpoint, byte[] body) {
        RequestShape shape = RequestShape.of(
                endpoint == Endpoint.MODERATIONS ? RequestLine.withModel(body, MODERATION_MODEL) : body);
        var call = new LiveCalls.Call(endpoint, shape.target(endpoint, body.length, "model"), body);
        providers.require(call.estimate().model(), "model");
        return new Relayed(
                call,
                shape.stream() ? UsageQuestion.of(call, experience) : null,
                origins.referencesToCheck(endpoint, body));
    }

    private Uni<Void> send(LiveCalls.Call call, @Nullable UsageQuestion question, RoutingContext context) {
        var parts = new CallerParts("", "", context.request().headers());
        var stream = new RelayStream(call.endpoint(), parts, question, origins, context);
        return calls.send(call, stream, context, (outcome, answerMemory) -> {
            ProviderFailure failure = outcome.failure();
            return question != null && failure != null && question.withdrawAfter(failure)
                    ? send(call, question, context)
                    : finish(stream, outcome, context, answerMemory);
        });
    }

    /** Relays a call about one thing that a provider has. {@code label} stands for the model in the ledger. */
    Uni<Void> relayTo(Provider provider, Endpoint endpoint, String id, String label, RoutingContext context) {
        if (DOT_SEGMENT.matcher(id).find()) {
            throw ApiError.badField("id", "is not the id of a model or a response");
        }
        HttpServerRequest caller = context.request();
        var parts = new CallerParts(id, Objects.requireNonNullElse(caller.query(), ""), caller.headers());
        var stream = new RelayStream(endpoint, parts, null, origins, context);
        var call = new LiveCalls.Call(endpoint, unmetered(label), new byte[0]);
        return calls.sendTo(
                provider,
                call,
                stream,
                context,
                (outcome, answerMemory) -> finish(stream, outcome, context, answerMemory));
    }

    static RequestEstimate unmetered(String label) {
        return new RequestEstimate(label, new TokenDemand(0, 0), 0);
    }

    private Uni<Void> finish(
            RelayStream stream, Outcome outcome, RoutingContext context, MemoryBudget.Claim answerMemory) {
        if (!stream.endedInOrder()) {
            return answer(outcome, context.request(), answerMemory);
        }
        context.response().end();
        return Uni.createFrom().voidItem();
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
        response.setStatusCode(failure == null ? outcome.settlement().ending().status() : failure.status());
        return largeBodies.send(caller, json ? "application/json" : "text/plain", outcome.body(), answerMemory);
    }

    /** An answer that a filter or the cap left empty fails a task, but a live caller gets it as it is. */
    private static @Nullable ProviderFailure errorIn(Outcome outcome) {
        ProviderFailure failure = outcome.failure();
        Fault fault = failure == null ? null : failure.fault();
        return fault != null && fault.kind() == Kind.ANSWERED ? null : failure;
    }

    static ApiError refusalOf(ProviderFailure failure) {
        return new ApiError(
                failure.status() >= 400 ? failure.status() : LiveCalls.statusFor(failure), failure.detail());
    }

    static void passHeaders(MultiMap headers, HttpServerResponse response) {
        for (Map.Entry<String, String> header : headers) {
            if (PASSED_HEADER.matcher(header.getKey()).matches()) {
                response.putHeader(header.getKey(), header.getValue());
            }
        }
    }
}
