package dev.sluice.faults;

import static dev.sluice.testing.Bodies.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.sluice.faults.History.Request;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Ending;
import dev.sluice.testing.SimulatedBatches;
import dev.sluice.testing.SimulatedBatches.Fate;
import io.vertx.core.MultiMap;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every provider of a run, with its Batch API and its bill, and the receiver of callbacks. It only says how each call
 * is to be answered, so that a real server and a simulated network can both carry it.
 */
final class UnreliableProvider implements AutoCloseable {
    /** With the status 0, nothing is written before the ending. */
    record Spoilt(int status, String body, Ending ending) {}

    static final List<Spoilt> RESETS =
            List.of(new Spoilt(0, "", Ending.RESET), new Spoilt(200, "{\"choices\":[", Ending.RESET));
    static final List<Spoilt> STALLS =
            List.of(new Spoilt(0, "", Ending.STALL), new Spoilt(200, "{\"choices\":[", Ending.STALL));
    static final List<Spoilt> GARBAGE = List.of(
            new Spoilt(200, "<html>It works!</html>", Ending.COMPLETE),
            new Spoilt(200, "{\"choices\":[{\"message\":", Ending.COMPLETE),
            new Spoilt(200, "", Ending.COMPLETE),
            new Spoilt(502, "\0\1\2", Ending.COMPLETE));

    /** A stalled connection is then cut. That is after a task's time-out, and long before that of a job's row. */
    static final long STALL_MS = 4500;

    private static final int LARGEST_PACK = 7;
    private static final JsonNode TOO_MANY = object("error", object("message", "There are too many inputs."));

    /** One call, and how to answer it. Whoever carries it tells how that ended. */
    final class Exchange {
        final String id = "req_" + exchanges.size();
        int status;
        byte[] body = {};
        Ending ending = Ending.COMPLETE;
        long delayMs = 1;

        private final long arrivedAt = clock.getAsLong();
        private final String sender;
        private JsonNode request = MissingNode.getInstance();
        private Model.@Nullable Answer answer;
        private volatile long endedAt = Long.MAX_VALUE;
        private volatile boolean answered;

        private Exchange(String sender) {
            this.sender = sender;
            exchanges.add(this);
        }

        MultiMap headers() {
            return MultiMap.caseInsensitiveMultiMap()
                    .set("x-request-id", id)
                    .set("x-ratelimit-limit-requests", "600000")
                    .set("x-ratelimit-remaining-requests", "599990")
                    .set("x-ratelimit-reset-requests", "1ms");
        }

        boolean isOver() {
            return endedAt != Long.MAX_VALUE;
        }

        /** With the answer written whole, or with the connection closed from either end. */
        void end(boolean whole) {
            if (!isOver()) {
                answered = whole;
                endedAt = clock.getAsLong();
            }
        }

        private void reply(int newStatus, byte[] newBody, Ending newEnding) {
            status = newStatus;
            body = newBody;
            ending = newEnding;
        }

        /** It bills for a request with a cap although the caller has hung up, which is the worst that a budget allows for. */
        private Stream<Request> requests() {
            List<Model.Question> questions = request.isMissingNode() ? List.of() : Model.questionsIn(request);
            return IntStream.range(0, questions.size())
                    .mapToObj(i -> new Request(
                            id,
                            questions.get(i).work(),
                            questions.get(i).text(),
                            request.path("model").asText(),
                            sender,
                            answer == null ? "" : answer.numbers().get(i),
                            answer != null && answered ? answer.tokens() : 0,
                            answer != null
                                            && (answered
                                                    || answer.capped()
                                                    || answer.numbers().contains(""))
                                    ? answer.cost()
                                    : 0,
                            arrivedAt,
                            endedAt,
                            answered));
        }
    }

    final Queue<String> findings = new ConcurrentLinkedQueue<>();
    final Receiver receiver;

    private final LongSupplier clock;
    private final Random random;
    private final Model model = new Model();
    private final SimulatedBatches batches = new SimulatedBatches();
    private final List<Exchange> exchanges = new ArrayList<>();
    private final Queue<Spoilt> sabotage = new ConcurrentLinkedQueue<>();
    private volatile String lastCaller = "";

