package dev.sluice.faults;

import dev.sluice.callback.CallbackSender;
import dev.sluice.cluster.Leadership;
import dev.sluice.cluster.ReplicaBus;
import dev.sluice.config.CallbackSettings;
import dev.sluice.config.ProviderSettings;
import dev.sluice.dispatch.DispatchService;
import dev.sluice.dispatch.SteppedRunner;
import dev.sluice.intake.TaskParser;
import dev.sluice.intake.UploadKeeper;
import dev.sluice.job.JobKeeper;
import dev.sluice.job.JobPlans;
import dev.sluice.job.RowPipeline;
import dev.sluice.lifecycle.TenantKeeper;
import dev.sluice.lifecycle.UsageKeeper;
import dev.sluice.model.CallbackHost;
import dev.sluice.model.TaskType;
import dev.sluice.notes.NoteIndex;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.pipeline.digest.Digest;
import dev.sluice.pipeline.digest.DigestSettings;
import dev.sluice.pipeline.steps.StepsPipeline;
import dev.sluice.provider.routing.LivePermits;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Network;
import dev.sluice.request.prices.PriceBook;
import dev.sluice.store.Store;
import dev.sluice.store.TurnByTurnStore;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.testing.Stub;
import dev.sluice.web.api.DirectApi;
import dev.sluice.web.http.LiveCalls;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** One start of Sluice on the {@link Stage}: its event loop, its workers, its writer and its scrubber all take turns there. */
final class Node implements Scheduler {
    /** What the store is about to do, or has just done. */
    enum Boundary {
        BEFORE_COMMIT,
        /** Nobody has heard of it yet. */
        AFTER_COMMIT,
        /** The log has been emptied, and no page blanked. */
        IN_SCRUB
    }

    /** No name is looked up, and no socket opened. */
    static final String PROVIDER_URL = "http://provider.invalid";

    private static final List<ProviderSettings> PROVIDERS =
            Limits.providers(PROVIDER_URL, Wire.SENDER).entrySet().stream()
                    .map(each -> ProviderSettings.of(each.getKey(), each.getValue()))
                    .toList();
    private static final int COMMIT_MS = 8;
    private static final int WORK_MS = 3;
    private static final int SCRUB_EVERY_MS = 300;
    private static final int OUTAGE_RETRY_MS = 250;

    final String name;
    final Path folder;
    final Wire wire;
    final Store store;
    final DirectApi api;
    /** It runs at each boundary, and returns whether the process has died there. */
    Predicate<Boundary> diesAt = boundary -> false;

    boolean diesInScrub;

    private final Stage stage;
    private final TurnByTurnStore disk;
    private final DispatchService dispatch;
    private final LiveCalls liveCalls;
    private final Set<CompletableFuture<?>> blockingWork = new HashSet<>();
    private boolean commitDue;
    private boolean hasCommitted;
    private boolean closed;

    Node(String name, Path folder, Stage stage, UnreliableProvider provider) throws IOException {
        this.name = name;
        this.folder = folder;
        this.stage = stage;
        Infrastructure.setDefaultExecutor(workers(), false);
        disk = TurnByTurnStore.open(folder, this);
        store = disk.store();
        wire = new Wire(name, stage, this, provider);
        Network network = wire.network();
        var providers = new Providers(PROVIDERS, network);
        new PriceBook(store, null).serve(providers.all());
        var memory = new MemoryBudget(this, 1L << 30);
        var bus = new ReplicaBus(store, this);
        var leadership = new Leadership(store, this, bus);
        var steps = new StepsPipeline(providers, Limits.POOLED + Limits.CHAT);
        var plans = new JobPlans();
        var digest = new Digest(
                new DigestSettings("unused", "unused", Workload.PART_TOKENS),
                providers,
                new NoteIndex(store, this, memory));
        var pipelines = new Pipelines(
                providers,
                Map.of(
                        TaskType.PIPELINE,
                        steps,
                        TaskType.JOB,
                        new RowPipeline(store, plans, steps),
                        TaskType.DIGEST,
                        digest));
        var callbacks = new CallbackSettings(
                List.of(CallbackHost.of(PROVIDER_URL + "/")),
                List.of(CallbackSettings.keyOf(Receiver.secretOf("default"))));
        dispatch = new DispatchService(
                store, this, memory, leadership, bus, providers, pipelines, new SteppedRunner(this));
        liveCalls = new LiveCalls(
                store,
                this,
                memory,
                providers,
                new LivePermits(
                        providers, new Origins(store, this, providers), this, bus, store.replica(), dispatch::line));
        var parser = new TaskParser(
                this, providers, pipelines, callbacks, () -> store.controls().tenants());
        api = new DirectApi(store, this, parser, steps, plans, liveCalls, this::blocking);
        Stream.of(
                        dispatch,
                        new CallbackSender(store, this, callbacks, network),
                        new UploadKeeper(store, this),
                        new UsageKeeper(store, this),
                        new TenantKeeper(store, this),
                        new JobKeeper(store, this, api.runs))
                .forEach(leadership::assign);
        execute(leadership::start);
        scrubSoon();
    }

