package dev.sluice.dispatch.remote;

import dev.sluice.provider.wire.BatchFormat;
import java.time.Duration;

/**
 * What is known of one model's queue of batches at a provider, which only refusals tell. It does no I/O, and is told
 * the time. Callers count in estimated tokens, and the ceiling is in the provider's.
 *
 * <pre>
 * ceiling = the limit that a refusal states
 *           3/4 of what was refused although it seemed to fit, and at least half of a stated limit
 *           5/4 of itself, up to the stated limit, after each batch that had answers
 * batch   = at most a quarter of the ceiling, so that the queue stays nearly full as batches end
 * pause   = 1, 2, 4 polls and so on, up to 32, after each setback in a row
 * </pre>
 */
final class BatchQueue {
    private static final long UNKNOWN = Long.MAX_VALUE;
    private static final int PARTS = 4;

    /** Less room than this part of the ceiling is not worth a batch. */
    private static final int SMALLEST_PART = 20;

    private static final int MOST_DOUBLINGS = 5;

    /** An account's limit rises with its spending, and only trying shows that. */
    private static final long FORGET_MS = Duration.ofDays(1).toMillis();

    private final long pollMs;
    private long stated = UNKNOWN;
    private long ceiling = UNKNOWN;
    private long learnedAt;
    private double countedPerEstimated = 1;
    private int mostLines = BatchFormat.MOST_LINES;
    private int setbacks;
    private long pausedUntil;

    BatchQueue(long pollMs) {
        this.pollMs = pollMs;
    }

    static long pauseAfter(int setbacks, long pollMs) {
        return pollMs << Math.min(setbacks, MOST_DOUBLINGS);
    }

    /** The most tokens for a batch that begins with a line of {@code first}, or -1 if none is to be sent now. */
    long room(long enqueued, long first, long now) {
        if (now - learnedAt > FORGET_MS) {
            stated = UNKNOWN;
            ceiling = UNKNOWN;
        }
        if (now < pausedUntil) {
            return -1;
        } else if (ceiling == UNKNOWN) {
            return UNKNOWN;
        }
        long whole = (long) (ceiling / countedPerEstimated);
        long free = whole - enqueued;
        return enqueued > 0 && free < Math.max(first, whole / SMALLEST_PART)
                ? -1
                : Math.max(first, Math.min(free, whole / PARTS));
    }

    int mostLines() {
        return mostLines;
    }

    /** The queue had no room for a batch that would have brought it to {@code attempted}. {@code limit} may be 0. */
    void full(long limit, long attempted, long now) {
        learnedAt = now;
        if (limit > 0 && limit != stated) {
            stated = limit;
            ceiling = limit;
        }
        long counted = (long) (attempted * countedPerEstimated);
        if (counted <= ceiling) {
            ceiling = stated == UNKNOWN ? Math.max(1, counted / 2) : Math.max(stated / 2, counted / 4 * 3);
            pause(now);
        }
    }

    boolean neverFits(long tokens) {
        return tokens * countedPerEstimated > stated;
    }

    /** The provider refused a batch of so many lines without naming one. Halving finds the line, or the limit. */
    void refused(int lines) {
        mostLines = Math.max(1, Math.min(mostLines, lines / 2));
    }

    void pause(long now) {
        if (now >= pausedUntil) {
            pausedUntil = now + pauseAfter(setbacks++, pollMs);
        }
    }

    /** A batch has had answers, to lines of so many input tokens by the estimate and by the provider's count. */
    void answered(long estimated, long counted) {
        setbacks = 0;
        mostLines = Math.min(BatchFormat.MOST_LINES, 2 * mostLines);
        if (estimated > 0 && counted > 0) {
            countedPerEstimated = (double) counted / estimated;
        }
        if (ceiling != UNKNOWN) {
            ceiling = Math.min(stated, ceiling + ceiling / 4 + 1);
        }
    }
}
