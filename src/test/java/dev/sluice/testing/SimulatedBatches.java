package dev.sluice.testing;

import static dev.sluice.testing.Bodies.object;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import java.math.BigDecimal;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A provider with OpenAI's Files and Batch API beside its live routes, on loopback. It limits enqueued tokens, meets
 * the fates that a test deals out, and keeps its own bill. A batch moves on by one status each time that it is polled.
 */
public final class SimulatedBatches implements AutoCloseable {
    /** The body of {@code PUT /api/prices/{model}} that matches the bill. */
    public static final ObjectNode PRICE = object("input", 0.15, "output", 0.6, "flex", 0.5, "batch", 0.5);

    private static final BigDecimal INPUT_TOKEN = new BigDecimal("0.00000015");
    private static final BigDecimal OUTPUT_TOKEN = new BigDecimal("0.0000006");
    private static final BigDecimal HALF = new BigDecimal("0.5");
    private static final int LIST_PAGE = 2;
    private static final Pattern UPLOAD =
            Pattern.compile("(?s)name=.purpose.\\s+(\\w+).*?filename=\"(.*?)\".*?\r\n\r\n(.*)\r\n--");

    /** Whoever waits for the answer to a call. */
    public interface Caller {
        void answer(int status, byte[] body, Ending ending);
    }

    public enum Fate {
        COMPLETES,
        /** With half of its lines run. */
        EXPIRES,
        /** With no line run and no reason given. */
        FAILS,
        /** It completes, but the connection breaks in place of the answer to its creation. */
        CREATED_UNANSWERED,
        /** The connection breaks, and no batch is made. */
        NOT_CREATED;

        public static Fate any(Random random) {
            return List.of(values()).get(random.nextInt(values().length));
        }
    }

    /** Where a call can be left hanging. */
    public enum Stage {
        UPLOADING,
        UPLOADED,
        CREATING,
        CREATED,
        POLLING,
        HALF_DOWNLOADED,
        DELETING
    }

    /** What the model does with a request: the text that it says, or an error's status and code. */
    public record Said(int status, String text) {
        public static Said text(String text) {
            return new Said(200, text);
        }
    }

    /** A request that was answered and charged for, on the tier {@code standard}, {@code flex} or {@code batch}. */
    public record Charge(String prompt, String model, String tier, BigDecimal ordinary, BigDecimal billed) {}

    private record File(String name, byte[] content) {}

    private static final class Batch {
        final ObjectNode view;
        final List<JsonNode> lines;
        final long tokens;
        final Fate fate;

        Batch(ObjectNode view, List<JsonNode> lines, Fate fate) {
            this.view = view;
            this.lines = lines;
            this.tokens = lines.stream()
                    .mapToLong(line -> tokensIn(line.path("body")))
                    .sum();
            this.fate = fate;
        }

        String status() {
            return view.path("status").asText();
        }

        boolean active() {
            return List.of("validating", "in_progress", "cancelling").contains(status());
        }
    }

    public volatile Function<JsonNode, Said> model = request -> Said.text(promptOf(request));

    /** Gives a line's {@code response}. The usual one asks {@link #model}, and adds to the bill. */
    public volatile UnaryOperator<JsonNode> lineRunner = request -> run(request, "batch");

    /** By the number of the attempt to create a batch, from 0. */
    public volatile IntFunction<Fate> fates = number -> Fate.COMPLETES;

    /** The code with which validation refuses a request, or null. */
    public volatile Function<JsonNode, @Nullable String> validation = request -> null;

    /** Runs when a file has been kept, before the upload is answered. */
    public volatile Runnable onUpload = () -> {};

    public volatile long enqueuedLimit = Long.MAX_VALUE;

    /** While set, no batch ends. */
    public volatile boolean holding;

    /** The ids of batches that are not found, as with another account's key. */
    public volatile Set<String> hidden = Set.of();

