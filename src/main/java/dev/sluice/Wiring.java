package dev.sluice;

import dev.sluice.callback.CallbackSender;
import dev.sluice.cluster.Leadership;
import dev.sluice.cluster.ReplicaBus;
import dev.sluice.config.ProviderSettings;
import dev.sluice.config.Settings;
import dev.sluice.config.Source;
import dev.sluice.dispatch.DispatchService;
import dev.sluice.dispatch.TaskRunner;
import dev.sluice.intake.TaskParser;
import dev.sluice.intake.dryrun.DryRuns;
import dev.sluice.job.JobChanges;
import dev.sluice.job.JobPlans;
import dev.sluice.job.RowPipeline;
import dev.sluice.job.RunStarter;
import dev.sluice.job.TableImport;
import dev.sluice.lifecycle.Erasure;
import dev.sluice.lifecycle.TaskCommands;
import dev.sluice.model.TaskType;
import dev.sluice.notes.NoteIndex;
import dev.sluice.notes.NoteSearch;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.pipeline.digest.Digest;
import dev.sluice.pipeline.digest.DigestSettings;
import dev.sluice.pipeline.steps.StepsPipeline;
import dev.sluice.provider.demo.DemoProvider;
import dev.sluice.provider.routing.LivePermits;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Network;
import dev.sluice.request.prices.PriceBook;
import dev.sluice.store.Commits;
import dev.sluice.store.Store;
import dev.sluice.store.db.PostgresDatabase;
import dev.sluice.store.db.SqliteDatabase;
import dev.sluice.store.db.StoreException;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.History;
import dev.sluice.tracker.Tracker;
import dev.sluice.tracker.Waiters;
import io.prometheus.client.exemplars.ExemplarSampler;
import io.quarkus.runtime.LaunchMode;
import io.vertx.core.Vertx;
import jakarta.annotation.Priority;
import jakarta.enterprise.inject.Alternative;
import jakarta.enterprise.inject.Produces;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystemException;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.microprofile.config.Config;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.FlywayException;
import org.jboss.logging.Logger;

/** Builds the parts, which are plain classes, and offers them to the resources. */
final class Wiring {
    private static final Logger LOG = Logger.getLogger(Wiring.class);

    @Singleton
    Settings settings(Config config) {
        return Settings.read(new Source(config), LaunchMode.current() == LaunchMode.DEVELOPMENT);
    }

    /** Typed, so that nobody who asks for an {@code Executor} is given the event loop. */
    @Singleton
    @Typed(Scheduler.class)
    Scheduler loop(Vertx vertx) {
        return new EventLoopScheduler(vertx, InstantSource.system());
    }

    @Singleton
    MemoryBudget memory(Scheduler loop) {
        return MemoryBudget.ofHeap(loop);
    }

    @Singleton
    Store store(Settings settings, Scheduler loop, Flyway flyway) {
        URI url = settings.databaseUrl();
        try {
            return new Store(
                    url != null
                            ? new PostgresDatabase(url)
                            : settings.demo() ? SqliteDatabase.throwAway() : SqliteDatabase.open(settings.dataDir()),
                    loop,
                    flyway.getConfiguration());
        } catch (IOException | FlywayException | StoreException e) {
            Throwable cause = e;
            while (cause.getCause() != null && !(cause instanceof SQLException)) {
                cause = cause.getCause();
            }
            String reason = cause instanceof FileSystemException ? cause.toString() : cause.getMessage();
            throw Source.wrong(
                    url == null ? "sluice.data-dir" : "sluice.database-url",
                    "cannot be used: " + String.valueOf(reason).replaceAll("\\s+", " "));
        }
    }

    @Singleton
    PriceBook priceBook(Store store, Settings settings) {
        return new PriceBook(store, settings.pricesFile());
    }

    @Singleton
    DryRuns dryRuns(Store store, Scheduler loop, Providers providers, DispatchService dispatch) {
        return new DryRuns(store, loop, providers, dispatch);
    }

    @Singleton
    Network network(Settings settings, Vertx vertx) {
        return new Network(vertx, settings.network());
    }

    @Singleton
    Providers providers(Settings settings, Vertx vertx, Network network, PriceBook prices) {
        Providers providers = connect(settings, vertx, network);
        prices.serve(providers.all());
        return providers;
    }

