package dev.sluice.ops;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.sluice.model.Waiting;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.Reply;
import dev.sluice.web.api.SubmitRoute;
import io.quarkus.test.junit.QuarkusTest;
import io.restassured.response.Response;
import jakarta.ws.rs.HttpMethod;
import jakarta.ws.rs.Path;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jboss.resteasy.reactive.RestQuery;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The generated document must tell the truth about the running service. */
@QuarkusTest
class OpenApiTest extends HttpTest {
    private static final Set<String> SERVED_BY_QUARKUS =
            Set.of("GET /q/health/live", "GET /q/health/ready", "GET /q/metrics", "GET /q/openapi");

    private Contract contract;

    @BeforeEach
    void fetchDocument() {
        contract = new Contract(api.get("/q/openapi?format=json").expect(200));
    }

    @Test
    void itIsServedAsYamlAndAsJson() throws IOException {
        JsonNode json = api.with("Accept", Client.JSON).get("/q/openapi").expect(200);

        assertThat(new YAMLMapper().readTree(api.get("/q/openapi").body())).isEqualTo(json);
        assertThat(json.findValuesAsText("$ref")).allSatisfy(reference -> json.requiredAt(reference.substring(1)));
        assertThat(json.at("/components/schemas").fieldNames())
                .toIterable()
                .allSatisfy(schema -> assertThat(json.findValuesAsText("$ref"))
                        .as("references")
                        .contains("#/components/schemas/" + schema));
        assertThat(json.findValuesAsText("operationId")).doesNotHaveDuplicates();
        assertThat(api.with("Accept", Client.JSON).get("/q/openapi?format=yaml").header("Content-Type"))
                .startsWith("application/yaml");
        api.get("/q/swagger-ui").expect(404);
        api.get("/q/openapi?format=xml").expectProblem(400, "format");
    }

    @Test
    void itHasTheRoutesAndQueryParametersOfTheCodeAndNoOthers() {
        Map<String, Set<String>> documented = new TreeMap<>();
        contract.operations.forEach((name, operation) -> documented.put(
                name,
                new TreeSet<>(operation
                        .path("parameters")
                        .valueStream()
                        .map(contract::resolve)
                        .filter(parameter -> parameter.path("in").asText().equals("query"))
                        .map(parameter -> parameter.path("name").asText())
                        .toList())));
        documented.keySet().removeAll(SERVED_BY_QUARKUS);

        assertThat(documented).containsExactlyInAnyOrderEntriesOf(routesInTheCode());
    }

    @Test
    void itHasEveryReasonForWaiting() {
        assertThat(contract.document().at("/components/schemas/Reason/enum"))
                .map(JsonNode::asText)
                .containsExactlyElementsOf(Stream.of(Waiting.Reason.values())
                        .map(Waiting.Reason::wireName)
                        .toList());
    }

    @Test
    void aFieldIsRequiredAndMayBeNullAsItsViewSays() {
        JsonNode schema = contract.document().at("/components/schemas/Task");
        var task = (ObjectNode) api.complete(chat("nulls"));

        contract.validate(
                "task",
                schema,
                task.deepCopy().putNull("usage").putNull("duration").without("input"));
        for (JsonNode wrong : List.<JsonNode>of(
                task.deepCopy().putNull("queue"),
                task.deepCopy().without("group"),
                task.deepCopy().put("status", "COMPLETED"))) {
            assertThatThrownBy(() -> contract.validate("task", schema, wrong)).isInstanceOf(AssertionError.class);
        }
    }

    @Test
    void answersAreJsonWhateverTheCallerAccepts() {
        contract.check("GET /api/queues", 200, api.with("Accept", "text/html").get("/api/queues"));
        contract.check("GET /v1/batches", 200, api.with("Accept", "text/plain").get("/v1/batches"));
    }

    @Test
    void itsExamplesFitTheirSchemas() {
        List<JsonNode> described = contract.document().findParents("schema");
        assertThat(described).filteredOn(parent -> parent.has("example")).hasSizeGreaterThan(10);
        for (JsonNode parent : described) {
            Stream.concat(
                            Stream.ofNullable(parent.get("example")),
                            parent.path("examples").findValues("value").stream())
                    .forEach(example -> contract.validate("example", parent.path("schema"), example));
        }
        for (JsonNode schema : contract.document().at("/components/schemas")) {
            schema.path("examples").forEach(example -> contract.validate("example", schema, example));
        }
    }

