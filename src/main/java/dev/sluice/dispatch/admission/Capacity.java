package dev.sluice.dispatch.admission;

import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.support.Caches;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.support.Scheduler;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** How much this process can run at once, whatever the gates and quotas would allow. */
public final class Capacity {
    /** Its chain and its row. The router counts its requests. */
    private static final long BYTES_A_TASK = 4608;

    /** It shares its request with many others, and brings a vector. */
    private static final long BYTES_OF_EMBEDDINGS = 32 * 1024;

    private static final long LARGE_ANSWER_BYTES = 48 * 1024;
    /** An input is in memory as a row, a body and a buffer. Steps add its text, its parts and their answers. */
    private static final int COPIES = 3;

    private static final int COPIES_WITH_STEPS = 8;
    private static final long BYTES_WITH_STEPS = 96 * 1024;
    /** Rows that begin by embedding start many at once, so until one has shown its size each is taken for a long document. */
    private static final long OUTPUTS_OF_AN_UNKNOWN_ROW = 24 << 20;

    private static final int MOST_JOBS = 256;

    private static final int LARGEST_ANSWERS_UNDER_WAY = 4;
    /** While a claim has waited this long for the store, more would only pile up and then leave in a burst. */
    private static final long STALLED_MS = 100;

    /**
     * Enough to fill a commit. More would only make the event loop's turns longer, and leave more for the collector to
     * copy: twice as many doubled its time. A task with steps counts twice, as it takes two commits to its request.
     */
    private static final int MOST_COMMITS_AWAITED = 128;

    private final Scheduler loop;
    private final Runnable wake;
    private final MemoryBudget memory;
    private final MemoryBudget.Claim claim;
    private final Set<Share> unclaimed = new LinkedHashSet<>();
    private final Set<TaskType> lastAnsweredLarge = EnumSet.noneOf(TaskType.class);

    /** Embeddings can be a thousand times the size of their input, and grow with it. */
    private double embeddingBytesAnInputByte;

    /** By job, what its latest row was to gather of vectors. All pipelines count as one job. */
    private final Map<String, Long> outputsOfARow = Caches.leastRecentlyUsed(MOST_JOBS);

    private long expectedAnswerBytes;
    private long bytes;
    private int tasks;
    private int commitsAwaited;

    public Capacity(Scheduler loop, MemoryBudget memory, Runnable wake) {
        this.loop = loop;
        this.wake = wake;
        this.memory = memory;
        this.claim = memory.claim(Use.TASKS);
    }

    /** Any one task fits. */
    public boolean fits(Task task) {
        if (tasks == 0) {
            return true;
        }
        if (wouldWaitLongInItsSocket(task)) {
            return false;
        }
        if (weightOf(task) > claim.room()) {
            memory.whenFreed(wake);
            return false;
        }
        return true;
    }

    /**
     * The budget alone keeps answers out of the heap. This only keeps their wait short, since a provider does not bear
     * it for ever, and the kernel's buffers have an end too.
     */
    private boolean wouldWaitLongInItsSocket(Task task) {
        long expected = expectedAnswerOf(task);
        return (expected > 0 && expectedAnswerBytes + expected > LARGEST_ANSWERS_UNDER_WAY * claim.largestBody())
                || (lastAnsweredLarge.contains(task.spec().type()) && memory.congested(Use.ANSWERS));
    }

    private long expectedAnswerOf(Task task) {
        return task.spec().type() == TaskType.EMBEDDINGS
                ? Math.min(claim.largestBody(), (long)
                        (embeddingBytesAnInputByte * task.spec().inputBytes()))
                : 0;
    }

    /** Whether the store has yet to catch up with the starts so far. */
    public boolean behind() {
        return commitsAwaited >= MOST_COMMITS_AWAITED
                || (!unclaimed.isEmpty() && loop.now() - unclaimed.iterator().next().takenAt > STALLED_MS);
    }

    public int tasks() {
        return tasks;
    }

    Share take(Task task) {
        var share = new Share(task);
        expectedAnswerBytes += share.expectedAnswer;
        bytes += share.weight;
        claim.set(bytes);
        tasks++;
        unclaimed.add(share);
        commitsAwaited += share.commitsToRequest();
        return share;
    }

    private long weightOf(Task task) {
        long input = task.spec().inputBytes();
        return task.spec().type().hasSteps()
                ? BYTES_WITH_STEPS + COPIES_WITH_STEPS * input + expectedOutputsOf(task)
                : (task.spec().type() == TaskType.EMBEDDINGS ? BYTES_OF_EMBEDDINGS : BYTES_A_TASK) + COPIES * input;
    }

    private long expectedOutputsOf(Task task) {
        boolean embeds = task.next().embeds() && task.next().bytes() > 0;
        return task.spec().type().hasSteps()
                ? outputsOfARow.getOrDefault(jobOf(task), embeds ? OUTPUTS_OF_AN_UNKNOWN_ROW : 0)
                : 0;
    }

    private static String jobOf(Task task) {
        return task.spec().type() == TaskType.JOB
                ? task.spec().group()
                : task.spec().type().wireName();
    }

    final class Share {
        private final TaskType type;
        private final long inputBytes;
        private long weight;
        private final String job;
        private long outputsCounted;
        private long outputs;
        private final long expectedAnswer;
        private final long takenAt;

        private Share(Task task) {
            this.type = task.spec().type();
            this.inputBytes = task.spec().inputBytes();
            this.weight = weightOf(task);
            this.job = jobOf(task);
            this.outputsCounted = expectedOutputsOf(task);
            this.expectedAnswer = expectedAnswerOf(task);
            this.takenAt = loop.now();
        }

        private int commitsToRequest() {
            return type.hasSteps() ? 2 : 1;
        }

        void claimed() {
            commitsAwaited -= unclaimed.remove(this) ? commitsToRequest() : 0;
            wake.run();
        }

        void expectOutput(long size) {
            outputs += size;
            outputsOfARow.put(job, outputs);
            long more = outputs - outputsCounted;
            outputsCounted = outputs;
            weight += more;
            bytes += more;
            claim.set(bytes);
        }

        void answered(long size) {
            if (type == TaskType.EMBEDDINGS && size > 0) {
                embeddingBytesAnInputByte = (double) size / inputBytes;
            }
            if (size > LARGE_ANSWER_BYTES) {
                lastAnsweredLarge.add(type);
            } else {
                lastAnsweredLarge.remove(type);
            }
        }

        void release() {
            claimed();
            if (type.hasSteps()) {
                // It may have been stopped before it knew its size.
                outputsOfARow.merge(job, outputs, (before, now) -> Math.max(now, before / 2));
            }
            expectedAnswerBytes -= expectedAnswer;
            bytes -= weight;
            claim.set(bytes);
            tasks--;
        }
    }
}