    private static Providers connect(Settings settings, Vertx vertx, Network network) {
        if (!settings.demo()) {
            return new Providers(settings.providers(), network);
        }
        LOG.warn("Demo: the provider is simulated, and the store is thrown away at exit.");
        int port = DemoProvider.start(vertx)
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
        return new Providers(List.of(ProviderSettings.demo(URI.create("http://127.0.0.1:" + port + "/v1"))), network);
    }

    @Singleton
    DigestSettings digestSettings(Settings settings) {
        return new DigestSettings(settings.chatModel(), settings.embeddingModel(), settings.digestPartTokens());
    }

    @Singleton
    ReplicaBus bus(Store store, Scheduler loop) {
        return new ReplicaBus(store, loop);
    }

    @Singleton
    Leadership leadership(Store store, Scheduler loop, ReplicaBus bus) {
        return new Leadership(store, loop, bus);
    }

    @Singleton
    DispatchService dispatch(
            Store store,
            Scheduler loop,
            MemoryBudget memory,
            Leadership leadership,
            ReplicaBus bus,
            Providers providers,
            Pipelines pipelines,
            TaskRunner runner) {
        return new DispatchService(store, loop, memory, leadership, bus, providers, pipelines, runner);
    }

    /** No span is current when a task is counted, and looking for one would cost each count a new Vert.x context. */
    @Produces
    @Alternative
    @Priority(1)
    Optional<ExemplarSampler> noExemplars() {
        return Optional.empty();
    }

    @Singleton
    NoteIndex noteIndex(Store store, Scheduler loop, MemoryBudget memory) {
        return new NoteIndex(store, loop, memory);
    }

    @Singleton
    NoteSearch noteSearch(Store store, NoteIndex index) {
        return new NoteSearch(store, index);
    }

    @Singleton
    StepsPipeline stepsPipeline(Providers providers, DigestSettings digest) {
        return new StepsPipeline(providers, digest.chatModel());
    }

    @Singleton
    Pipelines pipelines(
            NoteIndex notes, Providers providers, DigestSettings digest, StepsPipeline steps, RowPipeline rows) {
        return new Pipelines(
                providers,
                Map.of(
                        TaskType.PIPELINE,
                        steps,
                        TaskType.JOB,
                        rows,
                        TaskType.DIGEST,
                        new Digest(digest, providers, notes)));
    }

    @Singleton
    Origins origins(Store store, Scheduler loop, Providers providers) {
        return new Origins(store, loop, providers);
    }

    @Singleton
    LivePermits liveQuota(
            Store store,
            Scheduler loop,
            Providers providers,
            Origins origins,
            ReplicaBus bus,
            DispatchService dispatch) {
        return new LivePermits(providers, origins, loop, bus, store.replica(), dispatch::line);
    }

    @Singleton
    Tracker tracker(Store store, Scheduler loop, DispatchService dispatch) {
        return new Tracker(store, loop, dispatch::waits, dispatch::outlooks);
    }

    @Singleton
    Waiters waiters(Commits commits, Scheduler loop) {
        return new Waiters(commits, loop);
    }

    @Singleton
    History history(Store store, Scheduler loop) {
        return new History(store, loop);
    }

    @Singleton
    TaskCommands commands(Store store, Waiters waiters) {
        return new TaskCommands(store, waiters);
    }

    @Singleton
    TaskParser taskParser(
            Settings settings, Commits commits, Scheduler loop, Providers providers, Pipelines pipelines) {
        return new TaskParser(
                loop,
                providers,
                pipelines,
                settings.callbacks(),
                () -> commits.controls().tenants());
    }

    @Singleton
    Erasure erasure(Store store, Waiters waiters) {
        return new Erasure(store, waiters);
    }

    @Singleton
    CallbackSender courier(Settings settings, Store store, Scheduler loop, Network network) {
        return new CallbackSender(store, loop, settings.callbacks(), network);
    }

    @Singleton
    JobPlans jobPlans() {
        return new JobPlans();
    }

    @Singleton
    RowPipeline rowPipeline(Store store, JobPlans plans, StepsPipeline steps) {
        return new RowPipeline(store, plans, steps);
    }

    @Singleton
    JobChanges jobChanges(Store store) {
        return new JobChanges(store);
    }

    @Singleton
    TableImport tableImport(Store store, JobPlans plans, JobChanges changes) {
        return new TableImport(store, plans, changes);
    }

    @Singleton
    RunStarter runStarter(Store store, JobPlans plans, JobChanges changes, StepsPipeline steps) {
        return new RunStarter(store, plans, changes, steps);
    }
}
