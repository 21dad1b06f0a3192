package dev.sluice.tenants;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.config.CallbackSettings;
import dev.sluice.model.Tenant;
import dev.sluice.ops.Contract;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Background;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.SseReader;
import dev.sluice.testing.StoreKind;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** The tests of one store share a service, in which each makes its own tenants. On PostgreSQL it has two replicas. */
@ParameterizedClass
@EnumSource(StoreKind.class)
class TenantsIT {
    /** Begins a prompt that the provider rejects, quoting it. */
    static final String REFUSED = "refuse ";

    private static final String OPERATOR_KEY = "operator-4f1c9a7e2b6d8035";
    private static final String OPERATOR_SECRET = "whsec_" + "A".repeat(32);
    private static final List<SluiceProcess> REPLICAS = new ArrayList<>();

    private static MockProvider provider;
    private static Client operator;

    @Parameter
    StoreKind kind;

    @BeforeParameterizedClassInvocation
    static void start(StoreKind kind) {
        provider = new MockProvider();
        provider.on(
                call -> call.prompt().startsWith(REFUSED),
                call -> Reply.error(400, "context_length_exceeded", call.prompt()));
        provider.on(
                "scribe",
                call -> Reply.saying(
                        call.text().contains("newNote")
                                ? "{\"relations\": []}"
                                : Bodies.text(object("title", "Note", "summary", call.prompt()))));
        provider.on(call -> call.path().endsWith("/responses"), TenantsIT::storedResponse);
        JsonNode message = object(
                "type",
                "message",
                "stop_reason",
                "end_turn",
                "content",
                List.of(object("type", "text", "text", "Hello.")));
        provider.on(call -> call.path().endsWith("/messages"), call -> Reply.of(200, message));
        SluiceProcess first = SluiceProcess.on(kind, provider)
                .with("SLUICE_API_KEYS", "ops:" + OPERATOR_KEY)
                .with("SLUICE_CALLBACK_HOSTS", "127.0.0.1")
                .with("SLUICE_CALLBACK_SECRET", OPERATOR_SECRET);
        REPLICAS.add(first.launch());
        if (kind == StoreKind.POSTGRES) {
            REPLICAS.add(new SluiceProcess().with(first.environment()).launch());
        }
        REPLICAS.forEach(SluiceProcess::awaitReady);
        operator = first.client().withKey(OPERATOR_KEY);
        operator.complete(Team.task("before-tenants", "Stored before there were tenants."));
    }

    /** A response with ids of its own. */
    private static Reply storedResponse(Call call) {
        String id = UUID.randomUUID().toString();
        JsonNode text = object("type", "output_text", "text", call.prompt());
        JsonNode item = object("id", "msg_" + id, "type", "message", "role", "assistant", "content", List.of(text));
        JsonNode response = object(
                "id",
                "resp_" + id,
                "object",
                "response",
                "status",
                "completed",
                "output",
                List.of(item),
                "metadata",
                call.json().get("metadata"));
        return call.json().path("stream").asBoolean()
                ? Reply.events(List.of(Bodies.text(object("type", "response.completed", "response", response))))
                : Reply.of(200, response);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        REPLICAS.forEach(SluiceProcess::close);
        REPLICAS.clear();
        provider.close();
    }

    private static Client lastReplica() {
        return REPLICAS.get(REPLICAS.size() - 1).client();
    }

    @Test
    void noRouteReachesAnotherTenantsDataOrLetsAReaderWrite() {
        new RouteWalk(Holdings.of(Team.of(operator)), lastReplica()).walk();
    }