    @Test
    void aFieldThatItLacksIsNoticed() {
        JsonNode schema = contract.document().at("/components/responses/Task/content/application~1json/schema");
        var task = (ObjectNode) api.complete(chat("extra"));
        task.withObject("usage").put("surprise", 1);

        assertThatThrownBy(() -> contract.validate("task", schema, task)).hasMessageContaining("surprise");
    }

    @Test
    void realAnswersOfEveryOperationFitIt() {
        submitTasks();
        readAndWatch();
        steerAndErase();
        relay();
        runABatch();
        runAJob();
        searchNotes();
        SERVED_BY_QUARKUS.forEach(operation -> call(operation, 200, ""));

        call("GET /api/me", 200, "");
        call("GET /api/tenants", 200, "");
        call("GET /api/tenants/{name}", 200, "", "default");
        // This service has no keys, and so can have no tenants. TenantsIT holds these routes to the document.
        contract.check("PUT /api/tenants/{name}", 409, api.put("/api/tenants/" + name, object()));

        assertThat(contract.operations.keySet())
                .filteredOn(operation -> !contract.checked.contains(operation))
                .containsExactly(
                        "DELETE /api/tenants/{name}",
                        "DELETE /api/tenants/{name}/keys/{id}",
                        "GET /api/tenants/{name}/keys",
                        "POST /api/tenants/{name}/keys",
                        "PUT /api/tenants/{name}");
    }

    private void searchNotes() {
        provider.answer(model + "-scribe", Reply.saying("{\"title\": \"Title\", \"summary\": \"Summary.\"}"));
        JsonNode input = object(
                "text",
                "Text.",
                "collection",
                name,
                "chatModel",
                model + "-scribe",
                "embeddingModel",
                model + "-embedder");
        api.complete(object("type", "digest", "queue", "bulk", "input", input));
        String path = "/api/collections/" + name + "/search";
        JsonNode collections = call("GET /api/collections", 200, "").json().path("items");
        assertThat(collections).contains(object("name", name, "model", model + "-embedder", "notes", 1));
        contract.check("POST /api/collections/{name}/search", 200, api.post(path, object("query", "Text.")));
    }

    @Test
    void aPipelineFitsTheDocument() {
        JsonNode step = object("name", "reply", "model", model, "prompt", "{{item}}", "forEach", "texts");
        JsonNode input = object("steps", List.of(step), "row", object("texts", List.of("Text.")));
        JsonNode task = object("type", "pipeline", "queue", name, "input", input);

        contract.validate("a pipeline", contract.document().at("/components/schemas/NewTask"), task);
        String path = "/api/tasks/" + api.complete(task).path("id").asText();
        contract.check("GET /api/tasks/{id}", 200, api.get(path));
    }

    private void submitTasks() {
        provider.on(call -> call.prompt().equals(id("bad")), call -> Reply.error(400, "invalid_request_error", "No."));
        contract.check("PUT /api/queues/{name}", 200, api.put("/api/queues/" + name, object("concurrency", 4)));
        contract.check("PUT /api/queues/{name}", 400, api.put("/api/queues/" + name, object("concurrency", 0)));
        contract.check("POST /api/tasks", 202, api.post("/api/tasks?wait=60", chat("done")));
        contract.check("POST /api/tasks", 200, api.post("/api/tasks", chat("done")));
        contract.check(
                "POST /api/tasks", 409, api.post("/api/tasks", chat("other").put("id", id("done"))));
        List<ObjectNode> tasks = List.of(
                chat(id("bad")),
                chat("later").put("notBefore", "2100-01-01T00:00:00Z").put("timeout", 0.5));
        contract.check(
                "POST /api/tasks/bulk", 200, api.post("/api/tasks/bulk?dryRun=true", Client.JSON_LINES, lines(tasks)));
        contract.check("POST /api/tasks/bulk", 202, api.post("/api/tasks/bulk", Client.JSON_LINES, lines(tasks)));
        contract.check("POST /api/tasks/bulk", 400, api.post("/api/tasks/bulk", Client.JSON_LINES, "{}\n"));
        api.awaitCount(inGroup, "failed", 1);
    }

