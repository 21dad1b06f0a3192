package dev.sluice.tenants;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.model.Tenant;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Client;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.SseReader;
import io.restassured.http.Headers;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.jspecify.annotations.Nullable;

/** Calls every route of the OpenAPI document, aimed at one tenant's {@link Holdings}, with keys that must not reach them. */
final class RouteWalk {
    /** Who may call a route. */
    private enum Needs {
        NO_KEY,
        READER,
        WRITER,
        OPERATOR
    }

    /** What another tenant gets. */
    private enum Stranger {
        NOT_FOUND,
        /** A success that shows nothing of the holdings. */
        NOTHING,
        /** A success that makes something of its own, under the same name. */
        ITS_OWN
    }

    private record Route(Needs needs, Stranger stranger, Function<Client, Answer> call) {}

    private static final Set<String> STREAMS = Set.of("GET /api/events", "GET /api/overview", "GET /api/queue/stream");

    private final Holdings held;
    private final Client anonymous;
    private final Map<String, Route> routes = new LinkedHashMap<>();

    RouteWalk(Holdings held, Client anonymous) {
        this.held = held;
        this.anonymous = anonymous;
        listOperators();
        listReads();
        listWrites();
    }

    private void listOperators() {
        for (String open : List.of("GET /q/health/live", "GET /q/health/ready")) {
            add(open, Needs.NO_KEY, Stranger.NOTHING, null);
        }
        String tenant = held.team().name();
        operators("GET /q/metrics");
        operators("GET /api/queues");
        operators("PUT /api/queues/{name}", "bulk");
        operators("GET /api/providers");
        operators("POST /api/providers/{name}/resume", "default");
        operators("GET /api/prices");
        operators("PUT /api/prices/{model}", "m");
        operators("DELETE /api/prices/{model}", "m");
        operators("GET /api/tenants");
        operators("GET /api/tenants/{name}", tenant);
        operators("PUT /api/tenants/{name}", tenant);
        operators("DELETE /api/tenants/{name}", tenant);
        operators("GET /api/tenants/{name}/keys", tenant);
        operators("POST /api/tenants/{name}/keys", tenant);
        operators("DELETE /api/tenants/{name}/keys/{id}", tenant, held.key());
    }

    private void listReads() {
        Stream.of(
                        "GET /q/openapi",
                        "GET /api/me",
                        "GET /api/tasks",
                        "GET /api/tasks?group=owned-group",
                        "GET /api/groups",
                        "GET /api/jobs",
                        "GET /api/collections",
                        "GET /api/groups/{name}",
                        "GET /api/queue/status",
                        "GET /api/queue/status?group=owned-waiting",
                        "GET /api/queue/failures",
                        "GET /api/queue/stream",
                        "GET /api/events?after=0",
                        "GET /api/overview",
                        "GET /api/overview/groups",
                        "GET /api/usage?by=tenant,key,group",
                        "GET /v1/files",
                        "GET /v1/batches",
                        "GET /v1/models")
                .forEach(list -> add(list, Needs.READER, Stranger.NOTHING, null, "budgeted"));
        read("GET /api/tasks/{id}", "owned-done");
        read("GET /api/tasks/{id}/requests", "owned-failed");

        read("GET /api/jobs/{name}", "owned-job");
        read("GET /api/jobs/{name}/results", "owned-job");
        add("POST /api/jobs/{name}/preview", Needs.READER, Stranger.NOT_FOUND, steps(), "owned-job");
        read("GET /v1/files/{id}", held.file());
        read("GET /v1/files/{id}/content", held.output());
        read("GET /v1/batches/{id}", held.batch());
        read("GET /v1/responses/{id}", held.response());
        read("GET /v1/responses/{id}/input_items", held.response());
        add("GET /v1/models/{id}", Needs.READER, Stranger.NOTHING, null, "m");
    }