    @Test
    void twoTenantsUseTheSameNamesAndSeeOnlyTheirOwn() {
        Team red = Team.named("red", operator);
        Team reddish = Team.named("red0", operator);
        for (Team team : List.of(red, reddish)) {
            team.api().complete(Team.task("same", team.name()).put("group", "g"));
            team.api().submit(Team.later("loose", team.name()));
        }
        reddish.api().submit(Team.later("extra", "More.").put("group", "g"));

        assertThat(said(red.api().task("same"))).isEqualTo("red");
        assertThat(said(operator.with("Sluice-Tenant", "red0").task("same"))).isEqualTo("red0");
        assertThat(red.api().task("loose").path("group").isNull()).isTrue();
        assertThat(red.api().ids("limit=1")).containsExactly("same", "loose");
        assertThat(operator.ids("bodies=false")).contains("before-tenants").doesNotContain("same", "loose");
        assertThat(each(red.api().snapshot("tasks=9").path("tasks"), "id")).containsExactly("same", "loose");
        assertThat(red.api().snapshot("group=g").path("total").asInt()).isOne();
        assertThat(each(red.api().get("/api/groups").expect(200).path("items"), "group"))
                .containsExactly("g");
        assertThat(red.api().get("/api/overview/groups?search=re").expect(200).path("items"))
                .isEmpty();
        red.api().post("/api/tasks", Team.task("same", "Changed.")).expectProblem(409, "id \"same\" belongs");
        operator.get(Client.taskPath(new Tenant("red").stored("same"))).expectProblem(400, "U+10FFFF");

        assertThat(red.api()
                        .post("/api/queue/cancel?queue=bulk")
                        .expect(200)
                        .path("cancelled")
                        .asInt())
                .isOne();
        assertThat(red.api().snapshot("queue=bulk").path("cancelled").asInt()).isOne();
        assertThat(reddish.api().snapshot("queue=bulk").path("queued").asInt()).isEqualTo(2);
        assertThat(reddish.api().ids("status=queued")).containsExactly("loose", "extra");
        try (SseReader events = red.api().stream("/api/events?after=0")) {
            assertThat(events.next(5))
                    .map(frame -> frame.json().path("id").asText() + " "
                            + frame.json().path("status").asText())
                    .containsExactly(
                            "same queued", "same processing", "same completed", "loose queued", "loose cancelled");
        }
    }

    @Test
    void theOperatorsOverviewAndUsageCoverEveryone() {
        Team team = Team.of(operator);
        team.api().complete(Team.task("a", "Counted.").put("group", "nightly"));
        team.api().post("/v1/chat/completions", chatInput("m", "Live.")).expect(200);

        JsonNode sums = operator.get("/api/usage?by=tenant").expect(200).path("items");
        assertThat(each(sums, "tenant")).contains("default", team.name()).doesNotHaveDuplicates();
        for (Client own : List.of(team.api(), operator.with("Sluice-Tenant", team.name()))) {
            assertThat(own.get("/api/usage?by=key,group").expect(200).path("items"))
                    .map(sum ->
                            sum.path("key").asText() + " " + sum.path("group").asText() + " " + sum.path("requests"))
                    .containsExactly("main null 1", "main nightly 1");
            JsonNode overview = overviewOf(own);
            assertThat(overview.at("/counts/total").asInt()).isOne();
            assertThat(overview.path("queues")).isEmpty();
            assertThat(overview.path("providers")).isEmpty();
        }
        assertThat(operator.get("/api/usage?by=group").expect(200).path("items"))
                .filteredOn(sum -> sum.path("group").asText().equals("nightly"))
                .map(sum -> sum.path("tenant").asText())
                .containsExactly(team.name());
        JsonNode listed =
                operator.get("/api/overview/groups?search=nightly").expect(200).path("items");
        assertThat(each(listed, "tenant")).containsExactly(team.name());
        int own = operator.ids("bodies=false").size();
        eventually(() -> {
            assertThat(overviewOf(operator.with("Sluice-Tenant", "default"))
                            .at("/counts/total")
                            .asInt())
                    .isEqualTo(own);
            assertThat(overviewOf(operator).at("/counts/total").asInt()).isGreaterThan(own);
        });
    }

    private static JsonNode overviewOf(Client api) {
        try (SseReader stream = api.stream("/api/overview")) {
            return stream.next().json();
        }
    }