    private void readAndWatch() {
        call("GET /api/tasks/{id}", 200, "", id("later"));
        call("GET /api/tasks/{id}", 404, "", id("none"));
        call("GET /api/tasks/{id}/requests", 200, "", id("done"));
        call("GET /api/tasks", 200, inGroup);
        call("GET /api/tasks", 200, inGroup + "&bodies=false&limit=1");
        contract.check(
                "GET /api/tasks", 200, api.with("Accept", Client.JSON_LINES).get("/api/tasks?" + inGroup));
        call("GET /api/queues", 200, "");
        call("GET /api/groups", 200, inQueue);
        call("GET /api/groups/{name}", 200, "", name);
        JsonNode budget = object("budget", object("usd", 0.5, "per", "day"));
        contract.check("PUT /api/groups/{name}", 200, api.put("/api/groups/" + id("thrifty"), budget));
        call("GET /api/queue/status", 200, inGroup);
        call("GET /api/queue/failures", 200, "");
        call("GET /api/overview/groups", 200, inQueue);
        call("GET /api/providers", 200, "");
        call("GET /api/usage", 200, inQueue + "&by=key,model,queue,group,day");
        contract.checkEvents("GET /api/overview", api.stream("/api/overview"), "overview");
        contract.checkEvents("GET /api/events", api.stream("/api/events?after=0&" + inGroup), "task");
        contract.checkEvents("GET /api/events", api.stream("/api/events?after=999999999999&" + inGroup), "reset");
    }

    private void steerAndErase() {
        call("POST /api/providers/{name}/resume", 200, "", "narrow");
        call("DELETE /api/tasks/{id}", 409, "", id("later"));
        call("POST /api/tasks/{id}/cancel", 200, "", id("later"));
        call("POST /api/tasks/{id}/retry", 200, "", id("later"));
        call("POST /api/tasks/{id}/retry", 409, "", id("done"));
        call("POST /api/queue/retry", 200, inGroup + "&status=cancelled");
        call("POST /api/queue/cancel", 200, inGroup);
        contract.checkEvents("GET /api/queue/stream", api.stream("/api/queue/stream?" + inGroup), "done");
        call("DELETE /api/tasks/{id}", 204, "", id("done"));
        call("DELETE /api/tasks", 204, inGroup);
    }

    private void relay() {
        JsonNode plain = object("model", model, "input", "Hello");
        contract.check("POST /v1/chat/completions", 200, api.post("/v1/chat/completions", chatInput(model, "Hello")));
        contract.check("POST /v1/responses", 200, api.post("/v1/responses", plain));
        contract.check("POST /v1/embeddings", 200, api.post("/v1/embeddings", plain));
        contract.check("POST /v1/embeddings", 400, api.post("/v1/embeddings", object()));
        call("GET /v1/models", 200, "");
        call("GET /v1/models/{id}", 200, "", model);
        provider.on(
                call -> call.path().endsWith("/messages") && call.model().equals(model),
                call -> Reply.of(200, "{\"content\":[]}"));
        for (String route : List.of("/v1/messages", "/v1/completions", "/v1/moderations")) {
            contract.check("POST " + route, 200, api.post(route, plain));
        }
        contract.check("POST /v1/messages", 400, api.post("/v1/messages", object()));
        Stream.of("GET %s", "GET %s/input_items", "POST %s/cancel", "DELETE %s")
                .forEach(route -> call(route.formatted("/v1/responses/{id}"), 200, "", "resp_mock"));
    }

    private void runAJob() {
        var job = new JobClient(api, name);
        contract.check("PUT /api/jobs/{name}/rows", 200, job.putRows("text", "a", "b"));
        contract.check("PUT /api/jobs/{name}", 200, job.putSteps(JobClient.step("copy", model + "-job", "{{text}}")));
        JsonNode price = object("input", 2, "output", 8, "longPrompt", object("above", 1000, "input", 4));
        contract.check("PUT /api/prices/{model}", 200, api.put("/api/prices/" + model + "-job", price));
        call("GET /api/prices", 200, "");
        call("POST /api/jobs/{name}/run", 200, "dryRun=true", name);
        call("DELETE /api/prices/{model}", 204, "", model + "-job");
        call("POST /api/jobs/{name}/run", 200, "limit=1&wait=60", name);
        JsonNode steps = object("steps", job.read().path("steps"));
        contract.check("POST /api/jobs/{name}/preview", 200, api.post(job.path() + "/preview", steps));
        call("GET /api/jobs/{name}", 200, "", name);
        call("GET /api/jobs", 200, "");
        call("GET /api/jobs/{name}/results", 200, "", name);
        call("GET /api/jobs/{name}/results", 200, "format=jsonl", name);
        call("GET /api/tasks", 200, job.inGroup());
        call("DELETE /api/jobs/{name}", 204, "", name);
    }

