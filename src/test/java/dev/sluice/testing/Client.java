package dev.sluice.testing;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.sluice.support.json.Json;
import io.restassured.RestAssured;
import io.restassured.config.HttpClientConfig;
import io.restassured.config.RestAssuredConfig;
import io.restassured.response.Response;
import io.restassured.specification.RequestSpecification;
import java.net.URI;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/** Calls one Sluice. Paths are sent as given. The named calls fail the test on an unexpected status. */
public final class Client {
    public static final String JSON = "application/json";
    public static final String JSON_LINES = "application/x-ndjson";

    private static final long WAIT_SECONDS = Patience.LIMIT.toSeconds();
    private static final RestAssuredConfig CONFIG = RestAssuredConfig.config()
            .httpClient(HttpClientConfig.httpClientConfig()
                    .setParam("http.socket.timeout", (int) (2 * Patience.LIMIT.toMillis())));

    private final int port;
    private final Map<String, String> headers;

    public Client(int port) {
        this(port, Map.of());
    }

    private Client(int port, Map<String, String> headers) {
        this.port = port;
        this.headers = headers;
    }

    /** A client that also sends this header. */
    public Client with(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(name, value);
        return new Client(port, more);
    }

    public Client withKey(String key) {
        return with("Authorization", "Bearer " + key);
    }

    public URI uri(String path) {
        return URI.create("http://127.0.0.1:" + port + path);
    }

    /** The bare REST Assured request, for what the methods here do not cover. */
    public RequestSpecification request() {
        return RestAssured.given()
                .config(CONFIG)
                .baseUri("http://127.0.0.1")
                .port(port)
                .basePath("")
                .urlEncodingEnabled(false)
                .headers(headers);
    }

    public Answer get(String path) {
        return read(request().get(path));
    }

    public Answer delete(String path) {
        return read(request().delete(path));
    }

    public Answer post(String path) {
        return read(request().noContentType().post(path));
    }

    public Answer post(String path, JsonNode body) {
        return send("POST", path, JSON, Json.bytes(body));
    }

    public Answer post(String path, String contentType, String body) {
        return send("POST", path, contentType, body.getBytes(UTF_8));
    }

    public Answer put(String path, JsonNode body) {
        return send("PUT", path, JSON, Json.bytes(body));
    }

    public Answer send(String method, String path, String contentType, byte[] body) {
        return read(request().contentType(contentType).body(body).request(method, path));
    }

    public SseReader stream(String path) {
        return new SseReader(uri(path), headers);
    }

    public static String taskPath(String id) {
        return "/api/tasks/" + URLEncoder.encode(id, UTF_8).replace("+", "%20");
    }

    /** Submits a new task and returns its id. */
    public String submit(JsonNode task) {
        return post("/api/tasks", task).expect(202).path("id").asText();
    }

    public JsonNode submitAll(List<? extends JsonNode> tasks) {
        return post("/api/tasks/bulk", JSON_LINES, Bodies.lines(tasks)).expect(202);
    }

    /** Submits a new task and returns it once it has completed. */
    public JsonNode complete(JsonNode task) {
        return await(submit(task), "completed");
    }

    public JsonNode task(String id) {
        return get(taskPath(id)).expect(200);
    }

    public String status(String id) {
        return task(id).path("status").asText();
    }

    /** Waits for a task to finish, checks how it did, and returns it. */
    public JsonNode await(String id, String status) {
        JsonNode task = get(taskPath(id) + "?wait=" + WAIT_SECONDS).expect(200);
        assertThat(task.path("status").asText())
                .as(() -> "status of %.2000s".formatted(task))
                .isEqualTo(status);
        return task;
    }

    public JsonNode cancel(String id) {
        return post(taskPath(id) + "/cancel").expect(200);
    }

    public JsonNode retry(String id) {
        return post(taskPath(id) + "/retry").expect(200);
    }

    /** A task's rows in the ledger. */
    public JsonNode requests(String id) {
        return get(taskPath(id) + "/requests").expect(200).path("items");
    }

    /** Every task that matches a query such as {@code group=g}, through all its pages. */
    public List<JsonNode> list(String query) {
        List<JsonNode> tasks = new ArrayList<>();
        String after = "";
        while (true) {
            JsonNode page = get("/api/tasks?" + query + after).expect(200);
            page.path("items").forEach(tasks::add);
            if (page.path("items").isEmpty() || !page.hasNonNull("next")) {
                return tasks;
            }
            after = "&after=" + URLEncoder.encode(page.path("next").asText(), UTF_8);
        }
    }

    public List<String> ids(String query) {
        return each(list(query), "id");
    }

    /** Creates a queue, or changes these settings: names and values in turn. */
    /** What all requests to the model have used, or a missing node. */
    public JsonNode usageOf(String model) {
        return get("/api/usage?by=model")
                .expect(200)
                .path("items")
                .valueStream()
                .filter(sum -> sum.path("model").asText().equals(model))
                .findAny()
                .orElse(MissingNode.getInstance());
    }

    public JsonNode setQueue(String name, Object... settings) {
        return put("/api/queues/" + name, Bodies.object(settings)).expect(200);
    }

    public JsonNode snapshot(String query) {
        return get("/api/queue/status?" + query).expect(200);
    }

    /** Waits until one of a snapshot's counts has this value, and returns the snapshot. */
    public JsonNode awaitCount(String query, String count, int value) {
        return awaitSnapshot(query, "/" + count, String.valueOf(value));
    }

    /** Waits until a snapshot gives this reason for waiting, and returns its {@code waiting}. */
    public JsonNode awaitWaiting(String query, String reason) {
        return awaitSnapshot(query, "/waiting/reason", reason).path("waiting");
    }

    private JsonNode awaitSnapshot(String query, String pointer, String value) {
        var latest = new AtomicReference<JsonNode>();
        eventually(() -> {
            latest.set(snapshot(query));
            assertThat(latest.get().at(pointer).asText())
                    .as("%s in %.2000s", pointer, latest.get())
                    .isEqualTo(value);
        });
        return latest.get();
    }

    private static Answer read(Response response) {
        return new Answer(response.statusCode(), response.headers(), response.asByteArray());
    }
}
