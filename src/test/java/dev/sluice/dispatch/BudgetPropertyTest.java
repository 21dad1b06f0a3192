package dev.sluice.dispatch;

import static dev.sluice.testing.MeteredModel.bill;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.dispatch.DispatchRig.Arrival;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Status;
import dev.sluice.model.Tenant;
import dev.sluice.testing.Call;
import dev.sluice.testing.MeteredModel;
import dev.sluice.testing.Reply;
import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A backlog that costs more than its budgets, of capped and uncapped requests side by side, against the provider's own
 * bill. {@code -Dseeds=100} runs more of them.
 */
class BudgetPropertyTest {
    private static final int TASKS = 150;
    private static final BigDecimal NEARLY_ALL = new BigDecimal("0.98");

    private final DispatchRig rig = new DispatchRig();
    private final Set<Call> refused = ConcurrentHashMap.newKeySet();

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 3));
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noBudgetIsPassedAndTheTightestIsUsedUp(int seed) {
        var random = new Random(seed);
        BigDecimal whole = cents(10 + random.nextInt(10));
        BigDecimal part = cents(4 + random.nextInt(2));
        BudgetScope wide = seed % 2 == 0 ? BudgetScope.ofQueue("bulk") : BudgetScope.of(Tenant.DEFAULT);
        begin(random, call -> random.nextInt(20) == 0 ? refuse(call) : MeteredModel.answer(call));
        rig.setBudget(wide, whole, "day");
        rig.setBudget(BudgetScope.ofGroup("a"), part, null);
        rig.add(backlog(random));

        rig.runFor(ofMinutes(30));
        BigDecimal firstDay = billed(call -> true);
        assertThat(firstDay).isBetween(whole.multiply(NEARLY_ALL), whole);
        assertThat(rig.spent(wide)).isEqualByComparingTo(firstDay);

        rig.runFor(ofDays(1));
        assertThat(billed(call -> true).subtract(firstDay)).isBetween(whole.multiply(NEARLY_ALL), whole);
        assertThat(billed(call -> call.prompt().contains(" a"))).isBetween(part.multiply(NEARLY_ALL), part);
        assertNoCutAnswerCompletedItsTask();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void norIsOnePassedWhenAnswersAreLostAndTheDispatcherChanges(int seed) {
        var random = new Random(seed);
        BigDecimal dollars = cents(20 + random.nextInt(20));
        int tokens = 25_000 + random.nextInt(25_000);
        begin(random, call -> random.nextInt(25) == 0 ? Reply.reset() : MeteredModel.answer(call));
        rig.setBudget(BudgetScope.ofQueue("bulk"), dollars, null);
        rig.setQueue("bulk", "tokenBudget", tokens);
        rig.add(backlog(random));

        for (int handOver = 0; handOver < 5; handOver++) {
            rig.runFor(ofMinutes(1).dividedBy(10 + random.nextInt(50)));
            rig.handOver();
        }
        rig.runFor(ofMinutes(30));

        assertThat(rig.counts().completed()).isPositive();
        assertThat(rig.counts().queued()).isPositive();
        assertThat(rig.spent(BudgetScope.ofQueue("bulk"))).isBetween(billed(call -> true), dollars);
        assertThat(rig.arrivals.stream()
                        .mapToInt(arrival -> MeteredModel.tokensOf(arrival.call()))
                        .sum())
                .isLessThanOrEqualTo(tokens);
        assertNoCutAnswerCompletedItsTask();
    }

    private void begin(Random random, Function<Call, Reply> replies) {
        rig.setPrice(MeteredModel.price());
        rig.latencyMs = call -> 500L * (1 + random.nextInt(4));
        rig.answer(replies);
        rig.begin();
    }

    private Reply refuse(Call call) {
        refused.add(call);
        return Reply.error(500, "server_error", "Try again.");
    }

    private static List<ObjectNode> backlog(Random random) {
        return IntStream.range(0, TASKS)
                .mapToObj(i -> {
                    String group = i % 3 == 0 ? "a" : "b";
                    int output = 100 + random.nextInt(random.nextInt(8) == 0 ? 3000 : 1200);
                    ObjectNode task = DispatchRig.chat(MeteredModel.prompt(output, group + i))
                            .put("group", group);
                    if (random.nextBoolean()) {
                        task.withObject("input").put("max_tokens", output + random.nextInt(800));
                    }
                    return task;
                })
                .toList();
    }

    private void assertNoCutAnswerCompletedItsTask() {
        for (Arrival arrival : rig.arrivals) {
            if (rig.task(arrival.prompt()).status() == Status.COMPLETED) {
                assertThat(rig.arrivals(arrival.prompt())).last().matches(last -> !MeteredModel.cuts(last.call()));
            }
        }
    }

    private BigDecimal billed(Predicate<Call> which) {
        return bill(rig.arrivals.stream()
                .map(Arrival::call)
                .filter(which.and(call -> !refused.contains(call)))
                .toList());
    }

    private static BigDecimal cents(int count) {
        return BigDecimal.valueOf(count, 2);
    }
}
