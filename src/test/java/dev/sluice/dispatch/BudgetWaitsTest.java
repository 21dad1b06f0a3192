package dev.sluice.dispatch;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.MeteredModel.capOf;
import static dev.sluice.testing.MeteredModel.prompt;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.dispatch.DispatchRig.Arrival;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Status;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.testing.MeteredModel;
import dev.sluice.testing.Reply;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who waits for a budget, and until when. The clock starts at 08:00 on 15 January 2027. */
class BudgetWaitsTest {
    private static final BudgetScope BULK = BudgetScope.ofQueue("bulk");
    private static final Duration UNTIL_MIDNIGHT = ofHours(16);

    private final DispatchRig rig = new DispatchRig();

    @BeforeEach
    void begin() {
        rig.setPrice(MeteredModel.price());
        rig.answer(MeteredModel::answer);
        rig.begin();
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void aSpentGroupHoldsBackNoOtherWhateverItsPriority() {
        rig.setBudget(BudgetScope.ofGroup("spent"), BigDecimal.ZERO, null);
        rig.add(inGroup("spent", 2500).stream()
                .map(task -> task.put("priority", 5))
                .toList());
        rig.add(inGroup("free", 10));

        rig.runFor(ofSeconds(2));

        assertThat(rig.counts().completed()).isEqualTo(10);
        assertThat(rig.arrivals).hasSize(10);
        assertThat(waitOf("10 spent2499").reason()).isEqualTo(Reason.BUDGET);
        assertThat(waitOf("10 spent0").detail()).startsWith("group spent:");
    }

    @Test
    void norDoesOneWhoseRequestsInFlightHoldAllThatItHas() {
        rig.add(inGroup("warm", 1));
        rig.finishWithin(ofSeconds(1));
        rig.latencyMs = call -> call.prompt().contains("tight") ? 60_000 : 200;
        rig.setBudget(BudgetScope.ofGroup("tight"), new BigDecimal("0.01"), null);
        rig.add(inGroup("tight", 3).stream()
                .map(task -> task.put("priority", 5))
                .toList());
        rig.add(inGroup("free", 10));

        rig.runFor(ofSeconds(5));
        assertThat(rig.counts().completed()).isEqualTo(11);
        assertThat(waitOf("10 tight2").detail()).contains("group tight", "in flight");

        rig.finishWithin(ofMinutes(4));
    }

    @Test
    void aMonthsBudgetRenewsOnTheFirstAndNoSooner() {
        rig.setBudget(BULK, new BigDecimal("0.01"), "month");
        rig.add(List.of(chat(1200, "first"), chat(1000, "second")));

        rig.runFor(ofDays(16));
        assertThat(rig.counts().completed()).isOne();
        assertThat(waitOf("1000 second").until())
                .isEqualTo(Instant.parse("2027-02-01T00:00:00Z").toEpochMilli());

        rig.finishWithin(ofDays(1));
        assertThat(rig.arrivals("1000 second"))
                .last()
                .extracting(Arrival::at)
                .isEqualTo(ofDays(16).plus(UNTIL_MIDNIGHT).toMillis());
    }

    @Test
    void aRequestInFlightAtMidnightStaysWithItsDay() {
        rig.add(inGroup("warm", 1));
        rig.runFor(UNTIL_MIDNIGHT.minusSeconds(10));
        rig.setBudget(BULK, new BigDecimal("0.01"), "day");
        rig.latencyMs = call -> 60_000;
        rig.add(List.of(chat(1000, "late"), chat(500, "early")));

        rig.finishWithin(ofMinutes(2));

        Arrival early = rig.arrivals("500 early").get(0);
        assertThat(early.at()).isEqualTo(UNTIL_MIDNIGHT.toMillis());
        assertThat(rig.spent(BULK)).isEqualByComparingTo(MeteredModel.bill(List.of(early.call())));
    }

    @Test
    void anAnswerThatADaysBudgetCutsIsNotBoughtAgainEachDayOrAfterARestart() {
        rig.setBudget(BULK, new BigDecimal("0.01"), "day");
        rig.add(List.of(chat(2000, "long").put("maxRetries", 0)));

        rig.runFor(ofDays(2));
        rig.handOver();
        rig.setBudget(BULK, new BigDecimal("0.011"), "day");
        rig.runFor(ofDays(2));
        assertThat(rig.arrivals).hasSize(1);
        assertThat(waitOf("2000 long").reason()).isEqualTo(Reason.BUDGET);

        rig.setBudget(BULK, new BigDecimal("0.025"), "day");
        rig.finishWithin(ofSeconds(1));
        assertThat(rig.task("2000 long").status()).isEqualTo(Status.COMPLETED);
        assertThat(rig.arrivals).hasSize(2);
    }

    @Test
    void reasoningThatUsesUpTheCapDoesNotFailTheTask() {
        rig.answer(call -> Reply.of(200, MeteredModel.body(call, MeteredModel.cuts(call) ? "" : "Done.")));
        rig.setBudget(BULK, new BigDecimal("0.01"), null);
        rig.add(List.of(chat(2000, "thought")));

        rig.runFor(ofMinutes(1));
        assertThat(waitOf("2000 thought").reason()).isEqualTo(Reason.BUDGET);

        rig.setBudget(BULK, BigDecimal.ONE, null);
        rig.finishWithin(ofSeconds(1));
        assertThat(rig.arrivals).map(arrival -> capOf(arrival.call()) > 0).containsExactly(true, false);
        assertThat(rig.counts().completed()).isOne();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "max_tokens is too large: %d. This model supports at most 16384 completion tokens.",
                "The value %d of max_tokens is out of range",
                "This model's maximum context length is 16500 tokens. However, you requested %d tokens."
            })
    void aCapThatIsMoreThanTheModelTakesIsMadeSmallerAndFailsNothing(String refusal) {
        rig.setPrice(object("input", 2, "output", 8));
        rig.answer(call -> capOf(call) > 16_384
                ? Reply.error(400, "invalid_request_error", refusal.formatted(capOf(call)))
                : MeteredModel.answer(call));
        rig.setBudget(BULK, new BigDecimal("0.5"), null);
        rig.add(inGroup("g", 10));

        rig.finishWithin(ofMinutes(1));

        assertThat(rig.counts().completed()).isEqualTo(10);
        assertThat(rig.arrivals).hasSizeBetween(11, 12);
    }