    private void runABatch() {
        JsonNode line = object("custom_id", "a", "method", "POST", "url", "/v1/chat/completions")
                .set("body", chatInput(model, "Hello"));
        String file = upload(lines(List.of(line)));
        String batch = createBatch(file, "completed");
        createBatch(upload(lines(List.of(line, line))), "failed");
        call("GET /v1/batches", 200, "");
        call("GET /v1/batches/{id}", 404, "", "batch_none");
        call("GET /v1/files", 200, "");
        call("GET /v1/files/{id}", 200, "", file);
        call(
                "GET /v1/files/{id}/content",
                200,
                "",
                call("GET /v1/batches/{id}", 200, "", batch)
                        .json()
                        .path("output_file_id")
                        .asText());

        provider.answer(model, Reply.error(500, "server_error", "Later.").header("Retry-After", 50));
        String slow = createBatch(file, "in_progress");
        call("POST /v1/batches/{id}/cancel", 200, "", slow);
        awaitBatch(slow, "cancelled");
        call("DELETE /v1/files/{id}", 200, "", file);
    }

    private String upload(String content) {
        Response uploaded = api.request()
                .multiPart("purpose", "batch")
                .multiPart("file", "input.jsonl", content.getBytes(UTF_8))
                .post("/v1/files");
        var answer = new Answer(uploaded.statusCode(), uploaded.headers(), uploaded.asByteArray());
        return contract.check("POST /v1/files", 200, answer).json().path("id").asText();
    }

    private String createBatch(String file, String status) {
        JsonNode order = object("input_file_id", file, "endpoint", "/v1/chat/completions", "completion_window", "24h")
                .set("metadata", object("job", name));
        String batch = contract.check("POST /v1/batches", 200, api.post("/v1/batches", order))
                .json()
                .path("id")
                .asText();
        awaitBatch(batch, status);
        return batch;
    }

    private void awaitBatch(String batch, String status) {
        eventually(() -> assertThat(call("GET /v1/batches/{id}", 200, "", batch)
                        .json()
                        .path("status")
                        .asText())
                .isEqualTo(status));
    }

    /** Calls an operation that takes no body. */
    private Answer call(String operation, int status, String query, Object... pathParameters) {
        String[] parts = operation.split(" ", 2);
        String path =
                parts[1].replaceAll("\\{\\w+}", "%s").formatted(pathParameters) + (query.isEmpty() ? "" : "?" + query);
        Answer answer = switch (parts[0]) {
            case "POST" -> api.post(path);
            case "DELETE" -> api.delete(path);
            default -> api.get(path);
        };
        return contract.check(operation, status, answer);
    }

    private static Map<String, Set<String>> routesInTheCode() {
        Map<String, Set<String>> routes = new TreeMap<>();
        routes.put("POST " + SubmitRoute.PATH, new TreeSet<>(SubmitRoute.PARAMETERS));
        new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests()).importPath("target/classes").stream()
                        .filter(type -> type.isAnnotatedWith(Path.class))
                        .map(JavaClass::reflect)
                        .flatMap(resource -> Stream.of(resource.getDeclaredMethods()))
                        .forEach(method -> Stream.of(method.getAnnotations())
                                .flatMap(annotation -> Stream.ofNullable(
                                        annotation.annotationType().getAnnotation(HttpMethod.class)))
                                .forEach(verb -> routes.put(verb.value() + " " + pathOf(method), queryOf(method))));
        return routes;
    }

    private static String pathOf(Method method) {
        Path own = method.getAnnotation(Path.class);
        return method.getDeclaringClass().getAnnotation(Path.class).value()
                + (own == null ? "" : own.value().replace(":.+", ""));
    }

    private static Set<String> queryOf(Method method) {
        Set<String> names = new TreeSet<>();
        for (Parameter parameter : method.getParameters()) {
            RestQuery query = parameter.getAnnotation(RestQuery.class);
            if (query != null) {
                names.add(query.value().isEmpty() ? parameter.getName() : query.value());
            }
        }
        return names;
    }
}