    /** In an order in which the owner can make them all. */
    private void listWrites() {
        JsonNode task = Team.later("owned-done", "Something else.");
        add("POST /api/tasks?replace=true", Needs.WRITER, Stranger.ITS_OWN, task);
        add("POST /api/tasks/bulk?dryRun=true", Needs.WRITER, Stranger.ITS_OWN, Team.later("fresh", "New."));
        add("POST /api/tasks/bulk?replace=true", Needs.WRITER, Stranger.ITS_OWN, task);
        write("POST /api/tasks/{id}/retry", "owned-failed");
        write("POST /api/tasks/{id}/cancel", "owned-done");
        add("POST /api/queue/retry?queue=bulk", Needs.WRITER, Stranger.NOTHING, null);
        add("POST /api/queue/cancel?queue=bulk&running=true", Needs.WRITER, Stranger.NOTHING, null);
        add(
                "POST /api/collections/{name}/search",
                Needs.WRITER,
                Stranger.NOT_FOUND,
                object("query", "a"),
                "owned-notes");
        add("PUT /api/groups/{name}", Needs.WRITER, Stranger.NOTHING, object("budget", null), "budgeted");
        add("PUT /api/jobs/{name}", Needs.WRITER, Stranger.ITS_OWN, steps(), "owned-job");
        add("PUT /api/jobs/{name}/rows", Needs.WRITER, Stranger.ITS_OWN, object("text", "Other."), "owned-job");
        write("POST /api/jobs/{name}/run?dryRun=true", "owned-job");
        write("POST /api/jobs/{name}/run?wait=50", "owned-job");
        routes.put("POST /v1/files", new Route(Needs.WRITER, Stranger.NOTHING, api -> Team.upload(api, "other")));
        write("POST /v1/batches/{id}/cancel", held.batch());
        add("POST /v1/chat/completions", Needs.WRITER, Stranger.NOTHING, chatInput("m", "Hello."));
        add("POST /v1/embeddings", Needs.WRITER, Stranger.NOTHING, object("model", "embedder", "input", "Hello."));
        JsonNode followUp = object("model", "m", "input", "And then?", "previous_response_id", held.response());
        add("POST /v1/responses", Needs.WRITER, Stranger.NOT_FOUND, followUp);
        add(
                "POST /v1/messages",
                Needs.WRITER,
                Stranger.NOTHING,
                chatInput("m", "Hello.").put("max_tokens", 5));
        add("POST /v1/completions", Needs.WRITER, Stranger.NOTHING, object("model", "m", "prompt", "Hello."));
        add("POST /v1/moderations", Needs.WRITER, Stranger.NOTHING, object("input", "Hello."));
        write("POST /v1/responses/{id}/cancel", held.response());
        write("DELETE /v1/responses/{id}", held.response());
        write("DELETE /api/tasks/{id}", "owned-done");
        write("DELETE /api/tasks?group=owned-group");
        write("DELETE /api/jobs/{name}", "owned-job");
        // It fails later, as one whose file does not exist.
        add("POST /v1/batches", Needs.WRITER, Stranger.ITS_OWN, Team.batchOf(held.file()));
        write("DELETE /v1/files/{id}", held.output());
    }

    private static JsonNode steps() {
        return object("steps", List.of(JobClient.step("reply", "m", "Say {{text}}")));
    }

    private void operators(String call, String... names) {
        add(call, Needs.OPERATOR, Stranger.NOTHING, null, names);
    }

    private void read(String call, String... names) {
        add(call, Needs.READER, Stranger.NOT_FOUND, null, names);
    }

    private void write(String call, String... names) {
        add(call, Needs.WRITER, Stranger.NOT_FOUND, null, names);
    }

    /** The names fill the braces of the call in turn. */
    private void add(String call, Needs needs, Stranger stranger, @Nullable JsonNode body, String... names) {

        String[] parts =
                call.replaceAll("\\{\\w+}", "%s").formatted((Object[]) names).split(" ", 2);
        byte[] bytes = body == null ? new byte[0] : Json.bytes(body);
        routes.put(
                call,
                new Route(
                        needs,
                        stranger,
                        api -> STREAMS.contains(operationOf(call))
                                ? opening(api, parts[1])
                                : parts[0].equals("GET")
                                        ? api.get(parts[1])
                                        : api.send(parts[0], parts[1], Client.JSON, bytes)));
    }