    @Test
    void aKeyWorksAtOnceOnEveryReplicaAndItsRevocationCutsItsStreams() {
        Team team = Team.of(operator);
        provider.answer("endless", Reply.events(List.of("{}")).thenStall());
        JsonNode key = team.newKey("doomed", false);
        Client elsewhere = lastReplica().withKey(key.path("key").asText());
        elsewhere.submit(Team.later("waited-for", "Later."));
        List<CompletableFuture<Answer>> calls = List.of(
                Background.inBackground(() -> elsewhere.get("/api/tasks/waited-for?wait=600")),
                Background.inBackground(() -> elsewhere.post(
                        "/v1/chat/completions", chatInput("endless", "Go on.").put("stream", true))));
        Call relayed = provider.awaitCalls("endless", 1).get(0);

        try (SseReader doomed = elsewhere.stream("/api/events");
                SseReader spared = team.api().stream("/api/queue/stream")) {
            operator.delete(team.path() + "/keys/" + key.path("id").asText()).expect(204);

            assertThatThrownBy(doomed::nextOrEnd).hasRootCauseInstanceOf(EOFException.class);
            elsewhere.get("/api/tasks").expectProblem(401);
            assertThat(spared.next(2)).allMatch(frame -> frame.event().equals("status"));
        }
        eventually(() -> {
            assertThat(relayed.closedEarly()).isTrue();
            assertThat(calls)
                    .allMatch(call -> call.isCompletedExceptionally()
                            || (call.isDone() && call.join().status() == 401));
        });
        JsonNode left = operator.get(team.path() + "/keys").expect(200).path("items");
        assertThat(each(left, "name")).containsExactly("main");
        assertThat(left.findValues("key")).isEmpty();
        assertThat(team.api().status("waited-for")).isEqualTo("queued");
    }

    @Test
    void deletingATenantErasesItsDataAndLeavesItsNameClean() throws IOException {
        Team team = Team.of(operator);
        Team neighbour = Team.of(operator);
        neighbour.api().complete(Team.task("kept", "Kept."));
        Holdings held = Holdings.of(team);
        String key = team.newKey("hashed", true).path("key").asText();
        operator.delete(team.path()).expectProblem(409, "unfinished tasks (1)");
        team.api().post("/api/queue/cancel?queue=bulk").expect(200);
        if (kind == StoreKind.SQLITE) {
            assertThat(storedBytes().contains(held.secret())).isTrue();
            assertThat(storedBytes().contains(key)).isFalse();
        }

        lastReplica().withKey(OPERATOR_KEY).delete(team.path()).expect(204);

        eventually(() -> team.api().get("/api/tasks").expectProblem(401));
        operator.get(team.path()).expectProblem(404);
        if (kind == StoreKind.SQLITE) {
            assertThat(Stream.of(held.secret(), new Tenant(team.name()).stored("owned"))
                            .map(text -> new String(text.getBytes(UTF_8), ISO_8859_1))
                            .filter(storedBytes()::contains))
                    .isEmpty();
        }
        Client heir = Team.named(team.name(), operator).api();
        for (String list :
                List.of("/api/tasks", "/api/groups", "/api/jobs", "/api/usage?by=key", "/v1/files", "/v1/batches")) {
            JsonNode page = heir.get(list).expect(200);
            assertThat(page.required(list.startsWith("/v1") ? "data" : "items"))
                    .as(list)
                    .isEmpty();
        }
        heir.post("/api/collections/owned-notes/search", object("query", "a")).expectProblem(404);
        heir.post("/v1/responses", followUp(held.response())).expect(404);
        heir.complete(Team.task("first", "A new beginning."));
        assertThat(heir.snapshot("tasks=9").path("total").asInt()).isOne();
        for (Map.Entry<Client, String> own :
                Map.of(heir, "first", neighbour.api(), "kept").entrySet()) {
            try (SseReader events = own.getKey().stream("/api/events?after=0")) {
                assertThat(events.next(3))
                        .map(frame -> frame.json().path("id").asText())
                        .containsOnly(own.getValue());
            }
        }
    }

    private static String storedBytes() throws IOException {
        var all = new StringBuilder();
        try (Stream<Path> files =
                Files.list(Path.of(REPLICAS.get(0).environment().get("SLUICE_DATA_DIR")))) {
            for (Path file : files.toList()) {
                all.append(Files.readString(file, ISO_8859_1));
            }
        }
        return all.toString();
    }

