package dev.sluice.faults;

import static dev.sluice.testing.Background.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.StoreKind;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * Does one fault after another to the packaged service under load, and then checks the history. By default it does
 * each kind once. {@code -Dfaults=200} makes it long, {@code -Dfaults.runs=4} shares them among so many services side by
 * side, and {@code -Dfaults.seed=2} changes the faults and the workload.
 */
@EnabledOnOs(OS.LINUX)
class FaultIT {
    private final long firstSeed = Long.getLong("faults.seed", 1);
    private final int runs = Integer.getInteger("faults.runs", 1);

    @Test
    void sqliteKeepsEveryGuarantee() {
        check(StoreKind.SQLITE);
    }

    @Test
    void postgresKeepsEveryGuarantee() {
        check(StoreKind.POSTGRES);
    }

    private void check(StoreKind store) {
        List<CompletableFuture<List<String>>> all = LongStream.range(firstSeed, firstSeed + runs)
                .mapToObj(seed -> inBackground(() -> run(store, seed)))
                .toList();
        CompletableFuture.allOf(all.toArray(CompletableFuture[]::new)).join();
        assertThat(all.stream().flatMap(run -> run.join().stream()))
                .as("broken invariants")
                .isEmpty();
    }

    private List<String> run(StoreKind store, long seed) {
        var random = new Random(seed);
        List<Fault> plan = Fault.plan(store, Math.floorDiv(Integer.getInteger("faults", 1) + runs - 1, runs), random);
        History history;
        try (var fleet = new Fleet(store, random.nextLong())) {
            fleet.start();
            history = Trial.run(fleet, plan, random);
        }
        Map<String, Long> summary = Summary.of(history);
        List<String> broken = Checker.check(history);
        System.out.println(store + ", seed " + seed + ", " + plan.size() + " faults, " + broken.size()
                + " broken invariants: " + summary);
        broken.forEach(report -> System.out.println("seed " + seed + ", " + report));
        assertThat(summary).as("what was put to the test").containsKeys("completed chat", "completed row");
        return broken.stream().map(report -> "seed " + seed + ", " + report).toList();
    }
}
