package dev.sluice.dispatch;

import dev.sluice.cluster.Chore;
import dev.sluice.cluster.Leadership;
import dev.sluice.dispatch.attempt.AttemptContext;
import dev.sluice.dispatch.packing.Packer;
import dev.sluice.dispatch.remote.BatchCourier;
import dev.sluice.model.Task;
import dev.sluice.model.Waiting;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.provider.routing.ProviderReport;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.Router;
import dev.sluice.quota.facts.Outlook;
import dev.sluice.request.PackedRequest;
import dev.sluice.request.budget.Balances;
import dev.sluice.request.budget.Quotes;
import dev.sluice.store.SavedState;
import dev.sluice.store.Store;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Alarm;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.tracker.Outlooks;
import dev.sluice.tracker.Waits;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One replica's time as the dispatcher, and everything that lives only that long. */
final class DispatchSession {
    private static final long TICK_MS = 1000;

    /** What outlasts a term. */
    record Services(
            Store store,
            Scheduler loop,
            MemoryBudget memory,
            Providers providers,
            Pipelines pipelines,
            TaskRunner runner) {}

    final Router router;
    final QuotaLine line;
    /** Done when the term has ended and its last attempt has too. */
    final CompletableFuture<Void> drained = new CompletableFuture<>();

    private final long epoch;

    private final Store store;
    private final Scheduler loop;
    private final Providers providers;
    private final Dispatcher dispatcher;
    private final Survey<Waits> waits;
    private final Survey<Outlooks> outlooks;
    private final List<Chore> chores;
    final List<BatchCourier> couriers;
    private final TaskRescuer rescuer;
    private final Alarm tick;
    private final List<Runnable> stopListening;
    private final Map<String, byte[]> published = new HashMap<>();
    private boolean ended;

    DispatchSession(Services services, long epoch, Leadership leadership, RecoveredState recovered) {
        this.epoch = epoch;

        this.store = services.store();
        this.loop = services.loop();
        this.providers = services.providers();
        this.router = recovered.router();
        this.tick = new Alarm(loop, this::onTick);
        this.line = new QuotaLine(router, loop, () -> store.controls().tenants(), this::wake);
        var timekeeper = new Timekeeper(store, loop, this::offer);
        BooleanSupplier holdsLease = () -> leadership.holds(epoch);
        var context = new AttemptContext(
                store,
                loop,
                services.memory(),
                epoch,
                holdsLease,
                line,
                new Packer(new PackedRequest.Context(store, loop, services.memory(), epoch, holdsLease), line),
                new Balances(loop, new Quotes(providers), store.replica(), this::wake),
                services.pipelines());
        this.dispatcher = new Dispatcher(context, router, services.runner(), recovered, timekeeper::watch);
        this.waits = new Survey<>(loop, dispatcher::modelsWaiting, this::findWaits);
        this.outlooks = new Survey<>(loop, dispatcher::modelsWaiting, this::findOutlooks);
        this.rescuer = new TaskRescuer(store, loop, leadership, recovered.running(), dispatcher);
        this.couriers = providers.all().stream()
                .map(provider -> new BatchCourier(provider, store, loop, services.memory(), epoch, this::offer))
                .toList();
        this.chores = List.of(
                timekeeper,
                new MassCanceller(store, loop),
                rescuer,
                new BudgetKeeper(store, loop, leadership, dispatcher::onBalances));
        this.stopListening = List.of(store.listen(this::onCommit), store.listenToBudgets(dispatcher::onBalances));
        router.onChange(this::wake);
        chores.forEach(chore -> chore.begin(epoch));
        couriers.forEach(courier -> courier.begin(epoch));
        wake();
    }

    private void offer(Task task) {
        dispatcher.offer(task);
    }

    private void wake() {
        dispatcher.wake();
        tick.ringBy(loop.now() + TICK_MS);
    }

    private void onCommit(Commit commit) {
        dispatcher.onCommit(commit);
        rescuer.releaseChanged(commit);
        wake();
    }

    Outlooks outlooks() {
        return outlooks.get();
    }

    private Outlooks findOutlooks() {
        Map<String, Outlook> byModel = new HashMap<>();
        dispatcher
                .upcoming()
                .forEach((model, demands) -> byModel.compute(model, (same, none) -> router.outlook(model, demands)));
        return new Outlooks(byModel);
    }

    Waits waits() {
        return waits.get();
    }

    private Waits findWaits() {
        Waits found = dispatcher.waits();
        couriers.forEach(courier -> courier.troubles()
                .forEach((model, trouble) -> found.reasons().put(Waits.Key.ofBatches(model), trouble)));
        return found;
    }

    @Nullable
    Waiting whyNot(Task task) {
        return dispatcher.whyNot(task);
    }

    byte[] providerReport() {
        return ProviderReport.of(providers, router, loop.now());
    }

    /** Alone, an idle dispatcher sleeps. Among replicas it keeps telling the others how things stand. */
    private void onTick() {
        if (ended) {
            return;
        }
        if (dispatcher.lapseHolds()) {
            tick.ringBy(loop.now() + TICK_MS);
        }
        Map<String, byte[]> states = router.takeUnsaved();
        if (store.database().shared()) {
            states.put(Waits.SAVED_AS, waits().toJson());
            states.put(Outlooks.SAVED_AS, outlooks().toJson());
            states.put(ProviderReport.SAVED_AS, providerReport());

            wake();
        }
        save(states);
    }

    private void save(Map<String, byte[]> states) {
        states.entrySet().removeIf(state -> Arrays.equals(state.getValue(), published.get(state.getKey())));
        if (!states.isEmpty()) {
            store.write(tx -> {
                        if (tx.epoch() == epoch) {
                            states.forEach((name, body) -> SavedState.save(tx.sql(), name, body));
                        }
                        return states;
                    })
                    .subscribe()
                    .with(published::putAll, StoreFaults.logUnlessOutage("Saving what was learned"));
        }
    }

    /** Starts nothing more. Attempts under way go on, and still hear of cancels. */
    void end() {
        ended = true;
        save(router.takeUnsaved());
        chores.forEach(Chore::end);
        couriers.forEach(Chore::end);
        line.close();
        dispatcher.stop(() -> {
            stopListening.forEach(Runnable::run);
            drained.complete(null);
        });
    }

    void interruptAll() {
        dispatcher.interruptAll();
    }
}
