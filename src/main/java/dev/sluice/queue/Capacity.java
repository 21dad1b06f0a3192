package dev.sluice.queue;

import dev.sluice.task.Scheduler;
import dev.sluice.task.Task;
import dev.sluice.task.TaskType;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** How much this process can run at once, whatever the gates and quotas would allow. */
final class Capacity {
    /** A connection and its buffers. */
    private static final long BYTES_A_TASK = 16 * 1024;
    /** An input or answer is in memory as a row, a body and a buffer. A digest adds its text, its parts and its vectors. */
    private static final int COPIES = 3;

    private static final int DIGEST_COPIES = 8;
    private static final long BYTES_A_DIGEST = 128 * 1024;
    private static final int MOST_TASKS = 8192;
    /** While a claim has waited this long for the store, more would only pile up and then leave in a burst. */
    private static final long STALLED_MS = 100;

    /** Enough to fill a commit. More would only make the engine's turns, and so every answer to a caller, longer. */
    private static final int MOST_UNCLAIMED = 256;

    private final Scheduler engine;
    private final Runnable wake;
    private final long mostBytes;
    private final Set<Share> unclaimed = new LinkedHashSet<>();
    /** By type, the largest of the recent answers. Embeddings can be a thousand times the size of their input. */
    private final Map<TaskType, Long> answerBytes = new EnumMap<>(TaskType.class);

    private long bytes;
    private int tasks;

    Capacity(Scheduler engine, long heapBytes, Runnable wake) {
        this.engine = engine;
        this.wake = wake;
        this.mostBytes = heapBytes / 3;
    }

    /** Any one task fits. */
    boolean fits(Task task) {
        return tasks == 0 || (tasks < MOST_TASKS && bytes + weightOf(task) <= mostBytes);
    }

    /** Whether the store has yet to catch up with the starts so far. */
    boolean behind() {
        return unclaimed.size() >= MOST_UNCLAIMED
                || (!unclaimed.isEmpty() && engine.now() - unclaimed.iterator().next().takenAt > STALLED_MS);
    }

    int tasks() {
        return tasks;
    }

    Share take(Task task) {
        var share = new Share(task.spec().type(), weightOf(task), engine.now());
        bytes += share.weight;
        tasks++;
        unclaimed.add(share);
        return share;
    }

    private long weightOf(Task task) {
        long input = task.spec().inputBytes();
        TaskType type = task.spec().type();
        return COPIES * answerBytes.getOrDefault(type, 0L)
                + (type == TaskType.DIGEST ? BYTES_A_DIGEST + DIGEST_COPIES * input : BYTES_A_TASK + COPIES * input);
    }

    final class Share {
        private final TaskType type;
        private final long weight;
        private final long takenAt;

        private Share(TaskType type, long weight, long takenAt) {
            this.type = type;
            this.weight = weight;
            this.takenAt = takenAt;
        }

        void claimed() {
            unclaimed.remove(this);
            wake.run();
        }

        void answered(long size) {
            answerBytes.merge(type, size, (largest, latest) -> Math.max(latest, largest - largest / 16));
        }

        void release() {
            unclaimed.remove(this);
            bytes -= weight;
            tasks--;
            wake.run();
        }
    }
}
