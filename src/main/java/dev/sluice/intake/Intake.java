package dev.sluice.intake;

import dev.sluice.intake.KnownIds.Decision;
import dev.sluice.intake.KnownIds.Rule;
import dev.sluice.model.Submission;
import dev.sluice.model.Task;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.StagedTasks;
import dev.sluice.store.tasks.StagedTasks.Staged;
import dev.sluice.store.tasks.TaskEraser;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Stores new tasks. Those that fit one commit are stored together or not at all. More are staged in an upload, where
 * nobody sees them until it is published.
 */
public final class Intake {
    private static final Store.Batch<Offer, Receipt> BATCH = Intake::admit;

    /** Tasks that are few enough for one commit. {@code replace} lets them replace completed ones. */
    record Offer(List<Submission> tasks, boolean replace, Comparisons comparisons) {}

    /**
     * What became of an offer.
     *
     * @param first the stored task that has the offer's first id
     * @param refusal why nothing of it was stored
     * @param uncompared what must be compared before it can be decided; empty in a receipt that a caller gets
     */
    public record Receipt(
            int accepted,
            int duplicates,
            @Nullable Task first,
            @Nullable ApiError refusal,
            List<Comparisons.Pair> uncompared) {}

    private Intake() {}

    /** Stores the offer, or says what to compare first. */
    static Uni<Receipt> offer(Store store, Offer offer) {
        return store.write(BATCH, offer);
    }

    /** Stores one task. If its id is known, the inputs are compared on {@code comparer}. */
    public static Uni<Receipt> submit(Store store, Submission task, boolean replace, Executor comparer) {
        return submit(store, new Offer(List.of(task), replace, Comparisons.NONE), comparer);
    }

    private static Uni<Receipt> submit(Store store, Offer offer, Executor comparer) {
        return offer(store, offer)
                .chain(receipt -> receipt.uncompared().isEmpty()
                        ? Uni.createFrom().item(receipt)
                        : Uni.createFrom()
                                .item(() -> offer.comparisons().and(receipt.uncompared(), store))
                                .runSubscriptionOn(comparer)
                                .chain(found ->
                                        submit(store, new Offer(offer.tasks(), offer.replace(), found), comparer)));
    }

    private static List<Receipt> admit(Tx tx, List<Offer> offers) {
        var known = new KnownIds(
                tx, offers.stream().flatMap(offer -> offer.tasks().stream()).toList());
        List<Decision> decisions = new ArrayList<>(offers.size());
        offers.forEach(offer -> decisions.add(
                known.decide(offer.tasks(), offer.replace() ? Rule.REPLACE : Rule.ORDINARY, offer.comparisons())));
        List<Submission> fresh = decisions.stream()
                .filter(decision -> decision.refusal() == null)
                .flatMap(decision -> decision.fresh().stream())
                .toList();
        TaskEraser.erase(
                tx, fresh.stream().map(known::stored).filter(Objects::nonNull).toList());
        Map<String, Task> added = new HashMap<>();
        add(tx, fresh).forEach(task -> added.put(task.spec().id(), task));
        List<Receipt> receipts = new ArrayList<>(offers.size());
        for (int i = 0; i < offers.size(); i++) {
            Decision decision = decisions.get(i);
            List<Submission> tasks = offers.get(i).tasks();
            Task first = tasks.isEmpty()
                    ? null
                    : added.getOrDefault(tasks.get(0).spec().id(), known.stored(tasks.get(0)));
            receipts.add(
                    decision.refusal() == null
                            ? new Receipt(
                                    decision.fresh().size(), decision.duplicates(), first, null, decision.uncompared())
                            : new Receipt(0, 0, first, decision.refusal(), List.of()));
        }
        return receipts;
    }

    /** Stages the sound tasks even beside faulty ones, so that later lines are still checked against them. */
    static Decision stage(
            Tx tx, long upload, List<Submission> tasks, Rule rule, SeqSet repeated, Comparisons comparisons) {
        var known = new KnownIds(tx, upload, tasks, repeated::contains);
        Decision decision = known.decide(tasks, rule, comparisons);
        List<Task> rows = saveInputs(tx, decision.fresh());
        List<Staged> staged = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            Submission task = decision.fresh().get(i);
            Task replaced = known.stored(task);
            staged.add(new Staged(rows.get(i), upload, task.line(), replaced == null ? 0 : replaced.seq()));
        }
        StagedTasks.insert(tx.sql(), staged);
        return decision;
    }

    /** Stores tasks whose ids the caller knows to be free. */
    public static List<Task> add(Tx tx, List<Submission> tasks) {
        return tx.add(saveInputs(tx, tasks));
    }

    /** Numbers the tasks and stores their inputs. Returns their rows, which are yet to be stored. */
    private static List<Task> saveInputs(Tx tx, List<Submission> tasks) {
        List<Task> rows = new ArrayList<>(tasks.size());
        List<Bodies.Input> inputs = new ArrayList<>(tasks.size());
        for (Submission task : tasks) {
            long seq = tx.nextSeq();
            rows.add(Task.added(seq, 0, task.spec(), task.first(), tx.now()));
            inputs.add(new Bodies.Input(seq, task.input(), task.metadata()));
        }
        Bodies.saveInputs(tx.sql(), inputs);
        return rows;
    }
}
