package dev.sluice.queue;

import dev.sluice.store.Bodies;
import dev.sluice.store.Store;
import dev.sluice.store.TaskEraser;
import dev.sluice.store.TaskTable;
import dev.sluice.store.Tx;
import dev.sluice.task.Json;
import dev.sluice.task.Refusal;
import dev.sluice.task.Status;
import dev.sluice.task.Submission;
import dev.sluice.task.Task;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Stores new tasks, each order whole or not at all, and decides what a known id means. */
public final class Intake {
    public static final Store.Batch<Order, Receipt> BATCH = (tx, orders) -> new Intake(tx, orders).admit(orders);

    private static final int MOST_FAULTS = 100;

    /** Tasks that are few enough for one commit. {@code replace} lets them replace completed ones. */
    public record Order(List<Submission> tasks, boolean replace) {}

    /**
     * What became of an order.
     *
     * @param first the stored task that has the order's first id
     * @param refusal why nothing of it was stored
     */
    public record Receipt(
            int accepted,
            int duplicates,
            @Nullable Task first,
            @Nullable Refusal refusal) {}

    private final Tx tx;
    private final Map<String, Task> stored;
    private final Map<String, Submission> accepted = new LinkedHashMap<>();

    private Intake(Tx tx, List<Order> orders) {
        this.tx = tx;
        List<String> ids = new ArrayList<>();
        orders.forEach(
                order -> order.tasks().forEach(task -> ids.add(task.spec().id())));
        this.stored = TaskTable.current(tx, ids);
    }

    private List<Receipt> admit(List<Order> orders) {
        List<Receipt> receipts = new ArrayList<>(orders.size());
        orders.forEach(order -> receipts.add(weigh(order)));
        store();
        for (int i = 0; i < orders.size(); i++) {
            Receipt receipt = receipts.get(i);
            List<Submission> tasks = orders.get(i).tasks();
            Task first = tasks.isEmpty() ? null : stored.get(tasks.get(0).spec().id());
            receipts.set(i, new Receipt(receipt.accepted(), receipt.duplicates(), first, receipt.refusal()));
        }
        return receipts;
    }

    private Receipt weigh(Order order) {
        Map<String, Submission> fresh = new LinkedHashMap<>();
        List<Refusal> refusals = new ArrayList<>();
        List<Refusal.Fault> faults = new ArrayList<>();
        for (Submission task : order.tasks()) {
            try {
                tx.controls().requireQueue(task.spec().queue());
                String id = task.spec().id();
                if (isNew(task, fresh.getOrDefault(id, accepted.get(id)), order.replace())) {
                    fresh.put(id, task);
                }
            } catch (Refusal refusal) {
                refusals.add(refusal);
                faults.add(refusal.atLine(task.line()));
                if (faults.size() == MOST_FAULTS) {
                    break;
                }
            }
        }
        if (!refusals.isEmpty()) {
            int status = refusals.stream().mapToInt(Refusal::status).min().orElseThrow();
            return new Receipt(0, 0, null, Refusal.of(status, faults));
        }
        accepted.putAll(fresh);
        return new Receipt(fresh.size(), order.tasks().size() - fresh.size(), null, null);
    }

    /** False for a duplicate. Throws for a conflict. {@code earlier} came with the same id in this commit. */
    private boolean isNew(Submission task, @Nullable Submission earlier, boolean replace) {
        if (earlier != null) {
            if (earlier.spec().type() == task.spec().type() && sameJson(earlier.input(), task.input())) {
                return false;
            }
            throw conflict(
                    task, earlier.line() > 0 && task.line() > 0 ? "line " + earlier.line() : "a queued task", "");
        }
        Task known = stored.get(task.spec().id());
        if (known == null) {
            return true;
        }
        if (known.spec().type() == task.spec().type() && sameJson(inputOf(known), task.input())) {
            return false;
        }
        boolean completed = known.status() == Status.COMPLETED;
        if (!known.status().finished() || (completed && !replace)) {
            throw conflict(
                    task,
                    "a " + known.status().wireName() + " task",
                    completed ? "; ?replace=true replaces it" : "; cancel that first");
        }
        return true;
    }

    private static Refusal conflict(Submission task, String owner, String advice) {
        String message = "id \"" + task.spec().id() + "\" belongs to " + owner + " with other content" + advice;
        return new Refusal(409, message, List.of(new Refusal.Fault(0, "id", message)));
    }

    private byte[] inputOf(Task task) {
        return Objects.requireNonNull(
                Bodies.inputs(tx.sql(), List.of(task.seq())).get(task.seq()));
    }

    /** White space and the order of fields make no difference. */
    private static boolean sameJson(byte[] first, byte[] second) {
        return Arrays.equals(first, second) || Json.tree(first).equals(Json.tree(second));
    }

    private void store() {
        List<Task> replaced = new ArrayList<>();
        List<Task> rows = new ArrayList<>(accepted.size());
        List<Bodies.Input> inputs = new ArrayList<>(accepted.size());
        accepted.forEach((id, task) -> {
            Task old = stored.get(id);
            if (old != null) {
                replaced.add(old);
            }
            long seq = tx.nextSeq();
            rows.add(Task.added(seq, 0, task.spec(), task.first(), tx.now()));
            inputs.add(new Bodies.Input(seq, task.input()));
        });
        TaskEraser.erase(tx, replaced);
        Bodies.saveInputs(tx.sql(), inputs);
        tx.add(rows).forEach(task -> stored.put(task.spec().id(), task));
    }
}
