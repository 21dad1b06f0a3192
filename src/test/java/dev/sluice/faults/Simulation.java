package dev.sluice.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Loss;
import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.store.events.EventTable;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import dev.sluice.testing.LangChain4jMappers;
import dev.sluice.testing.Patience;
import dev.sluice.testing.Scratch;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.smallrye.mutiny.subscription.Cancellable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.assertj.core.util.Throwables;
import org.jspecify.annotations.Nullable;

/**
 * Sluice on SQLite in this process, on a {@link Stage}. A crash copies the store's files as they are at a boundary of a
 * commit, which is what {@code kill -9} would leave, and the next start opens the copy.
 */
final class Simulation implements Deployment {
    private static final Logger SLUICE_LOG = Logger.getLogger("dev.sluice");
    private static final Logger FLYWAY_LOG = Logger.getLogger("org.flywaydb");

    static {
        LangChain4jMappers.prepare();
    }

    private final Stage stage;
    private final UnreliableProvider provider;
    private final Path root = Scratch.folderInMemory("simulation");
    private final Executor usualWorkers = Infrastructure.getDefaultExecutor();
    private final List<Loss> losses = new ArrayList<>();
    private final List<String> findings = new ArrayList<>();
    private final Set<CompletableFuture<Response>> openCalls = new LinkedHashSet<>();
    private final Handler errors = new StreamHandler() {
        @Override
        public synchronized void publish(LogRecord line) {
            if (line.getLevel().intValue() >= Level.SEVERE.intValue()
                    && !line.getMessage().startsWith("The store cannot commit")) {
                findings.add("log: " + line.getMessage() + " " + stackOf(line.getThrown()));
            }
        }
    };

    private Node node;
    private int starts;
    private boolean listening;

    Simulation(long seed) {
        stage = new Stage(seed);
        provider = new UnreliableProvider(stage::now, stage.random.nextLong());
        FLYWAY_LOG.setLevel(Level.WARNING);
        SLUICE_LOG.setUseParentHandlers(false);
        SLUICE_LOG.addHandler(errors);
        start();
        stage.afterEach = () -> node.commitSoon();
    }

    @Override
    public UnreliableProvider provider() {
        return provider;
    }

    @Override
    public String providerUrl() {
        return Node.PROVIDER_URL;
    }

    @Override
    public long now() {
        return stage.now();
    }

    @Override
    public void sleep(long millis) {
        stage.sleep(millis);
    }

    @Override
    public CompletableFuture<?> spawn(Runnable caller) {
        return stage.spawn(caller);
    }

    @Override
    public void join(CompletableFuture<?> caller) {
        stage.await(caller);
    }

    @Override
    public int replicas() {
        return 1;
    }

    @Override
    public Response call(int replica, Call call) {
        if (!listening) {
            return Response.NONE;
        }
        var response = new CompletableFuture<Response>();
        openCalls.add(response);
        Node serving = node;
        serving.execute(() -> {
            Cancellable work = serving.api
                    .call(new Tenant(call.tenant()), call.method(), call.path(), call.body())
                    .subscribe()
                    .with(
                            body -> response.complete(new Response(200, body)),
                            failure -> response.complete(
                                    failure instanceof ApiError refusal
                                            ? new Response(refusal.status(), refusal.detail())
                                            : new Response(500, stackOf(failure))));
            Scheduler.Timer hangUp = serving.at(now() + call.patienceMs(), () -> {
                work.cancel();
                response.complete(Response.NONE);
            });
            var unused = response.thenRun(hangUp::cancel);
        });
        Response answer = stage.await(response);
        openCalls.removeIf(CompletableFuture::isDone);
        return answer;
    }

