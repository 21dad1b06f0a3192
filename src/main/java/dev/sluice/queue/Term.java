package dev.sluice.queue;

import dev.sluice.cluster.Leadership;
import dev.sluice.pipeline.Office;
import dev.sluice.pipeline.digest.Digest;
import dev.sluice.provider.ProviderReport;
import dev.sluice.provider.Providers;
import dev.sluice.provider.QuotaLine;
import dev.sluice.provider.Quotas;
import dev.sluice.quota.Outlook;
import dev.sluice.store.Commit;
import dev.sluice.store.Memos;
import dev.sluice.store.Store;
import dev.sluice.store.StoreFaults;
import dev.sluice.task.Alarm;
import dev.sluice.task.Scheduler;
import dev.sluice.task.Task;
import dev.sluice.task.Waiting;
import dev.sluice.tracker.Outlooks;
import dev.sluice.tracker.Waits;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One replica's time as the dispatcher, and everything that lives only that long. */
final class Term {
    private static final long CHORES_EVERY_MS = 1000;

    /** What outlasts a term. */
    record Services(Store store, Providers providers, Digest digest, TaskRunner runner) {}

    final Quotas quotas;
    final QuotaLine line;
    /** Done when the term has ended and its last attempt has too. */
    final CompletableFuture<Void> drained = new CompletableFuture<>();

    private final long epoch;
    private final Leadership leadership;
    private final Store store;
    private final Scheduler engine;
    private final Providers providers;
    private final Dispatcher dispatcher;
    private final Timekeeper timekeeper;
    private final Sweeper sweeper;
    private final Orphans orphans;
    private final Alarm chores;
    private final Runnable stopListening;
    private final Map<String, byte[]> published = new HashMap<>();
    private boolean ended;

    Term(Services services, long epoch, Leadership leadership, Inheritance inheritance) {
        this.epoch = epoch;
        this.leadership = leadership;
        this.store = services.store();
        this.engine = store.engine();
        this.providers = services.providers();
        this.quotas = inheritance.quotas();
        this.chores = new Alarm(engine, this::doChores);
        this.line = new QuotaLine(quotas, engine, this::wake);
        this.timekeeper = new Timekeeper(store, epoch, this::offer);
        this.sweeper = new Sweeper(store);
        var office = new Office(
                store, epoch, () -> leadership.holds(epoch), line, services.digest(), new SplittableRandom());
        this.dispatcher = new Dispatcher(office, quotas, services.runner(), inheritance, timekeeper::watch);
        this.orphans = new Orphans(inheritance.running(), dispatcher);
        this.stopListening = store.listen(this::onCommit);
        quotas.onChange(this::wake);
        timekeeper.keepTime();
        sweeper.follow(inheritance.controls());
        wake();
    }

    private void offer(Task task) {
        dispatcher.offer(task);
    }

    private void wake() {
        dispatcher.wake();
        chores.ringBy(engine.now() + CHORES_EVERY_MS);
    }

    private void onCommit(Commit commit) {
        dispatcher.onCommit(commit);
        orphans.onCommit(commit);
        sweeper.follow(commit.controls());
        wake();
    }

    Outlooks outlooks() {
        Map<String, Outlook> byModel = new HashMap<>();
        dispatcher
                .upcoming()
                .forEach((model, demands) -> byModel.compute(model, (same, none) -> quotas.outlook(model, demands)));
        return new Outlooks(byModel);
    }

    Waits waits() {
        return dispatcher.waits();
    }

    @Nullable
    Waiting whyNot(Task task) {
        return dispatcher.whyNot(task);
    }

    byte[] providerReport() {
        return ProviderReport.of(providers, quotas, engine.now());
    }

    /** Alone, an idle dispatcher sleeps. Among replicas it keeps telling the others how things stand. */
    private void doChores() {
        if (ended) {
            return;
        }
        if (dispatcher.lapseHolds()) {
            chores.ringBy(engine.now() + CHORES_EVERY_MS);
        }
        Map<String, byte[]> memos = quotas.takeUnsaved();
        if (store.database().shared()) {
            memos.put(Waits.MEMO, waits().toJson());
            memos.put(Outlooks.MEMO, outlooks().toJson());
            memos.put(ProviderReport.MEMO, providerReport());
            dispatcher.recountBudgets();
            wake();
        }
        save(memos);
        if (orphans.any()) {
            store.write(tx -> leadership.mayJudgeOthers(tx) ? Orphans.rescue(tx) : List.of())
                    .subscribe()
                    .with(running -> {}, StoreFaults.logUnlessOutage("Rescuing tasks"));
        }
    }

    private void save(Map<String, byte[]> memos) {
        memos.entrySet().removeIf(memo -> Arrays.equals(memo.getValue(), published.get(memo.getKey())));
        if (!memos.isEmpty()) {
            store.write(tx -> {
                        if (tx.epoch() == epoch) {
                            memos.forEach((name, body) -> Memos.save(tx.sql(), name, body));
                        }
                        return memos;
                    })
                    .subscribe()
                    .with(published::putAll, StoreFaults.logUnlessOutage("Saving what was learned"));
        }
    }

    /** Starts nothing more. Attempts under way go on, and still hear of cancels. */
    void end() {
        ended = true;
        save(quotas.takeUnsaved());
        timekeeper.stop();
        sweeper.stop();
        line.close();
        dispatcher.stop(() -> {
            stopListening.run();
            drained.complete(null);
        });
    }

    void interruptAll() {
        dispatcher.interruptAll();
    }
}
