package dev.sluice.store.events;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Event;
import dev.sluice.model.Failure;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.store.Expiry;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Commit;
import dev.sluice.store.write.Tx;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The stored history against a plain list, through random commits that fill several rows and leave gaps in the ids. */
class EventTableTest {
    private static final List<String> GROUPS = List.of("", "a", "b");
    private static final List<Scope> SCOPES =
            List.of(Scope.ALL, new Scope("bulk", null), new Scope("default", null), new Scope(null, "a"));

    @ParameterizedTest
    @EnumSource
    void replayFollowsCommitsErasuresAndExpiry(StoreKind kind) throws IOException {
        var random = new Random(1);
        try (var world = new SteppedStore(kind)) {
            List<Event> kept = List.of();
            long forgotten = 0;
            for (int commit = 1; commit <= 40; commit++) {
                long seed = random.nextLong();
                List<Event> before = kept;
                kept = world.write(tx -> change(tx, new Random(seed), before));
                world.advance(Duration.ofSeconds(1));
                if (commit % 10 == 0) {
                    long time = world.now() - 18_000;
                    world.write(tx -> Expiry.events(tx, time));
                    forgotten = kept.stream()
                            .filter(event -> event.at() < time)
                            .mapToLong(Event::id)
                            .max()
                            .orElse(forgotten);
                    kept = kept.stream().filter(event -> event.at() >= time).toList();
                }
                check(world, random, kept, forgotten);
            }
            assertThat(forgotten).isPositive();
            assertThat(world.number("SELECT last_event FROM head") - forgotten).isGreaterThan(EventTable.SPAN);
            assertThat(world.number("SELECT count(*) FROM event_errors"))
                    .isEqualTo(kept.stream().filter(e -> e.error() != null).count());
        }
    }

    /** Returns the history as it should be afterwards. */
    private static List<Event> change(Tx tx, Random random, List<Event> before) {
        List<Event> history = new ArrayList<>(before);
        for (int changes = 1 + random.nextInt(50); changes > 0; changes--) {
            Task task = SteppedStore.add(tx, GROUPS.get(random.nextInt(GROUPS.size())), "text", null);
            history.add(eventOf(task, null, tx.now()));
            if (random.nextBoolean()) {
                String error = "error \0 " + task.seq();
                Task failed = Objects.requireNonNull(tx.move(task, task.failed(new Failure("x", error), tx.now())));
                history.add(eventOf(failed, error, tx.now()));
                // A move that comes too late takes an id and leaves no event.
                int late = random.nextInt(10) == 0 ? 40 : random.nextInt(2);
                for (int i = 0; i < late; i++) {
                    assertThat(tx.move(task, task.completed(tx.now()))).isNull();
                }
            }
        }
        Event chosen = history.get(random.nextInt(history.size()));
        Task task = TaskTable.byId(tx.sql(), chosen.taskId());
        if (task != null && task.status() == Status.FAILED) {
            TaskEraser.erase(tx, List.of(task));
            assertThat(TaskTable.byId(tx.sql(), chosen.taskId())).isNull();
            history.replaceAll(event ->
                    event.error() != null && event.taskSeq() == task.seq() ? eventOf(task, null, event.at()) : event);
        }
        return history;
    }

    private static Event eventOf(Task task, @Nullable String error, long at) {
        return new Event(
                task.version(),
                task.seq(),
                task.spec().id(),
                task.status(),
                task.spec().queue(),
                task.spec().group(),
                error,
                at);
    }

    private static void check(SteppedStore world, Random random, List<Event> kept, long forgotten) {
        long last = world.number("SELECT last_event FROM head");
        long from = random.nextLong(forgotten, last + 1);
        for (Scope scope : SCOPES) {
            for (long cursor : List.of(0L, from)) {
                List<Event> replayed = world.store.read(sql -> replay(sql, scope, cursor, last));
                assertThat(replayed)
                        .isEqualTo(kept.stream()
                                .filter(event -> event.id() > cursor && scope.covers(event.queue(), event.group()))
                                .toList());
            }
        }
        // Every place at which a read can end inside a row.
        for (long end = from; end < from + 40; end++) {
            long through = end;
            List<Commit.Change> changes = world.store.read(sql -> EventTable.changes(sql, from, through));
            assertThat(changes.stream().map(Commit.Change::event).toList())
                    .isEqualTo(kept.stream()
                            .filter(event -> event.id() > from && event.id() <= through)
                            .toList());
        }
        if (forgotten > 1) {
            EventTable.Page tooOld = world.store.read(sql -> EventTable.after(sql, Scope.ALL, forgotten - 1));
            assertThat(tooOld).isEqualTo(new EventTable.Page(List.of(), forgotten, true));
        }
    }

    private static List<Event> replay(Sql sql, Scope scope, long from, long last) {
        List<Event> events = new ArrayList<>();
        for (long cursor = from; cursor < last; ) {
            EventTable.Page page = EventTable.after(sql, scope, cursor);
            assertThat(page.reset()).isFalse();
            events.addAll(page.events());
            cursor = page.through();
        }
        return events;
    }
}
