package dev.sluice.dispatch;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.SimulatedBatches.promptOf;
import static dev.sluice.testing.SimulatedBatches.total;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.config.ProviderSettings;
import dev.sluice.lifecycle.Erasure;
import dev.sluice.lifecycle.TaskCommands;
import dev.sluice.lifecycle.TenantPatch;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Tenant;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.support.json.Json;
import dev.sluice.testing.ManualScheduler;
import dev.sluice.testing.SimulatedBatches;
import dev.sluice.testing.SimulatedBatches.Charge;
import dev.sluice.testing.SimulatedBatches.Fate;
import dev.sluice.testing.SimulatedBatches.Said;
import dev.sluice.tracker.Waiters;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The cheaper tiers against a simulated provider, which is polled once an hour. */
@Timeout(25)
class TiersOnTheClockTest {
    private static final BudgetScope BULK = BudgetScope.ofQueue("bulk");

    private final SimulatedBatches provider = new SimulatedBatches();
    private final DispatchRig rig = new DispatchRig(
            ProviderSettings.of("sim", Map.of("base-url", provider.url(), "batch", "true", "batch-poll", "1h")));
    private final Waiters waiters = new Waiters(rig.store, new ManualScheduler(0));
    private final TaskCommands commands = new TaskCommands(rig.store, waiters);

    @BeforeEach
    void begin() {
        rig.stride = ofMinutes(30);
        rig.setPrice(SimulatedBatches.PRICE);
        rig.begin();
    }

