package dev.sluice.dispatch;

import dev.sluice.cluster.Chore;
import dev.sluice.cluster.Leadership;
import dev.sluice.cluster.ReplicaBus;
import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.routing.ProviderReport;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.Router;
import dev.sluice.provider.transport.Provider;
import dev.sluice.store.SavedState;
import dev.sluice.store.Store;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.Outlooks;
import dev.sluice.tracker.Waits;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Dispatches while this replica leads, and answers for the dispatcher wherever that is. */
public final class DispatchService implements Leadership.Duty {
    private static final String RESUME = "resume";

    private final DispatchSession.Services services;
    private final Store store;
    private final Scheduler loop;
    private final Leadership leadership;
    private final ReplicaBus bus;
    private final List<DispatchSession> draining = new ArrayList<>();
    private long epoch;
    private @Nullable DispatchSession session;

    public DispatchService(
            Store store,
            Scheduler loop,
            MemoryBudget memory,
            Leadership leadership,
            ReplicaBus bus,
            Providers providers,
            Pipelines pipelines,
            TaskRunner runner) {
        this.services = new DispatchSession.Services(store, loop, memory, providers, pipelines, runner);
        this.store = store;
        this.loop = loop;
        this.leadership = leadership;
        this.bus = bus;
        bus.on(RESUME, name -> {
            if (session != null) {
                session.router.resume(providers.named(name));
            }
        });
        providers.all().forEach(provider -> provider.key().onChange(() -> loop.execute(() -> tryNewKey(provider))));
    }

    /** A hold may have been the old key's fault. */
    private void tryNewKey(Provider provider) {
        if (session != null && session.router.governor(provider).holdsAny()) {
            session.router.resume(provider);
        }
    }

    @Override
    public void begin(long newEpoch) {
        epoch = newEpoch;
        var origins = new Origins(store, loop, services.providers());
        store.writeUntilCommitted(tx -> RecoveredState.take(tx, services.providers(), origins, loop, services.memory()))
                .subscribe()
                .with(recovered -> {
                    if (epoch == newEpoch) {
                        session = new DispatchSession(services, newEpoch, leadership, recovered);
                    }
                });
    }

    @Override
    public void end() {
        epoch = 0;
        draining.removeIf(ended -> ended.drained.isDone());
        if (session != null) {
            session.end();
            draining.add(session);
            session = null;
        }
    }

    /** The line for the quota, if this replica dispatches. Call on the event loop. */
    public @Nullable QuotaLine line() {
        return session == null || !leadership.holds(epoch) ? null : session.line;
    }

    /** What is known of the quotas, if this replica dispatches. Call on the event loop. */
    public @Nullable Router router() {
        return session == null ? null : session.router;
    }

    /** Why work is held back, or null if another replica knows. Call on the event loop. */
    public @Nullable Waits waits() {
        return session == null ? null : session.waits();
    }

    /** Null if another replica knows. Call on the event loop. */
    public @Nullable Outlooks outlooks() {
        return session == null ? null : session.outlooks();
    }

    /** Why a task that was just stored is held back, as far as this replica knows. Call on the event loop. */
    public @Nullable Waiting whyNot(Task task) {
        return session == null || !task.ready() ? Waits.NONE.of(task, task.addedAt()) : session.whyNot(task);
    }

    /** Whether a round of calls to a provider's Batch API is under way. Call on the event loop. */
    boolean sendingBatches() {
        return session != null && session.couriers.stream().anyMatch(Chore::atWork);
    }

    /** The JSON of {@code GET /api/providers}. */
    public Uni<byte[]> providerReport() {
        return loop.call(() -> session == null ? null : session.providerReport())
                .onItem()
                .ifNull()
                .switchTo(() -> store.query(
                        sql -> store.database().shared() ? SavedState.read(sql, ProviderReport.SAVED_AS) : null))
                .replaceIfNullWith(() -> ProviderReport.of(services.providers(), null, loop.now()));
    }

    /** Reads what is known of the quotas: the dispatcher's router, or elsewhere one made from what that has saved. */
    public <T> Uni<T> askRouter(Function<Router, T> question) {
        Providers providers = services.providers();
        return loop.<@Nullable T>call(() -> session == null ? null : question.apply(session.router))
                .onItem()
                .ifNull()
                .switchTo(() -> store.query(sql -> question.apply(
                        new Router(providers, new Origins(store, loop, providers), loop, services.memory(), sql))));
    }

    /** Ends the provider's holds. */
    public Uni<Void> resume(String provider) {
        return bus.send(RESUME, services.providers().named(provider).name());
    }

    /** Hands over, lets attempts under way finish within the grace, and then queues the rest again. */
    public Uni<Void> drain(Duration grace) {
        return loop.call(() -> {
                    leadership.resign().subscribe().with(resigned -> {}, StoreFaults.logUnlessOutage("Handing over"));
                    loop.at(loop.now() + grace.toMillis(), () -> draining.forEach(DispatchSession::interruptAll));
                    return CompletableFuture.allOf(
                            draining.stream().map(ended -> ended.drained).toArray(CompletableFuture[]::new));
                })
                .chain(all -> Uni.createFrom().completionStage(all));
    }
}