    @Test
    void aModelThatWantsTheOtherFieldGetsIt() {
        rig.answer(call -> call.json().has("max_tokens")
                ? Reply.error(400, "invalid_request_error", "'max_tokens' is not supported with this model.")
                : MeteredModel.answer(call));
        rig.setBudget(BULK, new BigDecimal("0.01"), null);
        rig.add(inGroup("g", 5));

        rig.finishWithin(ofMinutes(1));

        assertThat(rig.counts().completed()).isEqualTo(5);
        assertThat(rig.arrivals.subList(1, rig.arrivals.size()))
                .hasSize(5)
                .allMatch(arrival -> arrival.call().json().has("max_completion_tokens"));
    }

    @Test
    void aModelThatTakesNoCapWaitsUntilItsLongestAnswerFits() {
        rig.answer(call -> capOf(call) > 0
                ? Reply.error(400, "invalid_request_error", "Unknown parameter: max_tokens or max_completion_tokens")
                : MeteredModel.answer(call));
        rig.setBudget(BULK, new BigDecimal("0.01"), null);
        rig.add(inGroup("g", 1));

        rig.runFor(ofMinutes(5));
        assertThat(rig.arrivals).hasSize(2);
        assertThat(waitOf("10 g0").reason()).isEqualTo(Reason.BUDGET);

        rig.setBudget(BULK, new BigDecimal("0.04"), null);
        rig.finishWithin(ofMinutes(1));
        assertThat(rig.counts().completed()).isOne();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\"cacheWrite\": 400",
                "\"longPrompt\": {\"above\": 50, \"input\": 400, \"output\": 8}",
                "\"cacheWrite\": 50, \"priority\": 8"
            })
    void itIsTheDearestRateThatMustFit(String dearer) {
        ObjectNode task = chat(10, "short");
        task.withObject("input").put("max_tokens", 10);
        rig.setPrice(parse("{\"input\": 2, \"output\": 8, " + dearer + "}"));
        rig.setBudget(BULK, new BigDecimal("0.01"), null);
        rig.add(List.of(task));

        rig.runFor(ofSeconds(5));
        assertThat(rig.arrivals).isEmpty();

        rig.setPrice(MeteredModel.price());
        rig.finishWithin(ofSeconds(1));
    }

    private Waiting waitOf(String id) {
        return rig.waits().of(rig.task(id), 0);
    }

    private static ObjectNode chat(int outputTokens, String label) {
        return DispatchRig.chat(prompt(outputTokens, label));
    }

    private static List<ObjectNode> inGroup(String group, int count) {
        return IntStream.range(0, count)
                .mapToObj(i -> chat(10, group + i).put("group", group))
                .toList();
    }
}