    private final Vertx vertx = Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1));
    private final Map<String, File> files = new LinkedHashMap<>();
    private final Map<String, Batch> batches = new LinkedHashMap<>();
    private final List<Charge> charges = new ArrayList<>();
    private final Map<Stage, CompletableFuture<Void>> stalls = new HashMap<>();
    private final int port;
    private int ids;
    private int creations;

    public SimulatedBatches() {
        port = vertx.createHttpServer()
                .requestHandler(this::receive)
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    public String url() {
        return "http://127.0.0.1:" + port + "/v1";
    }

    public static String promptOf(JsonNode request) {
        JsonNode messages = request.path("messages");
        JsonNode input = request.path("input");
        return messages.isArray()
                ? messages.path(messages.size() - 1).path("content").asText()
                : (input.isArray() ? input.path(0) : input).asText();
    }

    /** Never answers the next call that reaches this stage, and completes then. */
    public synchronized CompletableFuture<Void> stallAt(Stage stage) {
        return stalls.computeIfAbsent(stage, absent -> new CompletableFuture<>());
    }

    /** The bill so far. */
    public synchronized List<Charge> charges() {
        return List.copyOf(charges);
    }

    /** The bill once every batch has run, also one that its maker has forgotten. */
    public synchronized List<Charge> finalCharges() {
        batches.values().stream().filter(Batch::active).forEach(this::finish);
        return charges();
    }

    public static BigDecimal total(List<Charge> charges, Function<Charge, BigDecimal> amount) {
        return charges.stream().map(amount).reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    /** The status of each batch, oldest first. */
    public synchronized List<String> statuses() {
        return batches.values().stream().map(Batch::status).toList();
    }

    public synchronized String lastBatchId() {
        return List.copyOf(batches.keySet()).get(batches.size() - 1);
    }

    /** The request bodies of each batch, oldest first. */
    public synchronized List<List<JsonNode>> inputs() {
        return batches.values().stream()
                .map(batch ->
                        batch.lines.stream().map(line -> line.path("body")).toList())
                .toList();
    }

    public synchronized long enqueued() {
        return batches.values().stream()
                .filter(Batch::active)
                .mapToLong(batch -> batch.tokens)
                .sum();
    }

    public synchronized List<String> fileNames() {
        return files.values().stream().map(File::name).toList();
    }

    @Override
    public void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    private synchronized boolean stalled(Stage stage) {
        CompletableFuture<Void> stall = stalls.remove(stage);
        return stall != null && stall.complete(null);
    }

    /** Answers a call that came some other way than to its own port. */
    public void serve(String method, URI uri, String body, Caller caller) {
        Matcher upload = UPLOAD.matcher(body);
        if (uri.getPath().equals("/v1/files") && upload.find()) {
            keep(
                    caller,
                    upload.group(1),
                    new File(upload.group(2), upload.group(3).getBytes(UTF_8)));
        } else {
            route(method, uri, body, caller);
        }
    }

    private void receive(HttpServerRequest request) {
        Caller caller = (status, body, ending) -> ending.send(request, status, body);
        if (!(request.method() + request.path()).equals("POST/v1/files")) {
            request.body()
                    .onSuccess(
                            body -> route(request.method().name(), URI.create(request.uri()), body.toString(), caller));
        } else if (!stalled(Stage.UPLOADING)) {
            request.setExpectMultipart(true).uploadHandler(upload -> {
                Buffer content = Buffer.buffer();
                upload.handler(content::appendBuffer);
                request.endHandler(end -> keep(
                        caller, request.getFormAttribute("purpose"), new File(upload.filename(), content.getBytes())));
            });
        }
    }

    private synchronized void keep(Caller caller, @Nullable String purpose, File file) {
        if (!"batch".equals(purpose)) {
            answer(caller, 400, error("invalid_value", "The purpose must be batch."));
            return;
        }
        String id = store(file);
        onUpload.run();
        if (!stalled(Stage.UPLOADED)) {
            answer(caller, 200, object("id", id));
        }
    }

    private String store(File file) {
        String id = "file-" + ++ids;
        files.put(id, file);
        return id;
    }

    private synchronized void route(String method, URI uri, String body, Caller caller) {
        String[] path = uri.getPath().split("/", -1);
        String id = path.length > 3 ? path[3] : "";
        String route = method + " " + uri.getPath().replaceFirst("(file|batch)-\\d+", "*");
        if (route.contains("*") && (hidden.contains(id) || !(files.containsKey(id) || batches.containsKey(id)))) {
            answer(caller, 404, error("not_found", "No such object: " + id));
            return;
        }
        switch (route) {
            case "GET /v1/files" ->
                list(
                        caller,
                        uri,
                        files.entrySet().stream()
                                .map(file -> object("id", file.getKey(), "filename", file.getValue().name))
                                .toList());
            case "GET /v1/files/*/content" -> download(caller, files.get(id).content);
            case "DELETE /v1/files/*" -> {
                if (!stalled(Stage.DELETING)) {
                    files.remove(id);
                    answer(caller, 200, object("id", id, "deleted", true));
                }
            }
            case "POST /v1/batches" -> create(caller, Bodies.parse(body));
            case "GET /v1/batches" ->
                list(
                        caller,
                        uri,
                        batches.values().stream().map(batch -> batch.view).toList());
            case "GET /v1/batches/*" -> poll(caller, batches.get(id));
            case "POST /v1/batches/*/cancel" -> {
                Batch batch = batches.get(id);
                answer(
                        caller,
                        batch.active() ? 200 : 409,
                        batch.active() ? batch.view.put("status", "cancelling") : object());
            }
            default -> {
                JsonNode asked = Bodies.parse(body);
                JsonNode response = run(asked, asked.path("service_tier").asText("standard"));
                answer(caller, response.path("status_code").asInt(), response.path("body"));
            }
        }
    }

    /** Newest first, in pages so small that every search has to turn some. */
    private static void list(Caller caller, URI uri, List<ObjectNode> oldestFirst) {
        String after = uri.toString().contains("after=")
                ? uri.getQuery().replaceFirst(".*after=", "")
                : "none-" + Integer.MAX_VALUE;
        Function<String, Integer> number = id -> Integer.valueOf(id.substring(id.indexOf('-') + 1));
        List<ObjectNode> rest = oldestFirst.stream()
                .filter(item -> number.apply(item.path("id").asText()) < number.apply(after))
                .sorted(Comparator.comparing(
                        item -> -number.apply(item.path("id").asText())))
                .toList();
        answer(
                caller,
                200,
                object("data", rest.stream().limit(LIST_PAGE).toList(), "has_more", rest.size() > LIST_PAGE));
    }

    private void download(Caller caller, byte[] content) {
        if (stalled(Stage.HALF_DOWNLOADED)) {
            caller.answer(200, Arrays.copyOf(content, content.length / 2), Ending.STALL);
        } else {
            caller.answer(200, content, Ending.COMPLETE);
        }
    }

    private void create(Caller caller, JsonNode asked) {
        if (stalled(Stage.CREATING)) {
            return;
        }
        Fate fate = fates.apply(creations++);
        if (fate == Fate.NOT_CREATED) {
            caller.answer(0, new byte[0], Ending.RESET);
            return;
        }
        File input = files.getOrDefault(asked.path("input_file_id").asText(), new File("", new byte[0]));
        List<JsonNode> lines =
                new String(input.content, UTF_8).lines().map(Bodies::parse).toList();
        ObjectNode view = object("id", "batch-" + ++ids, "status", "validating").setAll((ObjectNode) asked);
        var batch = new Batch(view, lines, fate);
        List<JsonNode> errors = objectionsTo(batch);
        batches.put(view.path("id").asText(), batch);
        ObjectNode receipt = view.deepCopy();
        if (!errors.isEmpty()) {
            view.put("status", "failed").set("errors", object("data", errors));
        }
        if (fate == Fate.CREATED_UNANSWERED) {
            caller.answer(0, new byte[0], Ending.RESET);
        } else if (!stalled(Stage.CREATED)) {
            answer(caller, 200, receipt);
        }
    }

    private List<JsonNode> objectionsTo(Batch batch) {
        List<JsonNode> errors = new ArrayList<>();
        for (int i = 0; i < batch.lines.size(); i++) {
            JsonNode line = batch.lines.get(i);
            String code = !line.path("url").equals(batch.view.path("endpoint"))
                    ? "invalid_url"
                    : !line.at("/body/model").equals(batch.lines.get(0).at("/body/model"))
                            ? "mismatched_model"
                            : validation.apply(line.path("body"));
            if (code != null) {
                errors.add(object("code", code, "message", "The line is refused.", "line", i + 1));
            }
        }
        if (batch.lines.isEmpty() || batch.lines.size() > 50_000) {
            errors.add(object("code", "invalid_request", "message", "The file has too few lines, or too many."));
        } else if (enqueued() + batch.tokens > enqueuedLimit) {
            errors.add(object(
                    "code",
                    "token_limit_exceeded",
                    "message",
                    String.format(Locale.ROOT, "The queue is full. Limit: %,d enqueued tokens.", enqueuedLimit)));
        }
        return errors;
    }

    private void poll(Caller caller, Batch batch) {
        if (batch.status().equals("validating")) {
            batch.view.put("status", "in_progress");
        } else if (batch.active() && !holding) {
            finish(batch);
        }
        if (!stalled(Stage.POLLING)) {
            answer(caller, 200, batch.view);
        }
    }

    private void finish(Batch batch) {
        boolean cancelled = batch.status().equals("cancelling");
        if (batch.fate == Fate.FAILS) {
            batch.view.put("status", "failed");
            return;
        }
        boolean cutShort = cancelled || batch.fate == Fate.EXPIRES;
        int run = cutShort ? batch.lines.size() / 2 : batch.lines.size();
        List<JsonNode> output = new ArrayList<>();
        List<JsonNode> errors = new ArrayList<>();
        for (int i = 0; i < batch.lines.size(); i++) {
            JsonNode line = batch.lines.get(i);
            ObjectNode result = object("custom_id", line.path("custom_id"), "response", null, "error", null);
            if (i < run) {
                JsonNode response = lineRunner.apply(line.path("body"));
                (response.path("status_code").asInt() == 200 ? output : errors).add(result.set("response", response));
            } else if (!cancelled) {
                errors.add(result.set("error", object("code", "batch_expired", "message", "Time ran out.")));
            }
        }
        Collections.shuffle(output, new Random(ids));
        batch.view
                .put("status", cancelled ? "cancelled" : cutShort ? "expired" : "completed")
                .put("output_file_id", resultFile(output))
                .put("error_file_id", resultFile(errors))
                .set("request_counts", object("completed", output.size(), "failed", errors.size()));
    }

    private @Nullable String resultFile(List<JsonNode> lines) {
        return lines.isEmpty()
                ? null
                : store(new File("results.jsonl", Bodies.lines(lines).getBytes(UTF_8)));
    }

    private JsonNode run(JsonNode request, String tier) {
        Said said = model.apply(request);
        if (said.status != 200) {
            return object("status_code", said.status, "body", error(said.text, "The request met " + said.text + "."));
        }
        boolean chat = request.has("messages");
        long input = tokensIn(request);
        long output = chat ? 1 + said.text.length() / 3 : 0;
        BigDecimal ordinary =
                INPUT_TOKEN.multiply(BigDecimal.valueOf(input)).add(OUTPUT_TOKEN.multiply(BigDecimal.valueOf(output)));
        charges.add(new Charge(
                promptOf(request),
                request.path("model").asText(),
                tier,
                ordinary,
                tier.equals("standard") ? ordinary : ordinary.multiply(HALF)));
        ObjectNode body = chat
                ? object(
                        "choices",
                        List.of(object(
                                "message", object("role", "assistant", "content", said.text), "finish_reason", "stop")))
                : object(
                        "data",
                        IntStream.range(0, Math.max(1, request.path("input").size()))
                                .mapToObj(i -> object("index", i, "embedding", Echo.embedding(said.text)))
                                .toList());
        body.put("service_tier", tier.equals("flex") ? "flex" : "default")
                .set("usage", object("prompt_tokens", input, "completion_tokens", output));
        return object("status_code", 200, "request_id", "req_" + charges.size(), "body", body);
    }

    /** A third more than Sluice would guess. */
    private static long tokensIn(JsonNode request) {
        return 2L
                + (request.path("messages").findValuesAsText("content").toString() + request.path("input")).length()
                        / 3;
    }

    private static JsonNode error(String code, String message) {
        return object("error", object("code", code, "message", message));
    }

    private static void answer(Caller caller, int status, JsonNode body) {
        caller.answer(status, Json.bytes(body), Ending.COMPLETE);
    }
}