    UnreliableProvider(LongSupplier clock, long seed) {
        this.clock = clock;
        this.random = new Random(seed);
        this.receiver = new Receiver(random, findings::add);
        batches.lineRunner = this::runLine;
        batches.enqueuedLimit = 4000;
        batches.fates = number -> random.nextInt(6) == 0 ? Fate.any(random) : Fate.COMPLETES;
    }

    /** The process that sent the last request for a task. */
    String lastCaller() {
        return lastCaller;
    }

    /** Spoils the next requests, and returns when it has. */
    void sabotage(Fault fault, Random ways, Deployment time) {
        List<Spoilt> kinds =
                fault == Fault.PROVIDER_RESETS ? RESETS : fault == Fault.PROVIDER_STALLS ? STALLS : GARBAGE;
        ways.ints(ways.nextInt(2, kinds.equals(STALLS) ? 5 : 9), 0, kinds.size())
                .forEach(way -> sabotage.add(kinds.get(way)));
        assertThat(time.await(sabotage::isEmpty))
                .as("requests have come to be spoiled")
                .isTrue();
    }

    /** Whether Sluice has settled every batch, after which it deletes the files. */
    boolean holdsNoFiles() {
        return batches.fileNames().isEmpty();
    }

    synchronized List<Request> requests() {
        return exchanges.stream().flatMap(Exchange::requests).toList();
    }

    synchronized Exchange receive(String method, String uri, MultiMap headers, String body) {
        String[] path = uri.split("/", 3);
        var exchange = new Exchange(path[1]);
        if (Marks.tenantsIn(body).size() > 1) {
            findings.add("tenants: one call to " + uri + " has " + Marks.keysIn(body));
        }
        if (uri.startsWith(Receiver.PATH)) {
            exchange.status = receiver.receive(uri, headers, body);
            exchange.delayMs = random.nextInt(1, 100);
        } else if (path[2].matches("v1/(files|batches).*")) {
            serveBatches(exchange, method, URI.create("/" + path[2]), body);
        } else {
            ask(exchange, Bodies.parse(body));
        }
        return exchange;
    }

    @Override
    public void close() {
        batches.close();
    }

    private void ask(Exchange exchange, JsonNode request) {
        exchange.request = request;
        if (!request.path("model").asText().equals(Limits.LIVE_MODEL)) {
            lastCaller = exchange.sender;
        }
        Spoilt spoilt = sabotage.poll();
        if (spoilt != null) {
            exchange.reply(spoilt.status, spoilt.body.getBytes(UTF_8), spoilt.ending);
        } else if (request.path("input").size() > LARGEST_PACK) {
            exchange.reply(400, Json.bytes(TOO_MANY), Ending.COMPLETE);
        } else {
            exchange.answer = model.answer(request, false);
            exchange.reply(200, Json.bytes(exchange.answer.body()), Ending.COMPLETE);
            exchange.delayMs = random.nextInt(20, 600);
        }
    }

    /** Now and then a call has its effect, and its answer breaks off. */
    private void serveBatches(Exchange exchange, String method, URI uri, String body) {
        batches.serve(method, uri, body, exchange::reply);
        exchange.delayMs = random.nextInt(1, 15);
        if (random.nextInt(40) == 0) {
            exchange.reply(exchange.status, Arrays.copyOf(exchange.body, exchange.body.length / 2), Ending.RESET);
        }
    }

    private JsonNode runLine(JsonNode request) {
        var line = new Exchange(Request.IN_BATCH);
        line.request = request;
        line.end(true);
        if (random.nextInt(30) == 0) {
            return object(
                    "status_code",
                    500,
                    "request_id",
                    line.id,
                    "body",
                    object("error", object("message", "The server had an error.")));
        }
        line.answer = model.answer(request, true);
        return object("status_code", 200, "request_id", line.id, "body", line.answer.body());
    }
}
