package dev.sluice.intake;

import dev.sluice.intake.KnownIds.Rule;
import dev.sluice.intake.KnownIds.Verdict;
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

/** Stores new tasks: an order that fits one commit whole or not at all, and a larger one out of sight. */
public final class Intake {
    private static final Store.Batch<Order, Receipt> BATCH = Intake::admit;

    /** Tasks that are few enough for one commit. {@code replace} lets them replace completed ones. */
    record Order(List<Submission> tasks, boolean replace, Comparisons comparisons) {}

    /**
     * What became of an order.
     *
     * @param first the stored task that has the order's first id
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

    /** Stores the order, or says what to compare first. */
    static Uni<Receipt> offer(Store store, Order order) {
        return store.write(BATCH, order);
    }

    /** Stores one task. If its id is known, the inputs are compared on {@code comparer}. */
    public static Uni<Receipt> submit(Store store, Submission task, boolean replace, Executor comparer) {
        return submit(store, new Order(List.of(task), replace, Comparisons.NONE), comparer);
    }

    private static Uni<Receipt> submit(Store store, Order order, Executor comparer) {
        return offer(store, order)
                .chain(receipt -> receipt.uncompared().isEmpty()
                        ? Uni.createFrom().item(receipt)
                        : Uni.createFrom()
                                .item(() -> order.comparisons().and(receipt.uncompared(), store))
                                .runSubscriptionOn(comparer)
                                .chain(found ->
                                        submit(store, new Order(order.tasks(), order.replace(), found), comparer)));
    }

    private static List<Receipt> admit(Tx tx, List<Order> orders) {
        var known = new KnownIds(
                tx, orders.stream().flatMap(order -> order.tasks().stream()).toList());
        List<Verdict> verdicts = new ArrayList<>(orders.size());
        orders.forEach(order -> verdicts.add(
                known.weigh(order.tasks(), order.replace() ? Rule.REPLACE : Rule.ORDINARY, order.comparisons())));
        List<Submission> fresh = verdicts.stream()
                .filter(verdict -> verdict.refusal() == null)
                .flatMap(verdict -> verdict.fresh().stream())
                .toList();
        TaskEraser.erase(
                tx, fresh.stream().map(known::stored).filter(Objects::nonNull).toList());
        Map<String, Task> added = new HashMap<>();
        tx.add(saveInputs(tx, fresh)).forEach(task -> added.put(task.spec().id(), task));
        List<Receipt> receipts = new ArrayList<>(orders.size());
        for (int i = 0; i < orders.size(); i++) {
            Verdict verdict = verdicts.get(i);
            List<Submission> tasks = orders.get(i).tasks();
            Task first = tasks.isEmpty()
                    ? null
                    : added.getOrDefault(tasks.get(0).spec().id(), known.stored(tasks.get(0)));
            receipts.add(
                    verdict.refusal() == null
                            ? new Receipt(
                                    verdict.fresh().size(), verdict.duplicates(), first, null, verdict.uncompared())
                            : new Receipt(0, 0, first, verdict.refusal(), List.of()));
        }
        return receipts;
    }

    /** Stages the sound tasks even beside faulty ones, so that later lines are still checked against them. */
    static Verdict stage(
            Tx tx, long upload, List<Submission> tasks, Rule rule, SeqSet repeated, Comparisons comparisons) {
        var known = new KnownIds(tx, upload, tasks, repeated::contains);
        Verdict verdict = known.weigh(tasks, rule, comparisons);
        List<Task> rows = saveInputs(tx, verdict.fresh());
        List<Staged> staged = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            Submission task = verdict.fresh().get(i);
            Task replaced = known.stored(task);
            staged.add(new Staged(rows.get(i), upload, task.line(), replaced == null ? 0 : replaced.seq()));
        }
        StagedTasks.insert(tx.sql(), staged);
        return verdict;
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
