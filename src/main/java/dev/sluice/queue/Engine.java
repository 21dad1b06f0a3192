package dev.sluice.queue;

import dev.sluice.cluster.Bus;
import dev.sluice.cluster.Leadership;
import dev.sluice.pipeline.digest.Digest;
import dev.sluice.provider.ProviderReport;
import dev.sluice.provider.Providers;
import dev.sluice.provider.QuotaLine;
import dev.sluice.provider.Quotas;
import dev.sluice.store.Memos;
import dev.sluice.store.Store;
import dev.sluice.store.StoreFaults;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Task;
import dev.sluice.task.Waiting;
import dev.sluice.tracker.Outlooks;
import dev.sluice.tracker.Waits;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Dispatches while this replica leads, and answers for the dispatcher wherever that is. */
public final class Engine implements Leadership.Duty {
    private static final String RESUME = "resume";

    private final Term.Services services;
    private final Store store;
    private final Scheduler thread;
    private final Leadership leadership;
    private final Bus bus;
    private final List<Term> draining = new ArrayList<>();
    private long epoch;
    private @Nullable Term term;

    public Engine(Store store, Leadership leadership, Bus bus, Providers providers, Digest digest, TaskRunner runner) {
        this.services = new Term.Services(store, providers, digest, runner);
        this.store = store;
        this.thread = store.engine();
        this.leadership = leadership;
        this.bus = bus;
        bus.on(RESUME, name -> {
            if (term != null) {
                term.quotas.resume(providers.named(name));
            }
        });
    }

    @Override
    public void begin(long newEpoch) {
        epoch = newEpoch;
        store.insist(tx -> Inheritance.take(tx, services.providers(), thread))
                .subscribe()
                .with(inheritance -> {
                    if (epoch == newEpoch) {
                        term = new Term(services, newEpoch, leadership, inheritance);
                    }
                });
    }

    @Override
    public void end() {
        epoch = 0;
        draining.removeIf(ended -> ended.drained.isDone());
        if (term != null) {
            term.end();
            draining.add(term);
            term = null;
        }
    }

    /** The line for the quota, if this replica dispatches. Call on the engine's thread. */
    public @Nullable QuotaLine line() {
        return term == null || !leadership.holds(epoch) ? null : term.line;
    }

    /** What is known of the quotas, if this replica dispatches. Call on the engine's thread. */
    public @Nullable Quotas quotas() {
        return term == null ? null : term.quotas;
    }

    /** Why work is held back, or null if another replica knows. Call on the engine's thread. */
    public @Nullable Waits waits() {
        return term == null ? null : term.waits();
    }

    /** Null if another replica knows. Call on the engine's thread. */
    public @Nullable Outlooks outlooks() {
        return term == null ? null : term.outlooks();
    }

    /** Why a task that was just stored is held back, as far as this replica knows. Call on the engine's thread. */
    public @Nullable Waiting whyNot(Task task) {
        return term == null || !task.ready() ? Waits.NONE.of(task, task.addedAt()) : term.whyNot(task);
    }

    /** The JSON of {@code GET /api/providers}. */
    public Uni<byte[]> providerReport() {
        return thread.call(() -> term == null ? null : term.providerReport())
                .onItem()
                .ifNull()
                .switchTo(() ->
                        store.query(sql -> store.database().shared() ? Memos.read(sql, ProviderReport.MEMO) : null))
                .replaceIfNullWith(() -> ProviderReport.of(services.providers(), null, thread.now()));
    }

    /** Ends the provider's holds. */
    public Uni<Void> resume(String provider) {
        return bus.send(RESUME, services.providers().named(provider).name());
    }

    /** Hands over, lets attempts under way finish within the grace, and then queues the rest again. */
    public Uni<Void> drain(Duration grace) {
        return thread.call(() -> {
                    leadership.resign().subscribe().with(resigned -> {}, StoreFaults.logUnlessOutage("Handing over"));
                    thread.at(thread.now() + grace.toMillis(), () -> draining.forEach(Term::interruptAll));
                    return CompletableFuture.allOf(
                            draining.stream().map(ended -> ended.drained).toArray(CompletableFuture[]::new));
                })
                .chain(all -> Uni.createFrom().completionStage(all));
    }
}
