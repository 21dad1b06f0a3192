package dev.sluice.testing;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Task;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.model.TokenDemand;
import dev.sluice.store.Store;
import dev.sluice.store.db.PostgresDatabase;
import dev.sluice.store.db.Sql;
import dev.sluice.store.db.SqliteDatabase;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tenants.TenantTable;
import dev.sluice.store.write.Tx;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import io.micrometer.core.instrument.Timer;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A real store with a real engine thread, whose clock moves only when the test says so. */
public final class SteppedStore implements Scheduler, AutoCloseable {
    public final Vertx vertx = Vertx.vertx();
    public final Path folder;
    public final Store store;

    private final AtomicLong actionsRun = new AtomicLong();
    private final Context thread = vertx.getOrCreateContext();
    private final ManualScheduler clock = new ManualScheduler(1_800_000_000_000L);

    public SteppedStore(StoreKind kind) throws IOException {
        folder = Scratch.folder("data");
        store = new Store(
                kind == StoreKind.SQLITE
                        ? SqliteDatabase.open(folder)
                        : new PostgresDatabase(URI.create(Postgres.shared().newDatabase())),
                this);
    }

    public SteppedStore(PostgresDatabase database) {
        folder = Scratch.folder("data");
        store = new Store(database, this);
    }

    /** Stores a queued task of the bulk queue, whose title and input hold the text. */
    public static Task add(Tx tx, String group, String text, @Nullable String callbackUrl) {
        long seq = tx.nextSeq();
        Tenant tenant = Tenant.of(group);
        byte[] input = Json.write(json -> json.writeString(text));
        var spec = new TaskSpec(
                tenant.stored("task-" + seq),
                TaskType.CHAT,
                text,
                "bulk",
                group,
                0,
                0,
                1,
                0,
                0,
                callbackUrl,
                tenant.prefix(),
                input.length,
                null);
        Bodies.saveInputs(tx.sql(), List.of(new Bodies.Input(seq, input, null)));
        return tx.add(List.of(Task.added(seq, 0, spec, new RequestEstimate("m", new TokenDemand(1, 1), 1), tx.now())))
                .get(0);
    }

    public static Tenant addTenant(Tx tx, String name) {
        var tenant = new Tenant(name);
        TenantTable.save(tx, TenantSettings.open(tenant));
        return tenant;
    }

    public static Task complete(Tx tx, Task task) {
        return Objects.requireNonNull(tx.move(task, task.completed(tx.now())));
    }

    public <T> T write(Function<Tx, T> work) {
        return store.write(work).await().atMost(Patience.LIMIT);
    }

    public long number(String query) {
        return store.read((Sql sql) -> sql.number(query));
    }

    /** Runs an action on the event loop and waits for it. */
    public void run(Runnable action) {
        CompletableFuture.runAsync(action, this).join();
    }

    public void advance(Duration time) {
        run(() -> clock.advance(time.toMillis()));
    }

    /** Moves the clock to the next action, or to {@code latest} if that is sooner. */
    public void step(long latest) {
        run(() -> clock.advance(Math.max(0, Math.min(clock.nextDue(), latest) - clock.now())));
    }

    /** How many actions the event loop has been given. */
    public long actionsRun() {
        return actionsRun.get();
    }

    @Override
    public long now() {
        return clock.now();
    }

    @Override
    public void execute(Runnable action) {
        actionsRun.incrementAndGet();
        thread.runOnContext(ignored -> action.run());
    }

    @Override
    public Timer at(long time, Runnable action) {
        execute(() -> clock.advance(0));
        return clock.at(time, action);
    }

    @Override
    public void close() {
        store.close();
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }
}
