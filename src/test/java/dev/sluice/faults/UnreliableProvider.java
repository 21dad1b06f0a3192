package dev.sluice.faults;

import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.faults.History.Request;
import dev.sluice.testing.Call;
import dev.sluice.testing.Echo;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Gives every request an answer of its own, or sabotages it. Each replica calls it under a path of its own. */
final class UnreliableProvider implements AutoCloseable {
    static final List<Reply> RESETS =
            List.of(Reply.reset(), Reply.of(200, "{\"choices\":[").thenReset());
    static final List<Reply> STALLS = List.of(Reply.stall(), Reply.stallMidBody());
    static final List<Reply> GARBAGE = List.of(
            Reply.of(200, "<html>It works!</html>"),
            Reply.of(200, "{\"choices\":[{\"message\":"),
            Reply.of(200, ""),
            Reply.of(502, "\0\1\2"));

    private final MockProvider mock = new MockProvider();
    private final Map<Call, String> answers = new ConcurrentHashMap<>();
    private final Queue<Reply> sabotage = new ConcurrentLinkedQueue<>();
    private final Random latencies;
    private volatile String lastCaller = "";

    UnreliableProvider(long seed) {
        latencies = new Random(seed);
        mock.on(call -> true, this::reply);
    }

    String urlFor(String replica) {
        return mock.url("/" + replica + "/v1");
    }

    /** The replica that sent the last request. */
    String lastCaller() {
        return lastCaller;
    }

    /** Spoils the next requests, and returns when it has. */
    void sabotage(List<Reply> ways, int requests, Random random) {
        random.ints(requests, 0, ways.size()).forEach(way -> sabotage.add(ways.get(way)));
        eventually(() ->
                assertThat(sabotage).as("replies that no request has come for").isEmpty());
    }

    List<Request> requests() {
        return mock.calls().stream().map(this::requestOf).toList();
    }

    @Override
    public void close() {
        mock.close();
    }

    private Reply reply(Call call) {
        lastCaller = replicaOf(call);
        Reply spoiled = sabotage.poll();
        if (spoiled != null) {
            return spoiled;
        }
        String answer = "answer " + answers.size() + " to " + call.prompt();
        answers.put(call, answer);
        return Reply.saying(answer).withAmpleQuota().after(Duration.ofMillis(latencies.nextInt(20, 900)));
    }

    private Request requestOf(Call call) {
        Instant end = call.answeredAt() != null ? call.answeredAt() : call.closedEarlyAt();
        return new Request(
                call.prompt(),
                replicaOf(call),
                answers.getOrDefault(call, ""),
                answers.containsKey(call) && call.answeredAt() != null ? Echo.INPUT_TOKENS + Echo.OUTPUT_TOKENS : 0,
                call.arrivedAt().toEpochMilli(),
                end == null ? Long.MAX_VALUE : end.toEpochMilli(),
                call.answeredAt() != null);
    }

    private static String replicaOf(Call call) {
        return call.path().split("/", -1)[1];
    }
}
