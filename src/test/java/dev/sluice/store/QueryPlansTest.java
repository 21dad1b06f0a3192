package dev.sluice.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Failure;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.EventTable;
import dev.sluice.store.ledger.LastRequests;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.store.ledger.UsageTable.Dimension;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.queues.GroupList;
import dev.sluice.store.queues.QueueTable;
import dev.sluice.store.tasks.Backlog;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.store.tasks.Backlog.Position;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.FailureCounts;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.tasks.TaskPages.Order;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** However stale its statistics, PostgreSQL does not walk the history to answer a question about a few tasks. */
class QueryPlansTest {
    enum Statistics {
        NONE,
        OF_AN_EMPTY_STORE,
        CURRENT
    }

    private static final int HISTORY = 3000;
    private static final int ACTIVE = 10;
    private static final LaneKey LANE = new LaneKey("bulk", "g", "m", Tier.STANDARD);

    /** Rows from scans of tables, and entries from scans of indexes. */
    private static final String ROWS_READ = """
            SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
            WHERE relnamespace = current_schema()::regnamespace""";

    @ParameterizedTest
    @EnumSource
    void aFewTasksCostAFewRows(Statistics statistics) throws IOException {
        try (var world = new SteppedStore(StoreKind.POSTGRES)) {
            if (statistics == Statistics.OF_AN_EMPTY_STORE) {
                analyseEmptied(world);
            }
            List<Task> history = world.write(tx -> finished(tx, HISTORY));
            List<Task> running = world.write(tx -> started(tx, ACTIVE));
            world.write(tx -> queued(tx, ACTIVE));
            skipDeadEntries(world);
            if (statistics == Statistics.CURRENT) {
                world.write(tx -> tx.sql().update("ANALYZE"));
            }

            var softly = new SoftAssertions();
            questions(history.subList(HISTORY - ACTIVE, HISTORY), running).forEach((name, question) -> {
                softly.assertThat(rowsRead(world, question)).as(name).isLessThan(HISTORY / 10);
            });
            softly.assertAll();
        }
    }

    @ParameterizedTest
    @EnumSource
    void retentionReadsEachRequestOnce(Statistics statistics) throws IOException {
        try (var world = new SteppedStore(StoreKind.POSTGRES)) {
            if (statistics == Statistics.OF_AN_EMPTY_STORE) {
                analyseEmptied(world);
            }
            List<Long> relayed =
                    world.write(tx -> Stream.generate(() -> tx.ledger().openAlone(entry(tx)))
                            .limit(HISTORY)
                            .toList());
            world.write(tx -> finished(tx, HISTORY));
            if (statistics == Statistics.CURRENT) {
                world.write(tx -> tx.sql().update("ANALYZE"));
            }

            // A chunk is a thousand, each with a share and a request.
            assertThat(rowsRead(
                            world,
                            tx -> assertThat(Expiry.withOldRequests(tx.sql(), Long.MAX_VALUE, 0))
                                    .isEqualTo(relayed.subList(0, 1000))))
                    .isLessThan(HISTORY);
            assertThat(rowsRead(world, tx -> Expiry.ledger(tx, relayed.subList(0, ACTIVE))))
                    .isLessThan(HISTORY / 10);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"NONE", "CURRENT"})
    void aTenantsReadsPassOverNobodyElsesRows(Statistics statistics) throws IOException {
        try (var world = new SteppedStore(StoreKind.POSTGRES)) {
            List<Tenant> quiet = List.of(Tenant.DEFAULT, world.write(tx -> SteppedStore.addTenant(tx, "quiet")));
            Tenant busy = world.write(tx -> SteppedStore.addTenant(tx, "busy"));
            quiet.forEach(tenant -> world.write(tx -> inGroupsOfTheirOwn(tx, tenant, ACTIVE)));
            world.write(tx -> inGroupsOfTheirOwn(tx, busy, HISTORY));
            for (int chunk = 0; chunk < HISTORY / 500; chunk++) {
                world.write(UsageTable::fileChunk);
            }

            if (statistics == Statistics.CURRENT) {
                world.write(tx -> tx.sql().update("ANALYZE"));
            }

            var softly = new SoftAssertions();
            for (Tenant tenant : quiet) {
                listsOf(tenant)
                        .forEach((name, list) -> softly.assertThat(rowsRead(world, tx -> list.accept(tx.sql())))
                                .as("%s of %s", name, tenant)
                                .isLessThan(HISTORY / 10));
            }
            softly.assertAll();
        }
    }

    /** Half of them have failed, and each has a request under a key of its own. */
    private static List<Task> inGroupsOfTheirOwn(Tx tx, Tenant tenant, int count) {
        List<Task> tasks = IntStream.range(0, count)
                .mapToObj(i -> SteppedStore.add(tx, tenant.stored("g" + i), "text", null))
                .toList();
        for (Task task : tasks) {
            String name = task.spec().group();
            tx.ledger().openAlone(new Ledger.Entry("chat", "p", "m", name, "bulk", name, tx.now(), 1, null));
        }
        return move(tx, tasks.subList(0, count / 2), task -> task.failed(Failure.EXPIRED, tx.now()));
    }

