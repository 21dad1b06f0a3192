package dev.sluice.store.ledger;

import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.lifecycle.UsageKeeper;
import dev.sluice.model.Scope;
import dev.sluice.store.ledger.UsageTable.Dimension;
import dev.sluice.store.ledger.UsageTable.Total;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FiledUsageTest {
    private static final int GROUPS = 1200;

    @ParameterizedTest
    @EnumSource
    void aTotalReadsFewRowsHoweverManyGroupsThereWere(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            var keeper = new UsageKeeper(world.store, world);
            world.run(() -> keeper.begin(1));

            for (int round = 1; round <= 2; round++) {
                world.write(tx -> {
                    for (int group = 0; group < GROUPS; group++) {
                        tx.ledger()
                                .openAlone(
                                        new Ledger.Entry("chat", "p", "m", "", "bulk", "g" + group, tx.now(), 0, null));
                    }
                    return SteppedStore.add(tx, "", "news for the keeper", null);
                });

                eventually(() -> {
                    world.advance(Duration.ofMinutes(1));
                    assertThat(world.number("SELECT count(*) FROM daily_usage")).isEqualTo(200);
                });
                assertThat(world.number("SELECT count(*) FROM usage_in_all")).isOne();
                assertThat(requests(world, Set.of(), Scope.ALL)).containsExactly((long) round * GROUPS);
                assertThat(requests(world, Set.of(), new Scope("bulk", "g0"))).containsExactly((long) round);
                assertThat(requests(world, Set.of(Dimension.GROUP), Scope.ALL))
                        .hasSize(GROUPS)
                        .containsOnly((long) round);
            }
        }
    }

    private static List<Long> requests(SteppedStore world, Set<Dimension> by, Scope scope) {
        return world.store.read(sql -> UsageTable.totals(sql, by, scope, LocalDate.MIN, LocalDate.MAX)).stream()
                .map(Total::requests)
                .toList();
    }
}
