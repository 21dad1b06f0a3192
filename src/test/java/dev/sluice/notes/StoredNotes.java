package dev.sluice.notes;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.TokenDemand;
import dev.sluice.store.Store;
import dev.sluice.store.db.Database;
import dev.sluice.store.db.PostgresDatabase;
import dev.sluice.store.db.SqliteDatabase;
import dev.sluice.store.notes.NoteTable;
import dev.sluice.store.notes.NoteTable.Space;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Tx;
import dev.sluice.store.write.Tx.Move;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.StoreKind;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A real store whose notes and tasks are written directly, as another replica's digests would leave them. */
final class StoredNotes implements AutoCloseable {
    private final class Inline implements Scheduler {
        @Override
        public void execute(Runnable action) {
            action.run();
        }

        @Override
        public long now() {
            return System.currentTimeMillis() + skippedMillis;
        }

        @Override
        public Timer at(long time, Runnable action) {
            throw new UnsupportedOperationException("A store sets no timers.");
        }
    }

    /** As long as the gist of a real note. */
    private static final String GIST = "gist ".repeat(300);

    final Scheduler loop = new Inline();
    final MemoryBudget memory = MemoryBudget.ofHeap(loop);
    final Store store;
    private volatile long skippedMillis;

    StoredNotes(StoreKind kind, Path folder) throws IOException {
        Database database = kind == StoreKind.SQLITE
                ? SqliteDatabase.open(folder)
                : new PostgresDatabase(URI.create(Postgres.shared().newDatabase()));
        store = new Store(database, loop);
    }

    /** Adds a task with a note for each vector, and returns the tasks' numbers. */
    List<Long> add(Space space, List<float[]> vectors) {
        return write(tx -> {
            List<Long> seqs = new ArrayList<>();
            for (float[] vector : vectors) {
                long seq = tx.nextSeq();
                var spec = new TaskSpec(
                        "task-" + seq, TaskType.DIGEST, null, "bulk", "", 0, 0, 1, 0, 0, null, "", 0, null);
                tx.add(List.of(Task.added(seq, 0, spec, new RequestEstimate("m", new TokenDemand(1, 1), 1), tx.now())));
                NoteTable.add(tx.sql(), seq, space, GIST, vector);
                seqs.add(seq);
            }
            return seqs;
        });
    }

    void change(List<Long> seqs, UnaryOperator<Task> change) {
        write(tx -> tx.move(TaskTable.bySeqs(tx.sql(), seqs).stream()
                .map(task -> new Move(task, change.apply(task)))
                .toList()));
    }

    void erase(List<Long> seqs) {
        change(seqs, task -> task.completed(1));
        write(tx -> {
            TaskEraser.erase(tx, TaskTable.bySeqs(tx.sql(), seqs));
            return true;
        });
    }

    void skip(Duration time) {
        skippedMillis = time.toMillis();
    }

    void file(Space space) {
        new Filer(store, space).fileLooseNotes();
    }

    <T> T write(Function<Tx, T> work) {
        return store.write(work).await().indefinitely();
    }

    @Override
    public void close() {
        store.close();
    }
}
