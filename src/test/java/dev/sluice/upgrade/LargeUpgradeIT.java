package dev.sluice.upgrade;

import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.sql.SQLException;
import java.time.Duration;
import java.util.function.Predicate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Migrates a format 1 store of {@code -Dupgrade.tasks} more tasks in a small heap, and is killed while it does. */
class LargeUpgradeIT {
    private static final int TASKS = Integer.getInteger("upgrade.tasks", 2000);

    /** Copies the two tasks of the group "plain", one completed and one waiting, with their rows in other tables. */
    private static final String COPY = """
            CREATE TEMPORARY TABLE copies AS
            WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2 * :half)
            SELECT n, last_seq + n AS copy, last_event + n AS event, seq AS original FROM numbers, head, tasks
            WHERE tasks.id = CASE WHEN n <= :half THEN 'completed' ELSE 'waiting' END AND grp = 'plain';
            INSERT INTO tasks
            SELECT copy, 'copy-' || n, type, title, queue, grp, priority, max_retries, timeout_ms, not_before,
              callback_url, key_name, input_bytes, traceparent, added_at, event, status, deadline, model, prompt_tokens,
              output_cap, request_bytes, due_at, owner, attempts, retries, free_retries, input_tokens, output_tokens,
              started_at, finished_at, error_code, error
            FROM copies JOIN tasks ON seq = original;
            INSERT INTO task_ids SELECT 'copy-' || n, copy FROM copies;
            INSERT INTO inputs SELECT copy, body FROM copies JOIN inputs ON task = original;
            INSERT INTO results SELECT copy, http_status, body FROM copies JOIN results ON task = original;
            INSERT INTO requests
            SELECT copy, attempt, step, provider, model, key_name, sent_at, outcome, duration_ms, status, input_tokens,
              output_tokens, provider_request_id
            FROM copies JOIN requests ON task = original;
            UPDATE counts SET queued = queued + :half, completed = completed + :half
            WHERE grp IN ('plain', '') AND queue IN ('parked', '');
            UPDATE head SET last_seq = last_seq + 2 * :half, last_event = last_event + 2 * :half;
            """;

    @AutoClose
    private final MockProvider provider = new MockProvider();

    @ParameterizedTest
    @EnumSource(StoreKind.class)
    void aMigrationThatIsKilledLosesNothing(StoreKind kind) throws IOException, SQLException {
        try (SluiceProcess sluice = Format1.restored(kind, provider)
                .withHeap(256)
                .with("QUARKUS_LOG_CATEGORY__ORG_FLYWAYDB_CORE_INTERNAL_COMMAND_DBMIGRATE__LEVEL", "INFO")) {
            Format1.execute(sluice, COPY.replace(":half", String.valueOf(TASKS / 2)));

            // Each start has twice as long as the last, so the kills fall early and late in any long migration.
            int kills = 0;
            while (!getsThrough(sluice, Duration.ofMillis((1000L << kills) - 1000))) {
                sluice.kill();
                kills++;
            }
            Client api = Format1.client(sluice.awaitReady());

            assertThat(kills).as("kills, after:%n%s", sluice.output()).isPositive();
            JsonNode counts = api.snapshot("group=plain");
            assertThat(counts.path("completed").asInt()).isEqualTo(TASKS / 2 + 1);
            assertThat(counts.path("queued").asInt()).isEqualTo(TASKS / 2 + 1);
            assertThat(exported(api, "completed")).isEqualTo(TASKS / 2 + 1);
            assertThat(exported(api, "queued")).isEqualTo(TASKS / 2 + 1);
            for (int copy : new int[] {1, TASKS / 4, TASKS / 2}) {
                assertThat(said(api.task("copy-" + copy))).isEqualTo("completed");
                assertThat(api.requests("copy-" + copy).findValuesAsText("outcome"))
                        .containsExactly("ok");
            }
            api.setQueue("parked", "paused", false);
            assertThat(said(api.await("copy-" + (TASKS / 2 + 1), "completed"))).isEqualTo("waiting");
        }
    }

    /** Starts the service, and says whether it has done migrating this long after it began. */
    private static boolean getsThrough(SluiceProcess sluice, Duration allowed) {
        int earlier = sluice.launch().output().length();
        Predicate<String> logged = words -> sluice.output().indexOf(words, earlier) >= 0;
        eventually(() -> assertThat(logged.test("Migrating schema") || logged.test("is up to date"))
                .as(sluice::output)
                .isTrue());
        if (logged.test("is up to date")) {
            return true;
        }
        long end = System.nanoTime() + allowed.toNanos();
        await().forever()
                .pollDelay(Duration.ZERO)
                .until(() -> System.nanoTime() >= end || !sluice.isAlive() || logged.test("Successfully applied"));
        assertThat(sluice.isAlive()).as(sluice::output).isTrue();
        return !allowed.isZero() && logged.test("Successfully applied");
    }

    /** Counts rows, and not what the store's counters say of them. */
    private static long exported(Client api, String status) throws IOException {
        var export = api.uri("/api/tasks?group=plain&bodies=false&status=" + status)
                .toURL()
                .openConnection();
        export.setRequestProperty("Accept", Client.JSON_LINES);
        export.setRequestProperty("Authorization", "Bearer " + Format1.KEY);
        try (var lines = new BufferedReader(new InputStreamReader(export.getInputStream(), UTF_8))) {
            return lines.lines().count();
        }
    }
}
