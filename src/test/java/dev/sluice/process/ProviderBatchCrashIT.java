package dev.sluice.process;

import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.SimulatedBatches.promptOf;
import static dev.sluice.testing.SimulatedBatches.total;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.Disk;
import dev.sluice.testing.Patience;
import dev.sluice.testing.SimulatedBatches;
import dev.sluice.testing.SimulatedBatches.Charge;
import dev.sluice.testing.SimulatedBatches.Fate;
import dev.sluice.testing.SimulatedBatches.Said;
import dev.sluice.testing.SimulatedBatches.Stage;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * {@code kill -9} at each stage of a provider's batch, while that provider expires batches, fails them, loses answers
 * and limits its queue. {@code -Dbatch.tasks} sets the size; above the usual one, it also kills at random moments.
 */
class ProviderBatchCrashIT {
    private static final int USUAL_TASKS = 600;
    private static final int TASKS = Integer.getInteger("batch.tasks", USUAL_TASKS);
    private static final int RANDOM_KILLS = TASKS > USUAL_TASKS ? 8 : 0;
    private static final Duration LIMIT = Patience.LIMIT.multipliedBy(1 + TASKS / 10_000);

    /** A kill while uploading or polling leaves what one at the next or the last stage does, so the usual run skips those. */
    private static final List<Stage> STAGES = TASKS > USUAL_TASKS
            ? List.of(Stage.values())
            : List.of(Stage.UPLOADED, Stage.CREATING, Stage.CREATED, Stage.HALF_DOWNLOADED, Stage.DELETING);

    private static final List<Fate> FATES = List.of(
            Fate.COMPLETES,
            Fate.EXPIRES,
            Fate.CREATED_UNANSWERED,
            Fate.FAILS,
            Fate.COMPLETES,
            Fate.NOT_CREATED,
            Fate.COMPLETES);

    @Test
    void eachTaskIsBilledOnceAtHalfPriceAndTheTotalsAgree() throws IOException {
        try (var provider = new SimulatedBatches();
                var sluice = start(StoreKind.selected(), provider)) {
            // Long enough that half of a result file is more than Sluice reads at once.
            String padding = " ".repeat(12_000_000 / TASKS) + ".";
            provider.model = request -> Said.text(promptOf(request) + padding);
            provider.fates = number -> FATES.get(number % FATES.size());
            provider.enqueuedLimit = TASKS * 4L;
            Client api = sluice.client();
            api.put("/api/prices/m", SimulatedBatches.PRICE).expect(200);

            CompletableFuture<Void> reached = provider.stallAt(STAGES.get(0));
            String file = Bodies.lines(IntStream.range(0, TASKS)
                    .mapToObj(n -> Bodies.chatTask("m", "Question " + n).put("id", "t" + n))
                    .toList());
            api.post("/api/tasks/bulk?group=g&tier=batch", Client.JSON_LINES, file)
                    .expect(202);
            for (int next = 1; next <= STAGES.size(); next++) {
                await().atMost(LIMIT).until(reached::isDone);
                sluice.kill();
                reached = next < STAGES.size() ? provider.stallAt(STAGES.get(next)) : reached;
                sluice.launch();
            }
            sluice.awaitReady();
            var random = new Random(1);
            for (int kill = 0; kill < RANDOM_KILLS; kill++) {
                awaitCompleted(api, completed(api) + 1 + random.nextInt(TASKS / RANDOM_KILLS));
                sluice.kill();
                sluice.start();
            }
            awaitCompleted(api, TASKS);
            eventually(() -> assertThat(provider.fileNames()).isEmpty());

            List<Charge> bill = provider.finalCharges();
            BigDecimal billed = total(bill, Charge::billed);
            JsonNode usage = new ObjectMapper()
                    .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
                    .readTree(api.get("/api/usage").body())
                    .at("/items/0");
            System.out.printf(
                    "%d tasks, %d kills, %d batches: the provider billed $%s of an ordinary $%s, and Sluice counts $%s%n",
                    TASKS,
                    STAGES.size() + RANDOM_KILLS,
                    provider.statuses().size(),
                    billed,
                    total(bill, Charge::ordinary),
                    usage.path("cost"));
            assertThat(bill.size()).isEqualTo(TASKS);
            assertThat(bill.stream().map(Charge::prompt).distinct().count()).isEqualTo(TASKS);
            assertThat(billed.add(billed)).isEqualByComparingTo(total(bill, Charge::ordinary));
            assertThat(usage.path("cost").decimalValue()).isEqualByComparingTo(billed);
            assertThat(usage.path("requests").asInt()).isEqualTo(TASKS);
            assertThat(usage.path("requestsWithoutCost").asInt()).isZero();
            assertThat(provider.statuses()).contains("expired", "failed", "completed");
            for (int n = 0; n < TASKS; n += TASKS / 20) {
                assertThat(Bodies.said(api.task("t" + n))).startsWith("Question " + n + " ");
            }
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFileThatCannotBeRecordedIsDeletedAtOnce() {
        try (var provider = new SimulatedBatches();
                var sluice = start(StoreKind.SQLITE, provider)) {
            var uploaded = new CompletableFuture<Void>();
            provider.onUpload = () -> {
                if (uploaded.complete(null)) {
                    Disk.fill(sluice.pid());
                }
            };
            String id = sluice.client().submit(Bodies.chatTask("m", "Question").put("tier", "batch"));

            await().atMost(LIMIT)
                    .until(() -> uploaded.isDone() && provider.fileNames().isEmpty());
            assertThat(provider.statuses()).isEmpty();
            Disk.free(sluice.pid());

            sluice.client().await(id, "completed");
            assertThat(provider.finalCharges()).hasSize(1);
        }
    }

    private static SluiceProcess start(StoreKind store, SimulatedBatches provider) {
        return new SluiceProcess()
                .with(store.fresh())
                .with("OPENAI_BASE_URL", provider.url())
                .with("SLUICE_PROVIDERS_DEFAULT_BATCH", "true")
                .with("SLUICE_PROVIDERS_DEFAULT_BATCH_POLL", "40ms")
                .withHeap(256)
                .start();
    }

    private static int completed(Client api) {
        return api.snapshot("group=g").path("completed").asInt();
    }

    private static void awaitCompleted(Client api, int count) {
        await().atMost(LIMIT).until(() -> completed(api) >= Math.min(count, TASKS));
    }
}
