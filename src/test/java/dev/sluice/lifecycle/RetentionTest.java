package dev.sluice.lifecycle;

import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.SteppedStore.add;
import static dev.sluice.testing.SteppedStore.complete;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Scope;
import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.store.batches.BatchTable;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.batches.StoredBatch;
import dev.sluice.store.events.EventTable;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.store.write.Tx;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RetentionTest {
    @ParameterizedTest
    @EnumSource
    void deletesWhatHasBeenFinishedForTooLongAndNothingElse(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            world.write(tx -> Stream.generate(() -> complete(tx, sent(tx, "old")))
                    .limit(1200)
                    .toList());
            Task slow = world.write(tx -> sent(tx, "slow"));
            world.write(tx -> sent(tx, "unfinished"));
            world.advance(Duration.ofDays(20));
            Task finished = world.write(tx -> complete(tx, slow));
            world.advance(Duration.ofDays(11));

            world.run(() -> new Retention(world.store, world, Duration.ofDays(30)).begin(1));

            eventually(() ->
                    assertThat(world.number("SELECT count(*) FROM requests")).isEqualTo(2));
            assertThat(groups(world, "tasks")).containsExactly("slow", "unfinished");
            assertThat(world.number("SELECT count(*) FROM inputs")).isEqualTo(2);
            assertThat(world.number("SELECT sum(requests) FROM daily_usage")).isEqualTo(1202);
            assertThat(eventsAfter(world, 1).reset()).isTrue();
            assertThat(eventsAfter(world, finished.version() - 1).events()).hasSize(1);

            world.advance(Duration.ofDays(20));

            eventually(() -> {
                world.advance(Duration.ofMinutes(10));
                assertThat(groups(world, "counts")).containsOnly("unfinished", "");
            });
            assertThat(groups(world, "tasks")).containsExactly("unfinished");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aBatchKeepsItsTasksUntilItGoesItself(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            String batch = world.write(tx -> {
                String file = FileTable.publish(tx, Tenant.DEFAULT, Uploads.open(tx, 1), "in.jsonl", "batch", 0, 0)
                        .id();
                var order = new StoredBatch.Spec(TaskType.CHAT, null, file, "24h", new byte[0], "", 0, null);
                String id = BatchTable.create(tx, order, 1).id();
                complete(tx, sent(tx, id));
                complete(tx, sent(tx, "plain"));
                return id;
            });
            world.advance(Duration.ofDays(20));
            world.write(tx -> {
                BatchTable.finish(tx, batch, new StoredBatch.Results(null, null, 1, 0, null));
                return true;
            });
            world.advance(Duration.ofDays(11));

            world.run(() -> new Retention(world.store, world, Duration.ofDays(30)).begin(1));

            eventually(() -> assertThat(groups(world, "tasks")).containsExactly(batch));
            assertThat(world.number("SELECT count(*) FROM files")).isZero();

            world.advance(Duration.ofDays(20));

            eventually(() -> {
                world.advance(Duration.ofMinutes(10));
                assertThat(groups(world, "tasks")).isEmpty();
            });
            assertThat(world.number("SELECT count(*) FROM batches")).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource
    void findsOldRequestsBehindManyNewOnes(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            List<Task> backlog = world.write(tx -> Stream.generate(() -> add(tx, "late", "text", null))
                    .limit(1100)
                    .toList());
            world.write(tx -> complete(tx, sent(tx, "old")));
            world.advance(Duration.ofDays(31));
            world.write(tx -> backlog.stream().map(task -> send(tx, task)).toList());

            world.run(() -> new Retention(world.store, world, Duration.ofDays(30)).begin(1));

            eventually(() ->
                    assertThat(world.number("SELECT count(*) FROM requests")).isEqualTo(1100));
        }
    }

    private static Task sent(Tx tx, String group) {
        return send(tx, add(tx, group, "text", null));
    }

    private static Task send(Tx tx, Task task) {
        String group = task.spec().group();
        tx.ledger()
                .open(
                        new Ledger.Entry("chat", "default", "m", "", "bulk", group, tx.now(), 0, null),
                        new Ledger.Share(task.seq(), 1));
        return task;
    }

    private static List<String> groups(SteppedStore world, String table) {
        return world.store.read(sql -> sql.list("SELECT grp FROM " + table + " ORDER BY grp", row -> row.getString(1)));
    }

    private static EventTable.Page eventsAfter(SteppedStore world, long cursor) {
        return world.store.read(sql -> EventTable.after(sql, Scope.ALL, cursor));
    }
}
