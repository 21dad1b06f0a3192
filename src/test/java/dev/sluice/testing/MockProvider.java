package dev.sluice.testing;

import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A scriptable OpenAI-compatible server on loopback, which logs every call. Unscripted calls get {@link Reply#echo()}
 * with an ample quota. It takes any path prefix, so one mock can stand for several providers or a callback's receiver.
 */
public final class MockProvider implements AutoCloseable {
    private record Rule(Predicate<Call> applies, Function<Call, Reply> script) {}

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    private final Deque<Rule> newestRuleFirst = new ConcurrentLinkedDeque<>();
    private final Queue<Call> calls = new ConcurrentLinkedQueue<>();
    private final AtomicInteger requestIds = new AtomicInteger();
    private final int port;

    public MockProvider() {
        this(new HttpServerOptions());
    }

    public MockProvider(HttpServerOptions options) {
        port = vertx.createHttpServer(options)
                .requestHandler(request -> request.body().onSuccess(body -> answer(request, body)))
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    public int port() {
        return port;
    }

    /** The base URL of a provider. */
    public String url() {
        return url("/v1");
    }

    public String url(String path) {
        return "http://127.0.0.1:" + port + path;
    }

    /** Scripts the calls that match. The newest matching script wins. It runs on the event loop and must not block. */
    public void on(Predicate<Call> applies, Function<Call, Reply> script) {
        newestRuleFirst.addFirst(new Rule(applies, script));
    }

    public void on(String model, Function<Call, Reply> script) {
        on(toModel(model), script);
    }

    /** Answers the model's next calls with these replies in turn, and all later ones with the last. */
    public void answer(String model, Reply... replies) {
        var next = new AtomicInteger();
        on(model, call -> replies[Math.min(next.getAndIncrement(), replies.length - 1)]);
    }

    public List<Call> calls() {
        return List.copyOf(calls);
    }

    public List<Call> calls(Predicate<Call> filter) {
        return calls.stream().filter(filter).toList();
    }

    public List<Call> calls(String model) {
        return calls(toModel(model));
    }

    public List<String> prompts(String model) {
        return calls(model).stream().map(Call::prompt).toList();
    }

    /** Waits for at least this many calls, and returns all there are. */
    public List<Call> awaitCalls(Predicate<Call> filter, int count) {
        eventually(() -> assertThat(calls(filter)).hasSizeGreaterThanOrEqualTo(count));
        return calls(filter);
    }

    public List<Call> awaitCalls(String model, int count) {
        return awaitCalls(toModel(model), count);
    }

    @Override
    public void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    private static Predicate<Call> toModel(String model) {
        return call -> call.model().equals(model);
    }

    private void answer(HttpServerRequest request, Buffer body) {
        var call = new Call(request, body.getBytes());
        request.response()
                .putHeader("x-request-id", "req_" + requestIds.incrementAndGet())
                .closeHandler(closed -> call.connectionClosed());
        // Chosen before the call is logged, so that a test which sees the call can safely change the script.
        Reply reply = newestRuleFirst.stream()
                .filter(rule -> rule.applies().test(call))
                .findFirst()
                .map(rule -> rule.script().apply(call))
                .orElseGet(() -> Reply.echo().withAmpleQuota());
        calls.add(call);
        reply.send(call, request, vertx.getOrCreateContext());
    }
}
