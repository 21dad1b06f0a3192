package dev.sluice.dispatch;

import static dev.sluice.dispatch.SimulatedEmbedder.tokensOf;
import static dev.sluice.dispatch.SimulatedEmbedder.vectorOf;
import static dev.sluice.testing.Bodies.object;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.lifecycle.TenantPatch;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.store.Expiry;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Reply;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code -Dseed=N} gives other texts and latencies. */
class PackingOnTheClockTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final long AMPLE = 1_000_000_000;
    private static final String BAD = "a text that the model will not take";

    private DispatchRig rig = new DispatchRig();
    private final Random random = new Random(SEED);
    private final List<String> texts = new ArrayList<>();

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void oneChunkTasksGoAtThePaceOfTheTokenLimit() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, 1_000_000);
        chunks(4000, 600);

        start().runFor(ofSeconds(8));
        double forecast = rig.now() / 1000.0 + rig.secondsUnderQuota();
        finish(provider);

        assertThat(provider.leastMs(0) / lastEnd()).isGreaterThan(0.95);
        assertThat(provider.count(429)).isZero();
        assertThat(forecast).isCloseTo(lastEnd() / 1000, withinPercentage(10));
    }

    @Test
    void anUnannouncedCapAndOneBadTextCostLittleOfThePace() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, 5_000_000);
        provider.fault = pack -> pack.size() > 32 || pack.contains(BAD) ? refusal(400) : null;
        chunks(12_000, 60);
        texts.set(random.nextInt(texts.size()), BAD);

        start().runFor(ofSeconds(20));
        double forecast = rig.now() / 1000.0 + rig.secondsUnderQuota();
        finish(provider);

        assertThat(provider.leastMs(texts.size() / 32.0) / lastEnd()).isGreaterThan(0.9);
        assertThat(forecast).isCloseTo(lastEnd() / 1000, withinPercentage(10));
    }

    @ParameterizedTest
    @CsvSource({"422, 10, 1000000", "413, 2048, 900", "400, 1, 1000000", "500, 12, 1000000", "200, 12, 1000000"})
    void limitsAreLearnedHoweverTheProviderSaysNo(int status, int mostInputs, long mostTokens) {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        provider.fault = pack -> pack.size() <= mostInputs && tokensOf(pack) <= mostTokens
                ? null
                : status == 200 ? provider.vectors(pack.subList(0, mostInputs)) : refusal(status);
        int fitting = (int) Math.min(mostInputs, mostTokens / 45);
        chunks(50 * fitting, 200);

        start();
        finish(provider);

        List<SimulatedEmbedder.Seen> last = provider.seen.subList(provider.seen.size() - 20, provider.seen.size());
        List<Integer> passed = last.stream()
                .map(SimulatedEmbedder.Seen::texts)
                .filter(pack -> pack.size() <= mostInputs && tokensOf(pack) <= mostTokens)
                .map(List::size)
                .sorted()
                .toList();
        assertThat(passed).hasSizeGreaterThanOrEqualTo(18);
        // How near a backlog this short comes to the limit depends on the order of the first refusals.
        assertThat(passed.get(passed.size() / 2)).isGreaterThanOrEqualTo((int) Math.ceil(0.65 * fitting));
    }

    @ParameterizedTest
    @ValueSource(ints = {400, 500})
    void aBadTextFailsAloneAndDoesNotShrinkLaterPacks(int status) {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        provider.fault = pack -> pack.contains(BAD) ? refusal(status) : null;
        chunks(1500, 40);
        texts.set(3, BAD);

        start();
        finish(provider);

        assertThat(provider.seen)
                .hasSizeLessThan(40)
                .anyMatch(request -> request.texts().size() > 200);
        assertThat(rig.task("3").attemptCounts().retries()).isEqualTo(status == 500 ? 3 : 0);
    }

    @Test
    void aBadTextIsFoundUnderAQuotaTooSlowToWaitFor() {
        var provider = new SimulatedEmbedder(rig, SEED, 1, AMPLE);
        provider.fault = pack -> pack.contains(BAD) ? refusal(400) : null;
        chunks(40, 40);
        texts.set(25, BAD);

        rig.runFor(ofMinutes(1));
        start();
        finish(provider);

        assertThat(provider.seen).hasSizeLessThan(25);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aQuotaThatCountsEachInputIsLearned(boolean announces) {
        var provider = new SimulatedEmbedder(rig, SEED, 2000, AMPLE);
        provider.countsEachInput = true;
        provider.announces = announces;
        chunks(1500, 40);

        start();
        finish(provider);

        assertThat(provider.leastMs(texts.size()) / lastEnd()).isGreaterThan(0.9);
        if (announces) {
            // No more than those that leave before the first answer.
            assertThat(provider.count(429)).isLessThanOrEqualTo(8);
        }
    }

    @ParameterizedTest(name = "{0} requests and {1} tokens a minute")
    @CsvSource({"30, 100000000", "10000, 100000", "60, 100000"})
    void packsFillALimitThatIsNotAnnounced(long requests, long tokens) {
        var provider = new SimulatedEmbedder(rig, SEED, requests, tokens);
        provider.announces = false;
        chunks(3000, 400);

        start();
        finish(provider);

        // Finding the limit and the size of a pack takes some tens of refusals.
        assertThat((double) lastEnd()).isLessThan(1.1 * provider.leastMs(1) + 45_000);
    }

    @Test
    void anOutageFailsNoTaskAndLeavesPacksAsLarge() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        provider.fault = pack -> rig.now() < 20_000 ? Reply.error(503, "down", "Back soon.") : null;
        chunks(1000, 40);

        start();
        finish(provider);

        assertThat(provider.count(200)).isLessThan(40);
    }

    @Test
    void eachTaskPassesItsGateAndNoneWaitsForCompany() {
        var provider = new SimulatedEmbedder(rig, SEED, 60_000, AMPLE);
        rig.setQueue("bulk", "intervalCap", 5, "interval", 10_000);
        chunks(11, 40);

        start();
        finish(provider);

        assertThat(provider.seen).map(request -> request.texts().size()).containsExactly(5, 5, 1);
        assertThat(rig.arrivals).map(DispatchRig.Arrival::at).containsExactly(0L, 10_000L, 20_000L);
    }

    @Test
    void aTokenBudgetIsNotPassed() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        rig.setQueue("bulk", "tokenBudget", 5000);
        chunks(200, 200);

        start().runFor(ofMinutes(1));

        assertThat(provider.billedTokens).isBetween(4500L, 5000L);
        assertThat(rig.counts().processing()).isZero();
        rig.setQueue("bulk", "tokenBudget", 50_000);
        finish(provider);
    }

    @Test
    void eachGroupsBudgetPaysForItsOwnShares() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        rig.setPrice(object("input", 1000));
        rig.setBudget(BudgetScope.ofGroup("g0"), BigDecimal.ONE, null);
        rig.setBudget(BudgetScope.ofGroup("g1"), BigDecimal.TEN, null);
        chunks(120, 200);

        start((task, n) -> task.put("group", "g" + n % 2)).runFor(ofMinutes(1));

        BigDecimal ofTheSmaller = rig.spent(BudgetScope.ofGroup("g0"));
        assertThat(ofTheSmaller).isBetween(new BigDecimal("0.6"), BigDecimal.ONE);
        assertThat(ofTheSmaller.add(rig.spent(BudgetScope.ofGroup("g1"))))
                .isEqualByComparingTo(BigDecimal.valueOf(provider.billedTokens, 3));
        assertThat(tasks()).filteredOn(task -> task.spec().group().equals("g1")).hasSize(60);
    }

    @Test
    void aBudgetDoesNotPayForTheSharesOfTasksThatHaveNone() {
        new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        rig.setPrice(object("input", 1000));
        rig.setBudget(BudgetScope.ofGroup("g0"), BigDecimal.valueOf(1000), null);
        chunks(120, 200);

        start((task, n) -> task.put("group", n % 3 == 1 ? "g1" : "g0")).finishWithin(ofMinutes(1));

        assertThat(rig.spent(BudgetScope.ofGroup("g0")))
                .isEqualByComparingTo(tasks().stream()
                        .filter(task -> task.spec().group().equals("g0"))
                        .map(task -> task.attemptCounts().usage().cost().decimal())
                        .reduce(BigDecimal.ZERO, BigDecimal::add));
    }

    @Test
    void tasksOfSeveralKindsInTurnAreStillPacked() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        chunks(900, 40);

        start((task, n) -> task.put("group", "g" + n % 7).withObject("input").put("dimensions", n % 3));
        finish(provider);

        assertThat(provider.seen).hasSizeLessThan(40);
        assertThat(rig.arrivals)
                .allSatisfy(arrival -> assertThat(
                                arrival.call().json().path("input").valueStream())
                        .allMatch(text -> texts.indexOf(text.asText()) % 3
                                == arrival.call().json().path("dimensions").asInt()));
    }

    @Test
    void neitherTenantsNorKeysShareARequest() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        var sales = new Tenant("sales");
        rig.store
                .write(new TenantPatch(sales, Json.bytes(object()))::apply)
                .await()
                .indefinitely();
        List<String> keys = List.of("app", "cron", sales.stored("app"));
        for (int key = 0; key < keys.size(); key++) {
            rig.add(Collections.nCopies(4, embed("of key " + key)), keys.get(key));
        }

        rig.begin().finishWithin(ofMinutes(1));

        assertThat(provider.seen)
                .allSatisfy(request -> assertThat(Set.copyOf(request.texts())).hasSize(1))
                // A pack leaves early if the lane whose turn is next is still being read from the store.
                .hasSizeBetween(3, 6);
    }

    @Test
    void eachMemberOfAPoolHasItsOwnLimit() {
        rig.close();
        rig = new DispatchRig(Map.of(), List.of("small", "large"));
        var provider = new SimulatedEmbedder(rig, SEED, 600, AMPLE);

        rig.answer(call -> {
            provider.fault = pack -> call.path().startsWith("/small") && pack.size() > 8 ? refusal(400) : null;
            return provider.answer(call);
        });
        chunks(2000, 40);

        start();
        finish(provider);

        assertThat(provider.count(400)).isBetween(1L, 12L);
        assertThat(provider.seen).anyMatch(request -> request.texts().size() > 200);
        assertThat(tasks()).map(task -> task.attemptCounts().provider()).containsOnly("small", "large");
    }

    @Test
    void whatWasLearnedOutlastsTheDispatcher() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        provider.fault = pack -> pack.size() > 8 ? refusal(400) : null;
        chunks(400, 40);
        start().runFor(ofSeconds(9));
        rig.setQueue("bulk", "paused", true);
        rig.runFor(ofSeconds(2));
        long refused = provider.count(400);

        rig.handOver();
        rig.setQueue("bulk", "paused", false);
        finish(provider);

        assertThat(provider.count(400)).isPositive().isEqualTo(refused);
    }

    @Test
    void aPacksRowInTheLedgerGoesWithItsLastShare() {
        var provider = new SimulatedEmbedder(rig, SEED, 300, AMPLE);
        chunks(3, 40);
        start();
        finish(provider);
        List<Long> seqs = tasks().stream().map(Task::seq).toList();
        List<LedgerLines.Line> ofLast = rig.store.read(sql -> LedgerLines.of(sql, seqs.get(2)));

        rig.store.write(tx -> Expiry.ledger(tx, seqs.subList(0, 2))).await().indefinitely();
        assertThat(rig.store.<List<LedgerLines.Line>>read(sql -> LedgerLines.of(sql, seqs.get(2))))
                .hasSize(1)
                .isEqualTo(ofLast);

        rig.store.write(tx -> Expiry.ledger(tx, seqs.subList(2, 3))).await().indefinitely();
        assertThat(rig.store.<Long>read(sql -> sql.number("SELECT count(*) FROM requests")))
                .isZero();
    }

    private static ObjectNode embed(String text) {
        return object("type", "embeddings", "input", object("model", DispatchRig.MODEL, "input", text));
    }

    private static Reply refusal(int status) {
        return Reply.of(status, object("detail", "Das geht so leider nicht."));
    }

    private void chunks(int count, int meanLength) {
        for (int n = 0; n < count; n++) {
            texts.add(n + " " + "x".repeat(meanLength / 2 + random.nextInt(meanLength)));
        }
    }

    private DispatchRig start() {
        return start((task, n) -> {});
    }

    private DispatchRig start(ObjIntConsumer<ObjectNode> change) {
        List<ObjectNode> tasks = new ArrayList<>();
        for (String text : texts) {
            ObjectNode task = embed(text).put("id", "" + tasks.size());
            change.accept(task, tasks.size());
            tasks.add(task);
        }
        rig.add(tasks);
        return rig.begin();
    }

    /** Only the bad text may fail, every other task has its own vector, and the tasks' tokens are the provider's. */
    private void finish(SimulatedEmbedder provider) {
        rig.finishWithin(ofHours(1));
        List<Task> tasks = tasks();
        Map<Long, Bodies.Result> results = rig.store.read(
                sql -> Bodies.results(sql, tasks.stream().map(Task::seq).toList()));
        assertThat(tasks).hasSameSizeAs(texts);
        for (Task task : tasks) {
            String text = texts.get(Integer.parseInt(task.spec().id()));
            assertThat(task.status()).as("%s", task).isEqualTo(text.equals(BAD) ? Status.FAILED : Status.COMPLETED);
            if (!text.equals(BAD)) {
                assertThat(Json.tree(results.get(task.seq()).body()).path("data"))
                        .containsExactly(object("index", 0, "embedding", vectorOf(text)));
            }
        }
        long ofProbes = rig.store.read(
                sql -> sql.number("SELECT coalesce(sum(input_tokens), 0) FROM requests WHERE key_name = '(probe)'"));
        assertThat(tasks.stream()
                        .mapToLong(task -> task.attemptCounts().usage().inputTokens())
                        .sum())
                .isEqualTo(provider.billedTokens - ofProbes);
    }

    private List<Task> tasks() {
        return rig.store.read(sql -> {
            List<Task> ended = new ArrayList<>();
            Status.FINISHED.forEach(
                    status -> ended.addAll(TaskPages.withStatus(sql, Scope.ALL, status, 0, Integer.MAX_VALUE)));
            return ended;
        });
    }

    /** The clock stops at the last task's end. */
    private double lastEnd() {
        return (double) rig.now();
    }
}
