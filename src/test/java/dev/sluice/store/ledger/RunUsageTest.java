package dev.sluice.store.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Money;
import dev.sluice.model.Scope;
import dev.sluice.model.Task;
import dev.sluice.model.Usage;
import dev.sluice.model.UsageView;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.write.Tx;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RunUsageTest {
    private static final Money NEARLY_A_DOLLAR = Money.of(new BigDecimal("0.999999999999999999"));

    @ParameterizedTest
    @EnumSource
    void aRunHasTheCostOfItsOwnRequestsExactlyAlsoOnceTheyAreFiled(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            for (Duration pause : List.of(Duration.ZERO, Duration.ofSeconds(5), Duration.ofDays(1))) {
                world.advance(pause);
                Task task = world.write(tx -> SteppedStore.add(tx, "", "text", null));
                world.write(tx -> {
                    // Enough groups to be filed, and a live call, which is of no run.
                    IntStream.range(0, 600).forEach(group -> spend(tx, "bulk", "g" + group));
                    spend(tx, "", "");
                    return task;
                });
                world.write(tx -> {
                    IntStream.range(0, 600).forEach(group -> spend(tx, "bulk", "g" + group));
                    return SteppedStore.complete(tx, task);
                });
                assertThat(world.write(UsageTable::fileChunk)).isPositive();

                for (Scope scope : List.of(Scope.ALL, new Scope("bulk", null))) {
                    UsageView run = world.store.read(
                            sql -> CountTable.usageOf(sql, scope, CountTable.covered(sql, scope, world.now())));
                    assertThat(run.cost()).isEqualTo("1199.9999999999999988");
                    assertThat(run.inputTokens()).isEqualTo(1200 * 7);
                    assertThat(run.requestsWithoutCost()).isZero();
                }
            }
            assertThat(world.store
                            .<UsageView>read(sql -> new GroupUsage(sql, List.of("g1")).of("g1", "bulk"))
                            .cost())
                    .isEqualTo("5.999999999999999994");
        }
    }

    private static void spend(Tx tx, String queue, String group) {
        var entry = new Ledger.Entry("chat", "p", "m", "", queue, group, tx.now(), 0, null);
        var ending = new Ledger.Ending(Ledger.Ending.OK, 1, 200, new Usage(7, 3), NEARLY_A_DOLLAR, null);
        tx.ledger().close(new Ledger.Settlement(tx.ledger().openAlone(entry), entry, ending, 0));
    }
}
