package dev.sluice.quota;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.sluice.model.Tenant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TenantTurnsTest {
    private final List<Tenant> tenants =
            IntStream.range(0, 5).mapToObj(n -> new Tenant("t" + n)).toList();
    private final Map<Tenant, Long> weights = new HashMap<>();
    private final Map<Tenant, Integer> usualCosts = new HashMap<>();
    private final Map<Tenant, Double> spent = new HashMap<>();
    private final TenantTurns turns = new TenantTurns(() -> Math.round(this.nowMs), () -> this.tasksAtHand);
    private int tasksAtHand;
    private double nowMs;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void longTurnsKeepTheShares(int seed) {
        var random = new Random(seed);
        tenants.forEach(tenant -> weights.put(tenant, random.nextLong(1, 6)));
        tenants.forEach(tenant -> usualCosts.put(tenant, random.nextInt(100, 2000)));

        serve(10, random.nextInt(2000, 10_000), 256);

        double all = spent.values().stream().mapToDouble(Double::doubleValue).sum();
        double allWeights =
                weights.values().stream().mapToDouble(Long::doubleValue).sum();
        spent.forEach((tenant, own) ->
                assertThat(own / all).isCloseTo((double) weights.get(tenant) / allWeights, within(0.02)));
    }

    @ParameterizedTest(name = "{0} starts a second, {1} tasks at hand: {2} in a row")
    @CsvSource({"150, 256, 1", "4000, 256, 40", "4000, 8, 8"})
    void aTurnLastsTenMillisecondsAndNoLongerThanTheTasksAtHand(int perSecond, int atHand, int inARow) {
        serve(3, perSecond, atHand);

        List<Tenant> served = serve(1, perSecond, atHand);

        long changes = IntStream.range(1, served.size())
                .filter(i -> !served.get(i).equals(served.get(i - 1)))
                .count();
        assertThat((double) served.size() / (double) changes).isBetween(0.95 * inARow, 1.3 * inARow);
    }

    private List<Tenant> serve(int seconds, int perSecond, int atHand) {
        tasksAtHand = atHand;
        List<Tenant> served = new ArrayList<>();
        for (int start = 0; start < seconds * perSecond; start++) {
            nowMs += 1000.0 / perSecond;
            Tenant next = Collections.min(tenants, Comparator.comparingDouble(turns::of));
            double cost = usualCosts.getOrDefault(next, 1);
            turns.charge(next, cost, weights.getOrDefault(next, 1L));
            spent.merge(next, cost, Double::sum);
            served.add(next);
        }
        return served;
    }
}