    private static Map<String, Consumer<Sql>> listsOf(Tenant tenant) {
        Scope all = Scope.of(tenant);
        Map<String, Consumer<Sql>> lists = new LinkedHashMap<>();
        for (Order order : Order.values()) {
            lists.put("tasks by " + order, sql -> TaskPages.page(sql, all, Status.ALL, order, order.start(), 100));
        }
        lists.put("lanes", sql -> Backlog.lanes(sql, all, 50));
        lists.put("counts", sql -> CountTable.byQueue(sql, all));
        lists.put("groups", sql -> CountTable.listed(sql, all, CountTable.Place.START, 100));
        lists.put("groups by name", sql -> GroupList.page(sql, all, GroupList.Having.ANY, "", tenant.prefix(), 100));
        lists.put("failures", sql -> FailureCounts.of(sql, all));
        lists.put("events", sql -> EventTable.after(sql, all, 0));
        for (Dimension by : List.of(Dimension.KEY, Dimension.GROUP)) {
            lists.put("usage by " + by, sql -> UsageTable.totals(sql, Set.of(by), all, LocalDate.MIN, LocalDate.MAX));
        }
        return lists;
    }

    private static Map<String, Consumer<Tx>> questions(List<Task> finished, List<Task> running) {
        List<Long> seqs = finished.stream().map(Task::seq).toList();
        List<String> ids = finished.stream().map(task -> task.spec().id()).toList();
        Map<String, Consumer<Tx>> questions = new LinkedHashMap<>();
        questions.put("tasks by number", tx -> TaskTable.bySeqs(tx.sql(), seqs));
        questions.put("tasks by id", tx -> TaskTable.current(tx, ids));
        questions.put("inputs", tx -> Bodies.inputs(tx.sql(), seqs));
        questions.put("a task's requests", tx -> LedgerLines.of(tx.sql(), seqs.get(0)));
        questions.put("last requests", tx -> LastRequests.of(tx.sql(), seqs));
        questions.put("writing off", tx -> Ledger.writeOff(tx.sql(), seqs));
        questions.put("reserved tokens", tx -> QueueTable.tokens(tx.sql()));
        questions.put("lanes", tx -> Backlog.lanes(tx.sql(), Scope.ALL, ACTIVE));
        questions.put(
                "a lane's first",
                tx -> Backlog.load(tx.sql(), List.of(new Backlog.Stretch(LANE, Position.START, ACTIVE))));
        questions.put(
                "a lane's next",
                tx -> Backlog.load(tx.sql(), List.of(new Backlog.Stretch(LANE, new Position(0, 0), ACTIVE))));
        questions.put("a probe", tx -> Backlog.untried(tx.sql(), LANE, 0.5));
        questions.put("next to start", tx -> Backlog.nextToStart(tx.sql(), List.of(LANE), ACTIVE));
        questions.put("ready since", tx -> Backlog.readySince(tx.sql(), LANE.queue()));
        questions.put("due", tx -> Backlog.due(tx.sql(), tx.now(), ACTIVE));
        questions.put("expired", tx -> Backlog.expired(tx.sql(), tx.now(), ACTIVE));
        questions.put("next due", tx -> Backlog.nextDueOrDeadline(tx.sql()));
        questions.put("moving", tx -> move(tx, running, task -> task.completed(tx.now())));
        questions.put("erasing", tx -> TaskEraser.erase(tx, TaskTable.bySeqs(tx.sql(), seqs)));
        return questions;
    }

    /** A scan marks the index entries of finished tasks as dead. A vacuum would also tell the planner the tables' sizes. */
    private static void skipDeadEntries(SteppedStore world) {
        world.write(tx -> Backlog.load(tx.sql(), List.of(new Backlog.Stretch(LANE, Position.START, ACTIVE))));
        world.write(tx -> TaskPages.withStatus(tx.sql(), Scope.ALL, Status.QUEUED, 0, ACTIVE));
        world.write(tx -> TaskPages.withStatus(tx.sql(), Scope.ALL, Status.PROCESSING, 0, ACTIVE));
    }

    /** As after retention: the tables have pages, and no rows. */
    private static void analyseEmptied(SteppedStore world) {
        List<Task> tasks = world.write(tx -> finished(tx, 1));
        world.write(tx -> {
            TaskEraser.erase(tx, tasks);
            return Expiry.ledger(tx, List.of(tasks.get(0).seq()));
        });
        world.write(tx -> tx.sql().update("ANALYZE"));
    }

    private static long rowsRead(SteppedStore world, Consumer<Tx> work) {
        return world.write(tx -> {
            long before = tx.sql().number(ROWS_READ);
            work.accept(tx);
            return tx.sql().number(ROWS_READ) - before;
        });
    }

    private static List<Task> queued(Tx tx, int count) {
        return Stream.generate(() -> SteppedStore.add(tx, "g", "text", null))
                .limit(count)
                .toList();
    }

    private static List<Task> started(Tx tx, int count) {
        List<Task> tasks = move(tx, queued(tx, count), task -> task.started(1, tx.now()));
        tasks.forEach(task -> tx.ledger().open(entry(tx), new Ledger.Share(task.seq(), 1)));
        return tasks;
    }

    private static List<Task> finished(Tx tx, int count) {
        return move(tx, started(tx, count), task -> task.completed(tx.now()));
    }

    private static List<Task> move(Tx tx, List<Task> tasks, UnaryOperator<Task> change) {
        return tx
                .move(tasks.stream()
                        .map(task -> new Move(task, change.apply(task)))
                        .toList())
                .stream()
                .filter(Objects::nonNull)
                .toList();
    }

    private static Ledger.Entry entry(Tx tx) {
        return new Ledger.Entry("chat", "p", "m", "", "bulk", "g", tx.now(), 1, null);
    }
}