    private static String operationOf(String call) {
        return call.split("\\?", 2)[0];
    }

    private static Answer opening(Client api, String path) {
        try (SseReader stream = api.stream(path)) {
            String first = stream.status() == 200 ? stream.nextWrite() : "";
            return new Answer(stream.status(), new Headers(), first.getBytes(UTF_8));
        }
    }

    void walk() {
        Team owner = held.team();
        assertThat(routes.keySet().stream().map(RouteWalk::operationOf).distinct())
                .as("The routes that this walk knows. Add a new one here, with who may call it.")
                .containsExactlyInAnyOrderElementsOf(documented(owner.operator()));
        Client reader = owner.clientOf(owner.newKey("reader", true));
        List<String> before = held.state();

        var softly = new SoftAssertions();
        routes.forEach((operation, route) -> {
            if (route.stranger() == Stranger.NOT_FOUND) {
                checkStranger(softly, operation + " in default", route, owner.operator());
            }
        });
        // A route that forgot to scope a name would find what default has under it.
        Holdings unprefixed = Holdings.of(new Team("default", owner.operator(), owner.operator()));
        List<String> unprefixedBefore = unprefixed.state();
        routes.forEach((operation, route) -> {
            softly.assertThat(route.call().apply(anonymous).status())
                    .as("%s with no key", operation)
                    .isEqualTo(route.needs() == Needs.NO_KEY ? 200 : 401);
            Answer read = route.call().apply(reader);
            softly.assertThat(read.status())
                    .as("%s with a read-only key", operation)
                    .isEqualTo(route.needs().compareTo(Needs.READER) <= 0 ? 200 : 403);
            softly.assertThat(read.text())
                    .as("%s shows no stored name", operation)
                    .doesNotContain(Tenant.MARK, "\\uDBFF");
            checkStranger(softly, operation, route, Team.of(owner.operator()).api());
        });
        softly.assertThat(held.state()).isEqualTo(before);

        // A 404 proves nothing unless the same call finds something for the owner.
        routes.forEach((operation, route) -> {
            if (route.needs() == Needs.WRITER) {
                Answer own = route.call().apply(owner.api());
                softly.assertThat(own.status())
                        .as("%s by the owner: %s", operation, own.text())
                        .isIn(200, 202, 204, 409);
                softly.assertThat(own.text())
                        .as("%s shows no stored name", operation)
                        .doesNotContain(Tenant.MARK, "\\uDBFF");
            }
        });
        softly.assertThat(unprefixed.state()).isEqualTo(unprefixedBefore);
        softly.assertAll();
    }

    private void checkStranger(SoftAssertions softly, String operation, Route route, Client stranger) {
        Answer answer = route.call().apply(stranger);
        var status = softly.assertThat(answer.status()).as("%s with another's key: %.300s", operation, answer.text());
        var text = softly.assertThat(answer.text()).as("%s with another's key", operation);
        text.doesNotContain("confidential-", Tenant.MARK, "\\uDBFF");
        if (route.needs() == Needs.OPERATOR) {
            status.isEqualTo(403);
        } else if (route.stranger() == Stranger.NOT_FOUND) {
            status.isEqualTo(404);
        } else {
            status.isBetween(200, 204);
            if (route.stranger() == Stranger.NOTHING && !operation.equals("GET /q/openapi")) {
                text.doesNotContain(held.traces());
            }
        }
    }

    private static List<String> documented(Client api) {
        return api.get("/q/openapi?format=json")
                .expect(200)
                .path("paths")
                .propertyStream()
                .flatMap(path -> path.getValue()
                        .propertyStream()
                        .map(Map.Entry::getKey)
                        .filter(method -> !method.equals("parameters"))
                        .map(method -> method.toUpperCase(Locale.ROOT) + " " + path.getKey()))
                .toList();
    }
}
