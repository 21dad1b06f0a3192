package dev.sluice.ops;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.Echo;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.Scrape;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** Two replicas, scraped and summed as Prometheus would. Calls go to the one that does not dispatch. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MetricsIT {
    private static final String KEY = "metrics-key";

    private final MockProvider provider = new MockProvider();
    private final SluiceProcess first =
            SluiceProcess.on(StoreKind.POSTGRES, provider).with("SLUICE_API_KEYS", KEY);
    private final SluiceProcess second = new SluiceProcess().with(first.environment());
    private final Client dispatcher = first.client().withKey(KEY);
    private final Client api = second.client().withKey(KEY);

    @BeforeAll
    void start() {
        first.start();
        eventually(() -> assertThat(first.output()).contains("now dispatches"));
        second.start();
    }

    @AfterAll
    void stop() {
        second.close();
        first.close();
        provider.close();
    }

    @Test
    void metricsNeedAKeyAndSayWhoDispatches() {
        first.client().get("/q/metrics").expectProblem(401);
        assertThat(Scrape.of(dispatcher).sum("sluice_dispatching")).isEqualTo(1);
        assertThat(Scrape.of(api).sum("sluice_dispatching")).isZero();
        assertThat(both().sum("sluice_store_commits")).isEqualTo(2);
        assertThat(both().samples()).noneMatch(sample -> sample.matches("(http|netty|worker_pool|agroal|ft)_.*"));
    }

    @Test
    void aBacklogIsCountedOnceFromItsArrivalToItsEnd() {
        api.setQueue("flow", "paused", true, "tokenBudget", 1_000_000);
        provider.on(
                "flow",
                call -> call.prompt().equals("0")
                        ? Reply.error(400, "invalid_request_error", "No.")
                        : Reply.echo().withAmpleQuota());
        api.submitAll(tasks("flow", 6));
        api.submitAll(tasks("flow", 6));
        api.cancel("flow-task-5");
        eventually(() -> {
            Scrape waiting = both();
            assertThat(waiting.sum("sluice_queue_tasks", "queue", "flow", "status", "queued"))
                    .isEqualTo(5);
            assertThat(waiting.sum("sluice_queue_waiting", "queue", "flow", "reason", "paused"))
                    .isEqualTo(1);
            assertThat(waiting.sum("sluice_queue_oldest_task_age_seconds", "queue", "flow"))
                    .isBetween(0.2, 120.0);
        });

        api.setQueue("flow", "paused", false);
        api.awaitCount("group=flow-group", "active", 0);

        eventually(() -> assertThat(both().sum("sluice_tasks_finished_total", "queue", "flow"))
                .isEqualTo(6));
        Scrape done = both();
        assertThat(done.sum("sluice_tasks_accepted_total", "queue", "flow")).isEqualTo(6);
        assertThat(done.sum("sluice_tasks_finished_total", "queue", "flow", "status", "completed"))
                .isEqualTo(4);
        assertThat(done.sum("sluice_tasks_failed_total", "queue", "flow", "code", "rejected"))
                .isEqualTo(1);
        assertThat(done.sum("sluice_queue_tasks", "queue", "flow")).isZero();
        assertThat(done.sum("sluice_queue_oldest_task_age_seconds", "queue", "flow"))
                .isZero();
        assertThat(done.series("sluice_queue_waiting", "queue", "flow")).isEmpty();
        assertThat(done.sum("sluice_task_wait_seconds_count", "queue", "flow")).isEqualTo(5);
        assertThat(done.sum("sluice_task_wait_seconds_bucket", "queue", "flow", "le", "0.1"))
                .isZero();
        assertThat(done.sum("sluice_requests_total", "model", "flow", "source", "task", "outcome", "ok"))
                .isEqualTo(4);
        assertThat(done.sum("sluice_request_duration_seconds_count", "model", "flow"))
                .isEqualTo(4);
        assertThat(done.sum("sluice_tokens_total", "model", "flow", "type", "output"))
                .isEqualTo(4 * Echo.OUTPUT_TOKENS);
        assertThat(done.sum("sluice_queue_tokens_used", "queue", "flow"))
                .isEqualTo(done.sum("sluice_tokens_total", "model", "flow"));
        assertThat(done.sum("sluice_queue_token_budget", "queue", "flow")).isEqualTo(1_000_000);
        assertThat(done.sum("sluice_quota_limit_per_minute", "model", "flow", "unit", "requests"))
                .isPositive();
        assertThat(done.sum("sluice_quota_used_ratio", "provider", "default", "model", "flow"))
                .isBetween(0.0, 1.0);
        assertThat(done.samples()).noneMatch(sample -> sample.contains("flow-group") || sample.contains("flow-task"));
    }

    @Test
    void onlyTasksThatAreDueHaveAnAge() {
        api.setQueue("later", "paused", true);
        api.submitAll(tasks("later", 100).stream()
                .map(task -> task.put("notBefore", "2100-01-01T00:00:00Z"))
                .toList());
        assertThat(both().sum("sluice_queue_tasks", "queue", "later")).isEqualTo(100);
        assertThat(both().sum("sluice_queue_oldest_task_age_seconds", "queue", "later"))
                .isZero();

        Instant due = Instant.now().plusSeconds(1).truncatedTo(ChronoUnit.MILLIS);
        api.submit(chatTask("later", "Soon").put("queue", "later").put("notBefore", due.toString()));

        eventually(() -> assertThat(both().sum("sluice_queue_oldest_task_age_seconds", "queue", "later"))
                .isPositive()
                .isLessThanOrEqualTo(
                        (double) Duration.between(due, Instant.now()).toMillis() / 1000));
        api.post("/api/queue/cancel?queue=later").expect(200);
    }

    @Test
    void theAlertsNameMetricsThatExist() throws IOException {
        api.setQueue("alerted");
        provider.answer("alerted", Reply.error(401, "invalid_api_key", "Wrong key."));
        api.submitAll(tasks("alerted", 1));
        List<String> named = Pattern.compile("sluice_\\w+")
                .matcher(Files.readString(Path.of("src/main/prometheus/alerts.yaml")))
                .results()
                .map(MatchResult::group)
                .toList();

        eventually(() -> {
            Scrape scrape = both();
            assertThat(named)
                    .isNotEmpty()
                    .allSatisfy(name -> assertThat(scrape.series(name)).as(name).isNotEmpty());
        });

        provider.answer("alerted", Reply.echo());
        api.post("/api/providers/default/resume").expect(200);
        api.await("alerted-task-0", "completed");
    }

    @Test
    void theVersionShowsAtStartUpAndInTheApi() {
        String version = api.get("/api/me").expect(200).path("version").asText();

        assertThat(version).matches("\\d+\\.\\d+\\.\\d+.*");
        assertThat(second.output()).contains("sluice " + version);
        assertThat(api.get("/q/openapi?format=json")
                        .expect(200)
                        .at("/info/version")
                        .asText())
                .isEqualTo(version);
    }

    @Test
    void aRetriedTaskWaitsOnceAndShowsWhileItRuns() {
        var latch = new Latch();
        api.setQueue("again");
        provider.answer(
                "again", Reply.error(500, "server_error", "Oops."), Reply.echo().after(latch));
        api.submitAll(tasks("again", 1));
        provider.awaitCalls("again", 2);
        Scrape running = both();
        latch.release();
        api.await("again-task-0", "completed");

        assertThat(running.sum("sluice_requests_in_flight", "model", "again")).isEqualTo(1);
        assertThat(running.sum("sluice_queue_tasks", "queue", "again", "status", "processing"))
                .isEqualTo(1);
        assertThat(running.sum("sluice_requests_total", "model", "again", "outcome", "provider_error"))
                .isEqualTo(1);
        assertThat(running.sum("sluice_task_wait_seconds_count", "queue", "again"))
                .isEqualTo(1);
        assertThat(running.sum("sluice_tasks_accepted_total", "queue", "again")).isEqualTo(1);
    }

    @Test
    void aRelayedCallIsCountedWhereItWasSent() {
        api.post("/v1/chat/completions", chatInput("live", "Hello")).expect(200);

        assertThat(Scrape.of(api).sum("sluice_tokens_total", "model", "live", "source", "relay", "type", "input"))
                .isEqualTo(Echo.INPUT_TOKENS);
        assertThat(both().sum("sluice_requests_total", "model", "live")).isEqualTo(1);
    }

    @Test
    void aHoldShowsUntilItEnds() {
        api.setQueue("held");
        provider.answer("held", Reply.error(401, "invalid_api_key", "Wrong key."));
        api.submitAll(tasks("held", 1));
        eventually(() -> assertThat(both().sum("sluice_hold", "model", "held", "reason", "bad_key"))
                .isEqualTo(1));

        provider.answer("held", Reply.echo());
        api.post("/api/providers/default/resume").expect(200);
        api.await("held-task-0", "completed");

        assertThat(both().series("sluice_hold")).isEmpty();
    }

    @Test
    void aNameCannotForgeASample() {
        api.complete(chatTask("odd\"} 1\nforged{a=\"\\", "Hello").put("queue", "bulk"));

        assertThat(both().series("sluice_requests_total", "model", "odd\\\"} 1\\nforged{a=\\\"\\\\"))
                .hasSize(1);
        assertThat(both().series("forged")).isEmpty();
    }

    /** Last, since it uses up the labels. */
    @Test
    @Order(Integer.MAX_VALUE)
    void modelsPastTheCapShareOneLabel() {
        double before = both().sum("sluice_request_duration_seconds_count");
        int models = Labels.MOST + 50;
        api.submitAll(IntStream.range(0, models)
                .mapToObj(i -> chatTask("many-" + i, "Hello").put("group", "many"))
                .toList());
        api.awaitCount("group=many", "completed", models);

        Scrape scrape = Scrape.of(dispatcher);
        assertThat(scrape.series("sluice_requests_in_flight")).hasSizeLessThanOrEqualTo(Labels.MOST + 1);
        assertThat(scrape.sum("sluice_requests_total", "model", Labels.OTHER)).isGreaterThanOrEqualTo(50);
        assertThat(both().sum("sluice_request_duration_seconds_count")).isEqualTo(before + models);
    }

    private Scrape both() {
        return Scrape.of(dispatcher, api);
    }

    /** Tasks whose queue and model have this name. */
    private static List<ObjectNode> tasks(String name, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> chatTask(name, String.valueOf(i))
                        .put("id", name + "-task-" + i)
                        .put("queue", name)
                        .put("group", name + "-group"))
                .toList();
    }
}
