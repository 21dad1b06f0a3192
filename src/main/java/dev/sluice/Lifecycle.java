package dev.sluice;

import dev.sluice.batch.BatchKeeper;
import dev.sluice.callback.CallbackSender;
import dev.sluice.cluster.Leadership;
import dev.sluice.cluster.ReplicaBus;
import dev.sluice.config.Settings;
import dev.sluice.dispatch.DispatchService;
import dev.sluice.intake.UploadKeeper;
import dev.sluice.job.JobKeeper;
import dev.sluice.job.RunStarter;
import dev.sluice.lifecycle.Retention;
import dev.sluice.lifecycle.TenantKeeper;
import dev.sluice.lifecycle.UsageKeeper;
import dev.sluice.store.Store;
import dev.sluice.support.Scheduler;
import dev.sluice.support.TemporaryFiles;
import dev.sluice.tracker.History;
import dev.sluice.tracker.Tracker;
import dev.sluice.tracker.Waiters;
import dev.sluice.web.http.LiveCalls;
import dev.sluice.web.http.Streams;
import io.quarkus.runtime.ShutdownDelayInitiatedEvent;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.TimeoutException;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;
import org.jboss.logging.Logger;

/** Starting, being ready, and stopping in the right order. */
@Singleton
@Readiness
public final class Lifecycle implements HealthCheck {
    private static final Logger LOG = Logger.getLogger(Lifecycle.class);
    /** For the writes that queue interrupted tasks again. */
    private static final Duration LAST_WRITES = Duration.ofSeconds(3);
    /** For the answers to waiters to reach their sockets. */
    private static final Duration LAST_ANSWERS = Duration.ofMillis(250);

    private final Settings settings;
    private final Store store;
    private final Scheduler loop;
    private final ReplicaBus bus;
    private final DispatchService dispatch;
    private final Waiters waiters;
    private final Streams streams;
    private final LiveCalls calls;
    private volatile boolean stopping;

    Lifecycle(
            Settings settings,
            Store store,
            Scheduler loop,
            ReplicaBus bus,
            DispatchService dispatch,
            Waiters waiters,
            Streams streams,
            LiveCalls calls) {
        this.calls = calls;
        this.settings = settings;
        this.store = store;
        this.loop = loop;
        this.bus = bus;
        this.dispatch = dispatch;
        this.waiters = waiters;
        this.streams = streams;
    }

    /** The tracker and the history are asked for here so that they hear of every commit. */
    void start(
            @Observes StartupEvent event,
            Leadership leadership,
            BatchKeeper batches,
            RunStarter runs,
            CallbackSender courier,
            Tracker tracker,
            History history) {
        // No callback needs a request context, and carrying one along is costly.
        Infrastructure.clearInterceptors();
        TemporaryFiles.deleteLeftovers(Path.of(System.getProperty("java.io.tmpdir")));
        leadership.assign(dispatch);
        leadership.assign(courier);
        leadership.assign(new UploadKeeper(store, loop));
        leadership.assign(new UsageKeeper(store, loop));
        leadership.assign(new TenantKeeper(store, loop));
        leadership.assign(batches);
        leadership.assign(new JobKeeper(store, loop, runs));
        if (settings.retention() != null) {
            leadership.assign(new Retention(store, loop, settings.retention()));
        }
        loop.execute(leadership::start);
    }

    @Override
    public HealthCheckResponse call() {
        return HealthCheckResponse.named("sluice")
                .status(!stopping && store.healthy())
                .withData("stopping", stopping)
                .withData("storeCommits", store.healthy())
                .build();
    }

    /** The server still answers while this runs, as it no longer does at the {@link ShutdownEvent}. */
    void drain(@Observes ShutdownDelayInitiatedEvent event) throws InterruptedException {
        stopping = true;
        finishRequests();
        loop.execute(waiters::release);
        streams.endEventStreams();
        Thread.sleep(LAST_ANSWERS.toMillis());
    }

    /** Waits for the requests in flight until the grace ends or a second signal comes, and cuts off the rest. */
    private void finishRequests() {
        Duration grace = settings.shutdownGrace();
        var cutOff = new CompletableFuture<Void>().completeOnTimeout(null, grace.toMillis(), TimeUnit.MILLISECONDS);
        try (var unused = new StopSignals(() -> cutOff.complete(null))) {
            LOG.infof("Stopping. Requests in flight have %d s; a second signal cuts them off.", grace.toSeconds());
            CompletableFuture<Void> liveCalls = calls.drain();
            CompletableFuture<Void> tasks = dispatch.drain(grace).subscribeAsCompletionStage();
            CompletableFuture.anyOf(CompletableFuture.allOf(tasks, liveCalls), cutOff)
                    .join();
            if (!tasks.isDone()) {
                dispatch.drain(Duration.ZERO).await().atMost(LAST_WRITES);
            }
        } catch (TimeoutException e) {
            LOG.warn("Some running tasks could not be queued again. The next dispatcher counts them as interrupted.");
        }
    }

    void stop(@Observes ShutdownEvent event) {
        bus.close();
        store.close();
    }
}
