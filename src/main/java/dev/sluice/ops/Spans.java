package dev.sluice.ops;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.sluice.model.Failure;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.Tenant;
import dev.sluice.model.Usage;
import dev.sluice.provider.transport.EndedRequest;
import dev.sluice.provider.transport.Provider;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.web.http.Traceparent;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanKind;
import io.opentelemetry.api.trace.StatusCode;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.TextMapGetter;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.RoutingContext;
import java.net.URI;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A span for each call that starts work and, as its children, one for each of its tasks and provider requests. The
 * children are made when they end, from the stored parent, so a waiting task holds nothing and a restart loses nothing.
 */
final class Spans {
    private static final String HEADER = "traceparent";
    private static final Set<String> STARTS_WORK = Set.of(
            "/api/tasks",
            "/api/tasks/bulk",
            "/v1/batches",
            "/v1/chat/completions",
            "/v1/responses",
            "/v1/embeddings",
            "/v1/messages",
            "/v1/completions",
            "/v1/moderations");
    private static final AttributeKey<String> TASK_ID = AttributeKey.stringKey("sluice.task.id");
    private static final AttributeKey<String> GROUP = AttributeKey.stringKey("sluice.group");
    private static final AttributeKey<Long> STATUS = AttributeKey.longKey("http.response.status_code");

    private static final TextMapGetter<String> BARE_HEADER = new TextMapGetter<>() {
        @Override
        public Iterable<String> keys(String traceparent) {
            return List.of(HEADER);
        }

        @Override
        public @Nullable String get(@Nullable String traceparent, String key) {
            return key.equals(HEADER) ? traceparent : null;
        }
    };

    private final Tracer tracer;

    Spans(OpenTelemetry telemetry) {
        this.tracer = telemetry.getTracer("sluice");
    }

    static boolean startsWork(String path) {
        return STARTS_WORK.contains(path);
    }

    void onCall(RoutingContext call) {
        String route = call.normalizedPath();
        if (call.request().method().equals(HttpMethod.POST) && startsWork(route)) {
            Span span = tracer.spanBuilder("POST " + route)
                    .setParent(parent(call.request().getHeader(HEADER)))
                    .setSpanKind(SpanKind.SERVER)
                    .setAttribute("http.request.method", "POST")
                    .setAttribute("http.route", route)
                    .startSpan();
            if (span.getSpanContext().isSampled()) {
                W3CTraceContextPropagator.getInstance()
                        .inject(Context.root().with(span), call, (same, key, value) -> Traceparent.set(call, value));
                call.addEndHandler(end -> endCall(span, call, end.succeeded()));
            }
        }
        call.next();
    }

    private static void endCall(Span span, RoutingContext call, boolean answered) {
        int status = call.response().getStatusCode();
        if (answered) {
            span.setAttribute(STATUS, status);
        }
        if (!answered || status >= 500) {
            fail(span, answered ? String.valueOf(status) : "connection");
        }
        span.end();
    }

    void onChange(Task task) {
        TaskSpec spec = task.spec();
        if (!task.status().finished() || spec.traceparent() == null) {
            return;
        }
        Span span = tracer.spanBuilder("task " + spec.type().wireName())
                .setParent(parent(spec.traceparent()))
                .setSpanKind(SpanKind.CONSUMER)
                .setStartTimestamp(task.addedAt(), MILLISECONDS)
                .setAttribute(TASK_ID, Tenant.shown(spec.id()))
                .setAttribute("sluice.queue", spec.queue())
                .setAttribute("sluice.task.status", task.status().wireName())
                .setAttribute("sluice.task.attempts", task.attemptCounts().attempts())
                .startSpan();
        span.setAttribute(GROUP, Tenant.shownGroup(spec.group()));
        name(span, spec.tenant());
        if (task.startedAt() > 0) {
            span.addEvent("started", task.startedAt(), MILLISECONDS);
        }
        Failure failure = task.failure();
        if (failure != null) {
            fail(span, failure.code());
        }
        span.end(task.finishedAt(), MILLISECONDS);
    }

    void onRequest(Provider provider, EndedRequest request) {
        if (request.traceparent() == null) {
            return;
        }
        Ledger.Entry entry = request.entry();
        Ledger.Ending ending = request.ending();
        String operation = switch (request.endpoint()) {
            case CHAT, RESPONSES, MESSAGES -> "chat";
            case EMBEDDINGS -> "embeddings";
            case COMPLETIONS -> "text_completion";
            default -> entry.step();
        };
        URI address = provider.settings().baseUrl();
        Span span = tracer.spanBuilder(operation + " " + entry.model())
                .setParent(parent(request.traceparent()))
                .setSpanKind(SpanKind.CLIENT)
                .setStartTimestamp(request.began(), MILLISECONDS)
                .setAttribute("gen_ai.operation.name", operation)
                .setAttribute("gen_ai.provider.name", entry.provider())
                .setAttribute("gen_ai.request.model", entry.model())
                .setAttribute("sluice.step", entry.step())
                .setAttribute("sluice.attempt", request.attempt())
                .startSpan()
                .setAttribute("server.address", address.getHost())
                .setAttribute(TASK_ID, request.taskId() == null ? null : Tenant.shown(request.taskId()))
                .setAttribute("sluice.provider_request_id", ending.providerRequestId());
        name(span, Tenant.of(entry.keyName()));
        if (ending.status() > 0) {
            span.setAttribute(STATUS, ending.status());
        }
        Usage usage = ending.usage();
        if (usage != null) {
            span.setAttribute("gen_ai.usage.input_tokens", usage.inputTokens())
                    .setAttribute("gen_ai.usage.output_tokens", usage.outputTokens());
        }
        if (!request.answered()) {
            fail(span, ending.outcome());
        }
        span.end(request.began() + ending.durationMs(), MILLISECONDS);
    }

    private static void name(Span span, Tenant tenant) {
        if (!tenant.isDefault()) {
            span.setAttribute("sluice.tenant", tenant.name());
        }
    }

    /** The code alone, since an error's text can quote a prompt. */
    private static void fail(Span span, String code) {
        span.setStatus(StatusCode.ERROR).setAttribute("error.type", code);
    }

    /** A missing or malformed header begins a new trace. */
    private static Context parent(@Nullable String traceparent) {
        return W3CTraceContextPropagator.getInstance().extract(Context.root(), traceparent, BARE_HEADER);
    }
}
