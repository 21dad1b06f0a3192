package dev.sluice.store.queues;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Counts;
import dev.sluice.model.FinishReason;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable.Group;
import dev.sluice.store.tasks.MassCancels;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.write.Tx;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The kept counts against the tasks themselves, through random commits and pauses. */
class CountsTest {
    private static final List<String> GROUPS = List.of("", "a", "b");
    private static final Scope BULK = new Scope("bulk", null);

    @ParameterizedTest
    @EnumSource
    void countsRunsAndTheListOfGroupsFollowTheTasks(StoreKind kind) throws IOException {
        var random = new Random(1);
        try (var world = new SteppedStore(kind)) {
            long earlierThrough = 0;
            for (int commit = 0; commit < 300; commit++) {
                long seed = random.nextLong();
                long lastEvent = world.write(tx -> change(tx, new Random(seed)));
                List<Task> tasks = world.store.read(CountsTest::all);
                if (random.nextInt(3) == 0) {
                    world.advance(Duration.ofSeconds(5));
                    earlierThrough = count(tasks, task -> true).active() == 0 ? lastEvent : earlierThrough;
                }
                check(world, tasks, earlierThrough);
            }
        }
    }

    private static long change(Tx tx, Random random) {
        for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
            List<Task> tasks = all(tx.sql());
            String group = GROUPS.get(random.nextInt(GROUPS.size()));
            Task task = tasks.isEmpty() ? null : tasks.get(random.nextInt(tasks.size()));
            if (task == null || random.nextInt(4) == 0) {
                SteppedStore.add(tx, group, "text", null);
            } else if (random.nextInt(5) == 0) {
                MassCancels.begin(tx, group.isEmpty() ? BULK : new Scope(null, group));
            } else if (!task.status().finished()) {
                tx.move(task, task.completed(FinishReason.ofCode(random.nextInt(FinishReason.ALL.size())), tx.now()));
            } else if (task.status() == Status.CANCELLED && random.nextBoolean()) {
                tx.move(task, task.revived(tx.now()));
            } else {
                TaskEraser.erase(tx, List.of(task));
            }
        }
        return tx.lastEvent();
    }

    private static void check(SteppedStore world, List<Task> tasks, long earlierThrough) {
        for (Scope scope : List.of(Scope.ALL, BULK)) {
            assertThat(world.store
                            .read(sql -> CountTable.covered(sql, scope, world.now()))
                            .counts())
                    .isEqualTo(count(tasks, task -> task.version() > earlierThrough));
        }
        assertThat(world.store.read(CountTable::byQueue).get("bulk")).isEqualTo(count(tasks, task -> true));
        List<Group> listed = world.store.read(sql -> CountTable.listed(sql, Scope.ALL, CountTable.Place.START, 10));
        assertThat(listed)
                .isSortedAccordingTo(
                        Comparator.comparing(group -> group.counts().active() == 0))
                .allSatisfy(group -> assertThat(group.counts())
                        .isEqualTo(count(tasks, task -> task.spec().group().equals(group.group()))))
                .extracting(Group::group)
                .hasSameElementsAs(tasks.stream()
                        .map(task -> task.spec().group())
                        .filter(group -> !group.isEmpty())
                        .toList());
    }

    private static List<Task> all(Sql sql) {
        return TaskPages.page(sql, Scope.ALL, Status.ALL, TaskPages.Order.ARRIVAL, 0, 1000);
    }

    private static Counts count(List<Task> tasks, Predicate<Task> wanted) {
        return tasks.stream()
                .filter(wanted)
                .map(task -> Counts.NONE.plus(task, 1))
                .reduce(Counts.NONE, Counts::plus);
    }
}