    @Override
    public void follow(int replica, String tenant, long after, Predicate<Event> goOn) {
        for (long cursor = after, before = -1; listening && cursor != before; ) {
            long from = cursor;
            EventTable.Page page = node.store.read(sql -> EventTable.after(sql, Scope.of(new Tenant(tenant)), from));
            for (var event : page.events()) {
                if (!goOn.test(new Event(
                        event.id(),
                        tenant + "/" + Tenant.shown(event.taskId()),
                        event.queue(),
                        event.status().wireName()))) {
                    return;
                }
            }
            before = cursor;
            cursor = page.through();
        }
    }

    @Override
    public void suffer(Fault fault, boolean dispatcher, Random random) {
        switch (fault) {
            case KILL, KILL_IN_RECOVERY -> kill(random);
            case TERMINATE -> terminate(random);
            case FULL_DISK -> fillDisk(random);
            default -> provider.sabotage(fault, random, this);
        }
    }

    @Override
    public List<Loss> losses() {
        return losses;
    }

    @Override
    public long commitLagMs() {
        return 50;
    }

    @Override
    public Remains remains() {
        die();
        return Remains.ofSqlite(folderOf(starts + 1), findings);
    }

    @Override
    public void close() {
        stage.close();
        node.close();
        provider.close();
        Scratch.delete(root);
        Infrastructure.setDefaultExecutor(usualWorkers, false);
        SLUICE_LOG.removeHandler(errors);
        SLUICE_LOG.setUseParentHandlers(true);
    }

    /** At one of the next few commits as often as at a later one, so that many a crash hits the recovery from the last. */
    private void kill(Random random) {
        Node.Boundary wanted = random.nextBoolean() ? Node.Boundary.BEFORE_COMMIT : Node.Boundary.AFTER_COMMIT;
        var left = new AtomicInteger(random.nextInt(1, random.nextBoolean() ? 10 : 60));
        var dead = new CompletableFuture<Void>();
        node.diesInScrub = random.nextBoolean();
        node.diesAt = boundary -> {
            boolean now = !dead.isDone()
                    && (boundary == Node.Boundary.IN_SCRUB || (boundary == wanted && left.decrementAndGet() == 0));
            if (now) {
                losses.add(new Loss(node.name, now(), now(), true));
                die();
                dead.complete(null);
            }
            return now;
        };
        stage.await(dead);
        restart(random);
    }

    private void terminate(Random random) {
        boolean patient = random.nextBoolean();
        long graceMs = patient ? Patience.LIMIT.toMillis() : random.nextInt(300);
        if (!patient) {
            losses.add(new Loss(node.name, now() + graceMs, now() + graceMs, true));
        }
        CompletableFuture<Void> drained = node.drain(Duration.ofMillis(graceMs));
        assertThat(await(drained::isDone)).as("has drained").isTrue();
        sleep(commitLagMs());
        die();
        restart(random);
    }

    /** SQLite refuses every write on the connection, and the writer opens another for each try. */
    private void fillDisk(Random random) {
        long until = now() + random.nextInt(1500);
        stage.await(node.store
                .writeUntilCommitted(tx -> {
                    tx.sql().execute("PRAGMA query_only = " + (tx.now() < until));
                    return until;
                })
                .subscribeAsCompletionStage());
        sleep(commitLagMs());
    }

    private void die() {
        listening = false;
        node.diesInScrub = false;
        node.wire.cut();
        List.copyOf(openCalls).forEach(call -> call.complete(Response.NONE));
        try {
            Path copy = Files.createDirectory(folderOf(starts + 1));
            for (String file : List.of("sluice.db", "sluice.db-wal")) {
                Files.copy(node.folder.resolve(file), copy.resolve(file));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void restart(Random random) {
        node.close();
        Scratch.delete(node.folder);
        sleep(random.nextInt(300));
        start();
    }

    private void start() {
        try {
            node = new Node("a" + ++starts, folderOf(starts), stage, provider);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        listening = true;
    }

    private Path folderOf(int start) {
        return root.resolve(String.valueOf(start));
    }

    private static String stackOf(@Nullable Throwable fault) {
        return fault == null ? "" : Throwables.getStackTrace(fault);
    }
}