    /** Whatever a test did, no answer was bought twice, the two bills agree, and nothing is left on either side. */
    @AfterEach
    void settleUp() {
        try (provider;
                rig) {
            provider.holding = false;
            rig.runUntil(ofDays(9), () -> rows("remote_batches") + rows("remote_lines WHERE batch >= 0") == 0);
            if (provider.hidden.isEmpty()) {
                List<Charge> bill = provider.finalCharges();
                assertThat(bill).extracting(Charge::prompt).doesNotHaveDuplicates();
                assertThat(usage().cost().decimal()).isEqualByComparingTo(total(bill, Charge::billed));
                assertThat(usage().costed()).isEqualTo(rows("requests"));
                assertThat(provider.fileNames()).isEmpty();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void everyTaskIsBilledOnceAtHalfPriceWhateverBefallsItsBatches(int seed) {
        var random = new Random(seed);
        provider.fates = number -> Fate.any(new Random(seed * 7919L + number * 104_729L));
        provider.enqueuedLimit = 600;
        rig.add(batched("t", 150));
        while (rig.counts().active() > 0) {
            assertThat(rig.now()).isLessThan(ofDays(60).toMillis());
            rig.runFor(ofHours(1 + random.nextInt(24)));
            rig.handOver();
        }

        assertThat(rig.counts().completed()).isEqualTo(150);
        assertThat(provider.charges()).hasSize(150).extracting(Charge::tier).containsOnly("batch");
        assertThat(rig.task("t7").attemptCounts().attempts()).isEqualTo(1);
        assertThat(rows("remote_lines") + rows("remote_bodies")).isZero();
    }

    @Test
    void theLimitOnEnqueuedTokensIsLearnedAndTheQueueKeptFull() {
        provider.enqueuedLimit = 1000;
        rig.add(batched("t", 1000));
        rig.runUntil(ofDays(1), () -> rig.counts().completed() > 0);
        provider.holding = true;
        rig.runFor(ofHours(12));

        assertThat(provider.enqueued()).isBetween(750L, 1000L);
        provider.holding = false;
        rig.finishWithin(ofDays(3));
        assertThat(provider.statuses()).filteredOn("failed"::equals).hasSizeBetween(1, 3);
    }

    @Test
    void aRequestLargerThanTheWholeQueueFailsAlone() {
        provider.enqueuedLimit = 100;
        rig.add(List.of(DispatchRig.chat("long ".repeat(200)).put("id", "long").put("tier", "batch")));
        rig.add(batched("t", 3));
        rig.finishWithin(ofDays(1));

        assertThat(rig.task("long").failure().message()).contains("100 enqueued tokens");
        assertThat(rig.counts().completed()).isEqualTo(3);
    }

    @Test
    void standardAfterWaitsForTheProvidersLastWord() {
        provider.holding = true;
        rig.add(with(batched("t", 10), "standardAfter", rig.timeIn(ofHours(5))));
        rig.runFor(ofHours(4));
        assertThat(provider.statuses()).containsExactly("in_progress");

        rig.runFor(ofHours(20));
        assertThat(provider.statuses()).containsExactly("cancelling");
        assertThat(provider.charges()).isEmpty();
        assertThat(reasonOf("t9")).isEqualTo(Reason.PROVIDER_BATCH);

        provider.holding = false;
        rig.finishWithin(ofHours(2));
        assertThat(rig.counts().completed()).isEqualTo(10);
        assertThat(provider.charges())
                .filteredOn(charge -> charge.tier().equals("batch"))
                .hasSize(5);
        assertThat(provider.charges())
                .filteredOn(charge -> charge.tier().equals("standard"))
                .hasSize(5);
    }

    @Test
    void standardAfterAlsoFreesLinesThatNeverGotIntoABatch() {
        provider.fates = number -> Fate.FAILS;
        rig.add(with(batched("t", 100), "standardAfter", rig.timeIn(ofHours(8))));
        rig.finishWithin(ofHours(12));

        assertThat(provider.charges()).hasSize(100).extracting(Charge::tier).containsOnly("standard");
    }

    @Test
    void aTaskThatIsCancelledAndRetriedIsNotSentUntilItsBatchHasEnded() {
        provider.holding = true;
        rig.add(batched("t", 10));
        rig.runFor(ofHours(3));
        rig.cancelAll();
        assertThat(rig.counts().cancelled()).isEqualTo(10);
        rig.runFor(ofHours(2));
        assertThat(provider.statuses()).containsExactly("cancelling");

        commands.retry("t0").await().indefinitely();
        commands.retry("t9").await().indefinitely();
        rig.runFor(ofHours(5));
        assertThat(provider.statuses()).containsExactly("cancelling");

        provider.holding = false;
        rig.finishWithin(ofHours(6));
        assertThat(provider.inputs().get(1))
                .extracting(SimulatedBatches::promptOf)
                .containsExactly("t9");

        // Its answer came while it was cancelled.
        commands.retry("t1").await().indefinitely();
        rig.finishWithin(ofMinutes(1));
        assertThat(rig.counts().completed()).isEqualTo(3);
    }

    @Test
    void oneCancelledTaskDoesNotCostTheOthersTheirBatch() {
        provider.holding = true;
        rig.add(batched("t", 20));
        rig.runFor(ofHours(3));
        commands.cancel("t3").await().indefinitely();
        rig.runFor(ofHours(3));

        assertThat(provider.statuses()).containsExactly("in_progress");
    }

    @Test
    void erasedTasksLeaveNoTextAndTheirLinesAreStillSettled() {
        provider.holding = true;
        rig.add(with(batched("sent", 4), "group", "g"));
        rig.runFor(ofHours(3));
        rig.add(with(batched("unsent", 4), "group", "g"));
        rig.cancelAll();
        new Erasure(rig.store, waiters).group(new Scope(null, "g")).await().indefinitely();
        assertThat(rows("remote_bodies")).isZero();
        rig.runFor(ofHours(2));

        provider.holding = false;
        rig.runFor(ofHours(4));
        assertThat(provider.charges()).extracting(Charge::prompt).containsExactly("sent0", "sent1");
        assertThat(rows("remote_lines")).isZero();
    }

    @Test
    void aBatchHoldsTheLinesOfOneTenant() {
        var other = new Tenant("other");
        rig.store
                .write(new TenantPatch(other, Json.bytes(object()))::apply)
                .await()
                .indefinitely();
        rig.setQueue("bulk", "paused", true);
        rig.add(batched("ours", 2));
        rig.add(batched("theirs", 2), other.stored("app"));
        rig.setQueue("bulk", "paused", false);
        rig.finishWithin(ofHours(12));

        assertThat(provider.inputs())
                .extracting(
                        lines -> lines.stream().map(SimulatedBatches::promptOf).toList())
                .containsExactlyInAnyOrder(List.of("ours0", "ours1"), List.of("theirs0", "theirs1"));
    }

    @Test
    void aDeadlineFailsAParkedTaskOnTime() {
        provider.holding = true;
        rig.add(with(batched("t", 2), "deadline", rig.timeIn(ofMinutes(150))));
        rig.finishWithin(ofHours(3));

        assertThat(rig.finishedAt("t0")).isEqualTo(ofMinutes(150).toMillis());
        assertThat(rig.task("t0").failure().code()).isEqualTo("expired");
        rig.runFor(ofHours(2));
        assertThat(provider.statuses()).containsExactly("cancelling");
    }

    @Test
    void eachLineIsJudgedLikeALiveAnswer() {
        var hiccups = new AtomicInteger();
        provider.validation = request -> promptOf(request).equals("t1") ? "invalid_request" : null;
        provider.model = request -> switch (promptOf(request)) {
            case "t2" -> new Said(400, "context_length_exceeded");
            case "t3" -> hiccups.getAndIncrement() < 2 ? new Said(500, "server_error") : Said.text("at last");
            case "t4" -> new Said(500, "server_error");
            default -> Said.text("fine");
        };
        rig.add(batched("t", 5));
        rig.finishWithin(ofDays(2));

        assertThat(rig.task("t0").status()).isEqualTo(Status.COMPLETED);
        assertThat(rig.task("t1").failure().code()).isEqualTo("rejected");
        assertThat(rig.task("t2").failure().code()).isEqualTo("too_large");
        assertThat(rig.task("t3").status()).isEqualTo(Status.COMPLETED);
        assertThat(rig.task("t4").failure().code()).isEqualTo("provider_error");
        assertThat(rig.task("t4").attemptCounts().attempts()).isEqualTo(4);
    }

    @Test
    void anEmptyAccountHoldsTheLinesAndUsesNoRetries() {
        provider.model = request -> new Said(429, "insufficient_quota");
        rig.add(with(batched("t", 3), "maxRetries", 0));
        rig.runFor(ofDays(2));
        assertThat(reasonOf("t0")).isEqualTo(Reason.NO_CREDIT);
        assertThat(provider.statuses()).hasSizeBetween(2, 7);

        provider.model = request -> Said.text("paid up");
        rig.finishWithin(ofDays(2));
        assertThat(rig.counts().completed()).isEqualTo(3);
    }

    @Test
    void aBatchThatIsNotFoundIsNotSentAgainAndHoldsUpNoOther() {
        rig.add(batched("hidden", 2));
        rig.runUntil(ofHours(2), () -> provider.statuses().size() == 1);
        provider.hidden = Set.of(provider.lastBatchId());
        rig.add(batched("t", 2));
        rig.runFor(ofDays(3));
        assertThat(rig.counts().completed()).isEqualTo(2);
        assertThat(provider.statuses()).hasSize(2);

        provider.hidden = Set.of();
        rig.finishWithin(ofDays(2));
    }

    @Test
    void aBatchThatStaysAwayForAWeekCountsAsAFailedAttemptOfUnknownCost() {
        rig.add(with(batched("t", 2), "maxRetries", 0));
        rig.runUntil(ofHours(2), () -> provider.statuses().size() == 1);
        provider.hidden = Set.of(provider.lastBatchId());
        rig.finishWithin(ofDays(9));

        assertThat(rig.finishedAt("t0")).isGreaterThan(ofDays(7).toMillis());
        assertThat(rig.task("t0").failure().message()).contains("no longer has");
        assertThat(usage().costed()).isZero();
    }

    @Test
    void aPausedQueueSendsNoBatch() {
        rig.add(batched("t", 2));
        rig.setQueue("bulk", "paused", true);
        rig.runFor(ofHours(5));
        assertThat(provider.statuses()).isEmpty();

        rig.setQueue("bulk", "paused", false);
        rig.finishWithin(ofHours(5));
    }

    @Test
    void linesStayInsideABudgetAcrossHandOvers() {
        var budget = new BigDecimal("0.00006");
        rig.setBudget(BULK, budget, null);
        List<ObjectNode> tasks = batched("t", 100);
        tasks.forEach(task -> task.withObject("input").put("max_tokens", 4));
        rig.add(tasks);
        for (int day = 0; day < 6; day++) {
            rig.runFor(ofDays(1));
            rig.handOver();
        }

        BigDecimal billed = total(provider.finalCharges(), Charge::billed);
        assertThat(billed).isBetween(budget.multiply(new BigDecimal("0.8")), budget);
        assertThat(rig.spent(BULK)).isEqualByComparingTo(billed);
        assertThat(reasonOf("t99")).isEqualTo(Reason.BUDGET);

        rig.setBudget(BULK, BigDecimal.ONE, null);
        rig.finishWithin(ofHours(6));
    }

    @ParameterizedTest
    @CsvSource({"429, flex_unavailable", "429, resource_unavailable", "503, overloaded"})
    void flexWaitsOutALackOfCapacityWithoutUsingRetries(int status, String code) {
        rig.stride = ofSeconds(10);
        provider.model = request -> new Said(status, code);
        rig.add(List.of(DispatchRig.chat("t").put("tier", "flex").put("maxRetries", 0)));
        rig.runFor(ofMinutes(12));
        assertThat(rig.task("t").attemptCounts().attempts()).isGreaterThan(25);

        provider.model = request -> Said.text("spare capacity");
        rig.finishWithin(ofMinutes(1));
        assertThat(provider.charges()).extracting(Charge::tier).containsExactly("flex");
    }

    @Test
    void aFlexBacklogTurnsStandardAtItsTime() {
        rig.stride = ofSeconds(1);
        provider.model = request -> request.has("service_tier") ? new Said(429, "flex_unavailable") : Said.text("dear");
        List<ObjectNode> tasks = with(DispatchRig.chats("t", 50), "tier", "flex");
        tasks.get(0).withObject("input").put("service_tier", "flex");
        rig.add(with(tasks, "standardAfter", rig.timeIn(ofMinutes(5))));
        rig.finishWithin(ofMinutes(6));

        assertThat(rig.finishedAt("t0")).isGreaterThanOrEqualTo(ofMinutes(5).toMillis());
        assertThat(provider.charges()).hasSize(50).extracting(Charge::tier).containsOnly("standard");
    }

    private static List<ObjectNode> batched(String prefix, int count) {
        return with(DispatchRig.chats(prefix, count), "tier", "batch");
    }

    private static List<ObjectNode> with(List<ObjectNode> tasks, String field, Object value) {
        tasks.forEach(task -> task.putPOJO(field, value));
        return tasks;
    }

    private Reason reasonOf(String id) {
        return rig.waits().of(rig.task(id), Long.MAX_VALUE).reason();
    }

    private long rows(String table) {
        return rig.store.read(sql -> sql.number("SELECT count(*) FROM " + table));
    }

    private Usage usage() {
        return rig.store
                .read(sql -> UsageTable.totals(sql, Set.of(), Scope.ALL, LocalDate.EPOCH, LocalDate.MAX))
                .get(0)
                .usage();
    }
}