    @Override
    public long now() {
        return stage.now();
    }

    @Override
    public RandomGenerator random() {
        return stage.random;
    }

    @Override
    public void execute(Runnable action) {
        at(now(), action);
    }

    @Override
    public Timer at(long time, Runnable action) {
        return stage.at(time, () -> {
            if (!closed) {
                action.run();
            }
        });
    }

    /** Call after anything that may have written. */
    void commitSoon() {
        if (!commitDue && !closed && !disk.writer().idle()) {
            commitDue = true;
            at(now() + (store.healthy() ? stage.random.nextInt(COMMIT_MS) : OUTAGE_RETRY_MS), this::commit);
        }
    }

    /** Done when the requests in flight have ended, or been cut off after the grace. */
    CompletableFuture<Void> drain(Duration grace) {
        return CompletableFuture.allOf(dispatch.drain(grace).subscribeAsCompletionStage(), liveCalls.drain());
    }

    /** A dead process is run on, unheard, until its blocked threads have ended, since nothing else would end them. */
    void close() {
        List.copyOf(blockingWork).forEach(work -> stage.await(work.handle((done, failure) -> 0)));
        closed = true;
        disk.close();
    }

    private void commit() {
        commitDue = false;
        if (!diesAt.test(Boundary.BEFORE_COMMIT)) {
            try {
                disk.writer().takeTurn();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
            hasCommitted = true;
            var unused = diesAt.test(Boundary.AFTER_COMMIT);
        }
    }

    private void scrubSoon() {
        at(now() + stage.random.nextInt(SCRUB_EVERY_MS), () -> {
            scrubSoon();
            // A pass would wait for the writer to connect.
            if (hasCommitted && store.healthy()) {
                scrub();
            }
        });
    }

    /** An interrupt stops a pass where a stopping process would leave it. */
    private void scrub() {
        try {
            if (diesInScrub) {
                Thread.currentThread().interrupt();
            }
            disk.scrubber().takeTurn();
            Thread.interrupted();
        } catch (InterruptedException halfWay) {
            diesInScrub = false;
            var unused = diesAt.test(Boundary.IN_SCRUB);
        }
    }

    private Uni<Object> blocking(Callable<?> work) {
        CompletableFuture<?> done = stage.blocking(work);
        blockingWork.add(done);
        return Uni.createFrom()
                .<Object>completionStage(done)
                .eventually(() -> {
                    blockingWork.removeIf(Future::isDone);
                })
                .emitOn(this);
    }

    /** Mutiny's pool, on which Sluice reads and computes. */
    @SuppressWarnings("FutureReturnValueIgnored") // The stub hands its future on, as an Object.
    private ScheduledExecutorService workers() {
        return Stub.of(ScheduledExecutorService.class, (method, given) -> {
            long delay = method.equals("schedule")
                    ? ((TimeUnit) given[2]).toMillis((Long) given[1])
                    : stage.random.nextInt(WORK_MS);
            Timer timer = at(now() + delay, (Runnable) given[0]);
            return Stub.of(ScheduledFuture.class, (cancel, unused) -> {
                timer.cancel();
                return true;
            });
        });
    }
}