    @Test
    void aTenantUsesOnlyItsModelsAndQueuesByAnyWayIn() {
        Team team = Team.of(operator, "models", List.of("m", "scr*"), "queues", List.of("bulk"));
        Client api = team.api();
        api.complete(Team.task("allowed", "Fine."));
        JsonNode dear = JobClient.step("second", "dear", "{{first}}");
        JsonNode steps = object("steps", List.of(JobClient.step("first", "m", "Hello."), dear), "row", object());

        api.post("/api/tasks", chatTask("m", "No queue.")).expectProblem(403, "queue \"default\"");
        api.post("/api/tasks", chatTask("dear", "No.").put("queue", "bulk")).expectProblem(403, "model \"dear\"");
        api.post("/api/tasks/bulk", chatInput("dear", "No.")).expectProblem(403, "dear");
        api.post("/api/tasks", Team.digest("d", "Text.", "c")).expectProblem(403, "embedder");
        api.post("/api/tasks", object("type", "pipeline", "queue", "bulk", "input", steps))
                .expectProblem(403, "dear");
        new JobClient(api, "j")
                .putSteps(JobClient.step("only", "dear", "{{text}}"))
                .expectProblem(403, "dear");
        assertThat(api.post("/v1/chat/completions", chatInput("dear", "No."))
                        .expect(403)
                        .at("/error/code")
                        .asText())
                .isEqualTo("model_not_allowed");
        assertThat(api.get("/v1/models").expect(200).path("data")).isEmpty();
        assertThat(provider.calls("dear")).isEmpty();

        var job = new JobClient(api, "j");
        job.steps(JobClient.step("only", "m", "{{text}}"));
        job.rows("text", "A row.");
        api.cancel(api.submit(Team.later("again", "Later.")));
        String file = Team.upload(api, "line").expect(200).path("id").asText();
        JsonNode changed =
                operator.put(team.path(), object("models", List.of("mock-*"))).expect(200);

        assertThat(changed.path("queues")).map(JsonNode::asText).containsExactly("bulk");
        api.post(job.path() + "/run").expectProblem(403, "model \"m\"");
        api.post("/api/tasks/again/retry").expectProblem(403, "model \"m\"");
        assertThat(api.post("/api/queue/retry?queue=bulk&status=cancelled")
                        .expect(200)
                        .path("retried")
                        .asInt())
                .isZero();
        assertThat(team.runBatch(file).at("/errors/data/0/code").asText()).isEqualTo("model_not_allowed");
        assertThat(each(api.get("/v1/models").expect(200).path("data"), "id")).containsExactly("mock-model");
    }

    @Test
    void filesBatchesAndJobsArePagedWithinTheirTenant() {
        Team team = Team.of(operator);
        Team other = Team.of(operator);
        List<String> files = new ArrayList<>();
        for (String name : List.of("a", "b", "c")) {
            files.add(Team.upload(team.api(), name).expect(200).path("id").asText());
            Team.upload(other.api(), name).expect(200);
            new JobClient(team.api(), name).rows("text", "A row.");
            new JobClient(other.api(), name + "2").rows("text", "A row.");
        }

        assertThat(each(
                        team.api()
                                .get("/v1/files?order=asc&after=" + files.get(0))
                                .expect(200)
                                .path("data"),
                        "id"))
                .containsExactly(files.get(1), files.get(2));
        assertThat(each(
                        team.api()
                                .get("/v1/files?after=" + files.get(2))
                                .expect(200)
                                .path("data"),
                        "id"))
                .containsExactly(files.get(1), files.get(0));
        assertThat(each(team.api().get("/api/jobs?after=a").expect(200).path("items"), "name"))
                .containsExactly("b", "c");
        assertThat(other.runBatch(files.get(0)).at("/errors/data/0/message").asText())
                .isEqualTo("There is no file with the id \"" + files.get(0) + "\".");
    }

    @Test
    void aDigestIsRelatedOnlyToItsOwnTenantsNotes() {
        Team team = Team.of(operator);
        Team.of(operator).api().complete(Team.digest("theirs", "Otters hold hands.", "zoo"));
        team.api().complete(Team.digest("first", "Badgers dig setts.", "zoo"));
        team.api().complete(Team.digest("second", "Beavers build dams.", "zoo"));

        assertThat(provider.calls(
                        call -> call.text().contains("newNote") && call.text().contains("Beavers")))
                .singleElement()
                .extracting(Call::prompt)
                .asString()
                .contains("\"id\":\"first\"", "Badgers")
                .doesNotContain("Otters");
        JsonNode found = team.api()
                .post("/api/collections/zoo/search", object("query", "Otters"))
                .expect(200);
        assertThat(each(found.path("items"), "id")).containsExactlyInAnyOrder("first", "second");
    }

