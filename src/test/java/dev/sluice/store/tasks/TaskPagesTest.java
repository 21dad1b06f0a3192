package dev.sluice.store.tasks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.FinishReason;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tier;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.store.tasks.Backlog.Position;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Pages of a store that is mostly history, all in one queue and group. */
class TaskPagesTest {
    private static final int TASKS = 2000;
    private static final int PAGE = 10;
    private static final List<Scope> SCOPES =
            List.of(Scope.ALL, new Scope("bulk", null), new Scope(null, "g"), new Scope("bulk", "g"));

    @ParameterizedTest
    @EnumSource
    void aPageHasTheTasksOfItsStatusInOrder(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            List<Task> tasks = world.write(TaskPagesTest::fill);
            for (Order order : Order.values()) {
                Comparator<Task> rising = Comparator.comparingLong(order::cursorOf);
                for (Status status : order.finishedOnly() ? Status.FINISHED : Status.ALL) {
                    List<Task> expected = tasks.stream()
                            .filter(task -> task.status() == status)
                            .sorted(order.start() == 0 ? rising : rising.reversed())
                            .limit(2 * PAGE)
                            .toList();
                    for (Scope scope : SCOPES) {
                        List<Task> found = world.store.read(sql -> twoPages(sql, scope, status, order));
                        assertThat(found).as("%s %s %s", order, status, scope).isEqualTo(expected);
                    }
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPageHasTheTasksOfItsFinishReasonInOrder(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            List<Task> tasks = world.write(TaskPagesTest::fill);
            for (Order order : Order.values()) {
                Comparator<Task> rising = Comparator.comparingLong(order::cursorOf);
                for (FinishReason reason : FinishReason.ALL.subList(1, FinishReason.ALL.size())) {
                    List<Task> expected = tasks.stream()
                            .filter(task -> task.status() == Status.COMPLETED && reasonOf(task) == reason)
                            .sorted(order.start() == 0 ? rising : rising.reversed())
                            .limit(PAGE)
                            .toList();
                    for (Scope scope : SCOPES) {
                        List<Task> found = world.store.read(sql -> withReason(sql, scope, reason, order));
                        assertThat(found).as("%s %s %s", order, reason, scope).isEqualTo(expected);
                    }
                }
            }
        }
    }

    @Test
    void statisticsDoNotLeadPostgresThroughTheHistory() throws IOException {
        try (var world = new SteppedStore(StoreKind.POSTGRES)) {
            world.write(TaskPagesTest::fill);
            world.write(tx -> tx.sql().update("ANALYZE tasks"));

            for (Order order : Order.values()) {
                for (Scope scope : SCOPES) {
                    for (Status status : Status.ALL) {
                        assertThat(rowsRead(world, sql -> twoPages(sql, scope, status, order)))
                                .as("%s %s %s", order, status, scope)
                                .isLessThan(TASKS / 4);
                    }
                }
            }
            for (Order order : Order.values()) {
                for (Scope scope : SCOPES) {
                    for (FinishReason reason : FinishReason.ALL) {
                        assertThat(rowsRead(world, sql -> withReason(sql, scope, reason, order)))
                                .as("%s %s %s", order, reason, scope)
                                .isLessThan(TASKS / 4);
                    }
                }
            }
            var lane = new LaneKey("bulk", "g", "m", Tier.STANDARD);
            assertThat(rowsRead(
                            world,
                            sql -> Backlog.load(sql, List.of(new Backlog.Stretch(lane, new Position(0, 0), PAGE)))
                                    .get(0)))
                    .isLessThan(TASKS / 4);
        }
    }

    @Test
    void postgresFindsTasksByKeyInATableThatItLastSawEmpty() throws IOException {
        try (var world = new SteppedStore(StoreKind.POSTGRES)) {
            Task erased = world.write(tx -> SteppedStore.complete(tx, SteppedStore.add(tx, "g", "text", null)));
            world.write(tx -> {
                TaskEraser.erase(tx, List.of(erased));
                return true;
            });
            world.write(tx -> tx.sql().update("ANALYZE"));
            Task last = world.write(TaskPagesTest::fill).get(TASKS - 1);

            assertThat(rowsRead(world, sql -> TaskTable.bySeqs(sql, List.of(last.seq()))))
                    .isOne();
            assertThat(rowsRead(
                            world,
                            sql -> List.of(Objects.requireNonNull(
                                    TaskTable.byId(sql, last.spec().id())))))
                    .isOne();
        }
    }

    private static List<Task> fill(Tx tx) {
        List<Task> added = Stream.generate(() -> SteppedStore.add(tx, "g", "text", null))
                .limit(TASKS)
                .toList();
        List<Move> moves = new ArrayList<>();
        added.subList(0, TASKS - 100)
                .forEach(task -> moves.add(new Move(task, task.completed(reasonOf(task), tx.now()))));
        added.subList(TASKS - 100, TASKS - 50).forEach(task -> moves.add(new Move(task, task.started(1, tx.now()))));
        tx.move(moves);
        return TaskTable.bySeqs(tx.sql(), added.stream().map(Task::seq).toList());
    }

    /** Nearly all stop by themselves, and none is filtered. */
    private static FinishReason reasonOf(Task task) {
        return switch ((int) (task.seq() % 300)) {
            case 1 -> FinishReason.NONE;
            case 2 -> FinishReason.LENGTH;
            case 3 -> FinishReason.TOOL_CALLS;
            default -> FinishReason.STOP;
        };
    }

    private static List<Task> withReason(Sql sql, Scope scope, FinishReason reason, Order order) {
        return TaskPages.page(sql, scope, Status.ALL, List.of(reason), order, order.start(), PAGE);
    }

    private static List<Task> twoPages(Sql sql, Scope scope, Status status, Order order) {
        List<Task> tasks = new ArrayList<>(TaskPages.page(sql, scope, List.of(status), order, order.start(), PAGE));
        if (tasks.size() == PAGE) {
            tasks.addAll(TaskPages.page(sql, scope, List.of(status), order, order.cursorOf(tasks.get(PAGE - 1)), PAGE));
        }
        return tasks;
    }

    /** How many rows of tasks a read fetches, whether it keeps them or not. */
    private static long rowsRead(SteppedStore world, Function<Sql, List<Task>> read) {
        String count = "SELECT sum(pg_stat_get_xact_tuples_fetched(indexrelid)) FROM pg_index"
                + " WHERE indrelid = 'tasks'::regclass";
        return world.store.read(sql -> {
            long before = sql.number(count);
            var unused = read.apply(sql);
            return sql.number(count) - before;
        });
    }
}
