package dev.sluice.store.tenants;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.lifecycle.TenantKeeper;
import dev.sluice.model.Counts;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.EventTable;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.MassCancels;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.write.Commit.Change;
import dev.sluice.store.write.Tx;
import dev.sluice.testing.Patience;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TenantCountsTest {
    private static final int STEPS = 120;

    /** The first tenant comes in the middle of default's run, and in a commit that changes tasks too. */
    @ParameterizedTest
    @EnumSource(StoreKind.class)
    void eachTenantsCountsAreThoseOfItsRows(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            var random = new SplittableRandom(15);
            List<Tenant> tenants = new ArrayList<>(List.of(Tenant.DEFAULT));
            for (int step = 1; step <= STEPS; step++) {
                String newcomer = step % 30 == 0 ? "t".repeat(step / 30) : null;
                world.write(tx -> {
                    change(tx, tenants.get(random.nextInt(tenants.size())), random);
                    if (newcomer != null) {
                        tenants.add(SteppedStore.addTenant(tx, newcomer));
                    }
                    change(tx, tenants.get(random.nextInt(tenants.size())), random);
                    return tenants;
                });

                for (Scope scope : Stream.concat(
                                Stream.of(Scope.ALL), tenants.stream().map(Scope::of))
                        .toList()) {
                    Counts ofRows = world.store.read(sql -> tasksOf(sql, scope)).stream()
                            .reduce(Counts.NONE, (counts, task) -> counts.plus(task, 1), Counts::plus);
                    // The clock stands still, so no run has ended.
                    assertThat(world.store.<List<Counts>>read(sql -> List.of(
                                    CountTable.stored(sql, scope),
                                    CountTable.covered(sql, scope, world.now()).counts())))
                            .as("%s after step %d", scope, step)
                            .containsOnly(ofRows);
                }
            }
        }
    }

    private static void change(Tx tx, Tenant tenant, SplittableRandom random) {
        List<Task> own = tasksOf(tx.sql(), Scope.of(tenant));
        Task task = own.isEmpty() ? null : own.get(random.nextInt(own.size()));
        int choice = random.nextInt(10);
        if (task == null || choice < 5) {
            SteppedStore.add(tx, tenant.stored(random.nextBoolean() ? "" : "g" + random.nextInt(2)), "text", null);
        } else if (choice == 5) {
            MassCancels.begin(tx, Scope.of(tenant));
        } else if (!task.status().finished()) {
            SteppedStore.complete(tx, task);
        } else if (choice < 8) {
            tx.move(task, task.revived(tx.now()));
        } else {
            TaskEraser.erase(tx, List.of(task));
        }
    }

    private static List<Task> tasksOf(Sql sql, Scope scope) {
        return TaskPages.page(sql, scope, Status.ALL, Order.ARRIVAL, 0, 2 * STEPS);
    }

    @ParameterizedTest
    @EnumSource(StoreKind.class)
    void aDeletionThatItsCallerLeftIsFinishedByTheNextDispatcher(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            Tenant doomed = world.write(tx -> SteppedStore.addTenant(tx, "doomed"));
            Task kept = world.write(tx -> {
                for (int i = 0; i < 1200; i++) {
                    SteppedStore.add(tx, doomed.stored("g" + i % 600), "text", null);
                }
                return SteppedStore.add(tx, "g", "text", null);
            });
            // More than one chunk, so that some rows are only promised to be cancelled.
            world.write(tx -> MassCancels.begin(tx, Scope.of(doomed)));
            world.write(tx -> {
                TenantEraser.begin(tx, doomed);
                return doomed;
            });

            world.run(() -> new TenantKeeper(world.store, world).begin(1));

            Patience.eventually(() ->
                    assertThat(world.store.controls().tenants().settings()).containsOnlyKeys(Tenant.DEFAULT));
            assertThat(world.store.<Counts>read(sql -> CountTable.stored(sql, Scope.ALL)))
                    .isEqualTo(Counts.NONE.plus(kept, 1));
            assertThat(world.store.<List<Change>>read(sql -> EventTable.changes(sql, 0, 10_000)))
                    .map(change -> change.event().taskId())
                    .containsExactly(kept.spec().id());
            assertThat(world.number("SELECT count(*) FROM inputs")).isOne();
            // One group, and two totals each for everyone and for default.
            assertThat(world.number("SELECT count(*) FROM counts")).isEqualTo(5);
        }
    }
}
