package dev.sluice.process;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.JobClient.step;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreFiles;
import dev.sluice.testing.StoreKind;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a job must keep across {@code kill -9} and between replicas, and what it must not keep at all. */
class JobKeepingIT {
    private static final int MANY_ROWS = 10_000;
    private static final JsonNode FIRST = step("first", "m", "1:{{text}}");

    @AutoClose
    private final MockProvider provider = new MockProvider();

    /** On PostgreSQL the calls alternate between two replicas. */
    @ParameterizedTest
    @EnumSource
    void noAnswerIsPaidTwiceAndNoErasedTextIsLeft(StoreKind kind) throws SQLException {
        Map<String, String> store = kind.fresh();
        try (SluiceProcess one = replica(store);
                SluiceProcess two = kind == StoreKind.POSTGRES ? replica(store) : one) {
            List<SluiceProcess> all = Stream.of(one, two).distinct().toList();
            start(all);
            var here = new JobClient(one.client(), "j");
            var there = new JobClient(two.client(), "j");

            here.steps(FIRST, step("second", "m", "2:{{first}}"));
            there.rows("text,note", "ERASED,x", "REMOVED,x", "DELETED,OVERWRITTEN");
            here.runFirst(1);
            Predicate<Call> stalls = call -> call.prompt().equals("2:1:DELETED");
            provider.on(stalls, call -> Reply.stall());
            there.start();
            provider.awaitCalls(stalls, 1);
            eventually(() ->
                    assertThat(here.read().at("/counts/completed").asInt()).isEqualTo(2));
            here.putRows("text", "late").expectProblem(409, "running");
            var large = new JobClient(two.client(), "large");
            beginToQueue(large);
            all.forEach(SluiceProcess::kill);
            provider.on(stalls, call -> Reply.echo());
            start(all);
            assertThat(here.awaitEnd().at("/counts/completed").asInt()).isEqualTo(3);
            assertThat(provider.calls("m")).hasSize(6 + 1);
            large.api().awaitCount(large.inGroup(), "queued", MANY_ROWS);
            large.api().post("/api/queue/cancel?" + large.inGroup()).expect(200);
            assertThat(large.api().delete(large.path()).status()).isEqualTo(204);

            here.steps(FIRST, step("second", "m", "two:{{first}}"));
            there.run();
            there.rows("text,note", "DELETED,y", "added,y", "ERASED,y");
            here.run();
            assertThat(provider.prompts("m").stream().skip(7))
                    .containsExactlyInAnyOrder(
                            "two:1:ERASED", "two:1:REMOVED", "two:1:DELETED", "1:added", "two:1:added");
            assertGone(one, "REMOVED", "OVERWRITTEN", "2:1:DELETED");

            assertThat(StoreFiles.of(one)).contains("two:1:ERASED");
            String task = here.api().ids(here.inGroup()).get(0);
            assertThat(here.api().delete(Client.taskPath(task)).status()).isEqualTo(204);
            assertGone(one, "ERASED");
            here.putRows("text", "REFUSED\n".repeat(3000) + "\"").expectProblem(400);
            assertThat(there.api().delete(there.path()).status()).isEqualTo(204);
            assertGone(one, "DELETED", "REFUSED", "two:{{first}}");

            here.steps(FIRST);
            here.rows("text", "EXPIRED run", "TRIED", "EXPIRED pending");
            here.runFirst(2);
            there.rows("text", "EXPIRED run", "EXPIRED pending");
            assertGone(one, "TRIED");
            all.forEach(SluiceProcess::kill);
            one.with("SLUICE_RETENTION", "1s").start();
            assertGone(one, "EXPIRED");
            here.api().post(here.path() + "/run").expectProblem(404);
        }
    }

    /** Returns when the first rows of a run are queued, and most are not. */
    private static void beginToQueue(JobClient job) {
        job.api().setQueue("paused", "paused", true);
        job.api()
                .put(job.path(), object("steps", List.of(FIRST), "queue", "paused"))
                .expect(200);
        job.rows("text", "row\n".repeat(MANY_ROWS));
        CompletableFuture<?> unused = CompletableFuture.runAsync(job::start);
        eventually(() -> assertThat(job.read().at("/counts/queued").asInt()).isPositive());
    }

    private SluiceProcess replica(Map<String, String> store) {
        return new SluiceProcess().with(store).with("OPENAI_BASE_URL", provider.url());
    }

    private static void start(List<SluiceProcess> replicas) {
        replicas.forEach(SluiceProcess::launch);
        replicas.forEach(SluiceProcess::awaitReady);
    }

    private static void assertGone(SluiceProcess sluice, String... texts) {
        eventually(() -> assertThat(Stream.of(texts).filter(StoreFiles.of(sluice)::contains))
                .isEmpty());
    }
}