    @Test
    void aCallbackIsSignedWithItsTenantsSecret() throws GeneralSecurityException {
        Team team = Team.of(operator);
        String secret =
                team.api().get("/api/me").expect(200).path("callbackSecret").asText();
        team.api().complete(Team.task("called", "Ring.").put("callbackUrl", provider.url("/hook")));

        Call hook = provider.awaitCalls(call -> call.path().equals("/hook"), 1).get(0);
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(CallbackSettings.keyOf(secret), "HmacSHA256"));
        String signed = hook.header("webhook-id") + "." + hook.header("webhook-timestamp") + "." + hook.text();
        assertThat(hook.header("webhook-signature"))
                .isEqualTo("v1," + Base64.getEncoder().encodeToString(mac.doFinal(signed.getBytes(UTF_8))));
        assertThat(hook.json().path("id").asText()).isEqualTo("called");
        assertThat(team.clientOf(team.newKey("reader", true)).get("/api/me").text())
                .doesNotContain("whsec_");
        assertThat(operator.put(team.path(), object("weight", 2)).text()).contains(secret);
        assertThat(operator.put(team.path(), object("callbackSecret", null)).text())
                .contains("whsec_")
                .doesNotContain(secret);
    }

    @Test
    void aHoldDoesNotQuoteTheProviderToATenant() {
        Team team = Team.of(operator);
        provider.answer("gone", Reply.error(404, "model_not_found", "No such model for the merger with Initech"));
        Team first = Team.of(operator);
        first.api().submitAll(Collections.nCopies(20, chatTask("gone", "The merger.")));
        first.api().awaitWaiting("queue=bulk", "unknown_model");

        Answer accepted = team.api()
                .post("/api/tasks", chatTask("gone", "Hello.").put("id", "held").put("queue", "bulk"));
        JsonNode waiting = team.api().awaitWaiting("queue=bulk", "unknown_model");

        assertThat(List.of(
                        accepted.text(),
                        waiting.toString(),
                        team.api().task("held").toString(),
                        overviewOf(team.api()).toString()))
                .noneMatch(text -> text.contains("Initech"));
        assertThat(operator.get("/api/providers").text()).contains("Initech");
    }

    @Test
    void aStoredResponseIsReachedOnlyByTheTenantThatMadeIt() {
        Team team = Team.of(operator);
        Client other = Team.of(operator).api();
        JsonNode request = object("model", "m", "input", "Remember this.");
        String relayed =
                team.api().post("/v1/responses", request).expect(200).path("id").asText();
        String queued =
                team.api().complete(responseTask(request)).at("/result/id").asText();
        String stream = team.api()
                .post("/v1/responses", request.<ObjectNode>deepCopy().put("stream", true))
                .text();
        String streamed = Bodies.parse(stream.strip().substring("data: ".length()))
                .at("/response/id")
                .asText();
        String operators =
                operator.post("/v1/responses", request).expect(200).path("id").asText();

        for (String id : List.of(relayed, queued, streamed)) {
            JsonNode item = object("type", "item_reference", "id", id.replace("resp_", "msg_"));
            for (JsonNode reaching : List.of(followUp(id), object("model", "m", "input", List.of(item)))) {
                other.post("/v1/responses", reaching).expect(404);
                other.post("/api/tasks", responseTask(reaching)).expectProblem(404, "stored response");
                team.api().post("/v1/responses", reaching).expect(200);
            }
        }
        team.api().complete(responseTask(followUp(queued)));
        // Providers repeat a request's metadata in their answer, which must not pass for something that they made.
        other.post("/v1/responses", object("model", "m", "input", "Mine?", "metadata", object("id", operators)))
                .expect(200);
        other.post("/v1/responses", followUp(operators)).expect(404);
        other.post("/v1/responses", object("model", "m", "input", "Hi.", "conversation", object("id", "conv_1")))
                .expect(404);
        operator.post("/v1/responses", followUp(operators)).expect(200);
    }

    private static JsonNode followUp(String response) {
        return object("model", "m", "input", "What did I say?", "previous_response_id", response);
    }

    private static JsonNode responseTask(JsonNode request) {
        return object("type", "responses", "queue", "bulk", "input", request);
    }

    @Test
    void theRoutesOfTenantsAnswerAsTheDocumentSays() {
        var contract = new Contract(operator.get("/q/openapi?format=json").expect(200));
        String path = "/api/tenants/documented";

        JsonNode made = contract.check(
                        "PUT /api/tenants/{name}", 200, operator.put(path, object("queues", List.of("bulk"))))
                .json();
        JsonNode key = contract.check("POST /api/tenants/{name}/keys", 201, operator.post(path + "/keys"))
                .json();
        JsonNode me = contract.check(
                        "GET /api/me",
                        200,
                        operator.withKey(key.path("key").asText()).get("/api/me"))
                .json();

        assertThat(made.path("weight").asInt()).isOne();
        assertThat(me.path("tenant").asText() + " " + me.path("role").asText()).isEqualTo("documented writer");
        contract.check("GET /api/tenants/{name}/keys", 200, operator.get(path + "/keys"));
        contract.check(
                "DELETE /api/tenants/{name}/keys/{id}",
                204,
                operator.delete(path + "/keys/" + key.path("id").asText()));
        contract.check("DELETE /api/tenants/{name}", 204, operator.delete(path));
    }

    @Test
    void aTenantHasOnlySoManyCallsOpen() throws IOException {
        Team busy = Team.of(operator);
        busy.api().submit(Team.later("awaited", "Not yet."));
        String request =
                "GET /api/tasks/awaited?wait=600 HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n"
                        .formatted(busy.newKey("waiter", true).path("key").asText());
        List<Socket> waits = new ArrayList<>();
        try {
            while (waits.size() < 4096 + 3) {
                var wait = new Socket(
                        InetAddress.getLoopbackAddress(), operator.uri("/").getPort());
                waits.add(wait);
                wait.getOutputStream().write(request.getBytes(UTF_8));
            }
            eventually(() ->
                    assertThat(waits.stream().filter(TenantsIT::isAnswered)).hasSize(3));

            busy.api().get("/api/me").expectProblem(429, "4096");
            Team.of(operator).api().get("/api/me").expect(200);
        } finally {
            for (Socket wait : waits) {
                wait.close();
            }
        }
        eventually(() -> busy.api().post("/api/tasks/awaited/cancel").expect(200));
    }

    private static boolean isAnswered(Socket call) {
        try {
            return call.getInputStream().available() > 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void badInputIsRefusedByName() {
        Team team = Team.of(operator);

        operator.put("/api/tenants/a%20b", object()).expectProblem(400, "name");
        operator.put(team.path(), object("weight", 0)).expectProblem(400, "weight");
        operator.put(team.path(), object("models", "m")).expectProblem(400, "models");
        operator.put(team.path(), object("callbackSecret", "short")).expectProblem(400, "callbackSecret");
        operator.put(team.path(), operator.get(team.path()).expect(200)).expect(200);
        operator.post(team.path() + "/keys", object("readonly", true)).expectProblem(400, "readonly");
        operator.post("/api/tenants/nobody/keys", object()).expectProblem(404, "nobody");
        operator.post("/api/tenants/default/keys", object()).expectProblem(409, "SLUICE_API_KEYS");
        operator.delete("/api/tenants/default").expectProblem(409);
        operator.with("Sluice-Tenant", "nobody").get("/api/tasks").expectProblem(404, "nobody");
        operator.with("Sluice-Tenant", "").get("/api/tasks").expectProblem(400, "Sluice-Tenant");
        team.api().with("Sluice-Tenant", "default").get("/api/tasks").expectProblem(403);
        team.api().get("/api/../q/metrics").expectProblem(403);
        operator.withKey("sluice_" + "0".repeat(64)).get("/api/tasks").expectProblem(401);
    }
}
