package dev.sluice.job;

import dev.sluice.store.jobs.JobRows.Entry;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/**
 * A bounded sample of any number of rows, which is all of them while they are few. It favours large rows, since they
 * weigh most in a cost (priority sampling, by Duffield, Lund and Thorup).
 *
 * <pre>
 * priority  = size ÷ a uniform random number        the highest are kept
 * threshold = the highest priority that was dropped
 * weight    = max(1, threshold ÷ size)              scaled so that the weights add up to the number of rows
 * </pre>
 */
final class RowSample {
    private static final int MOST_ROWS = 10_000;
    private static final int LEAST_ROWS = 500;
    private static final long MOST_BYTES = 64 << 20;

    /** Stands for what a row costs whatever its cells are. */
    private static final int BASE_SIZE = 500;

    /** A row that stands for so many. */
    record Weighted(Entry row, double weight) {}

    private record Drawn(Entry row, double priority) {}

    private final PriorityQueue<Drawn> kept = new PriorityQueue<>(Comparator.comparingDouble(Drawn::priority));

    /** Seeded, so that asking again gives the same answer. */
    private final SplittableRandom random = new SplittableRandom(1);

    private long offered;
    private long bytes;
    private double threshold;

    void offer(Entry row) {
        offered++;
        double priority = sizeOf(row) / (1 - random.nextDouble());
        if (priority > threshold) {
            kept.add(new Drawn(row, priority));
            bytes += row.bytes();
        }
        while (kept.size() > MOST_ROWS || (bytes > MOST_BYTES && kept.size() > LEAST_ROWS)) {
            Drawn dropped = kept.remove();
            bytes -= dropped.row().bytes();
            threshold = dropped.priority();
        }
    }

    long offered() {
        return offered;
    }

    /** In the table's order. */
    List<Weighted> rows() {
        double scale =
                (double) offered / kept.stream().mapToDouble(this::weightOf).sum();
        return kept.stream()
                .sorted(Comparator.comparingLong(drawn -> drawn.row().place()))
                .map(drawn -> new Weighted(drawn.row(), scale * weightOf(drawn)))
                .toList();
    }

    private double weightOf(Drawn drawn) {
        return Math.max(1, threshold / sizeOf(drawn.row()));
    }

    private static double sizeOf(Entry row) {
        return (double) (BASE_SIZE + row.bytes());
    }
}
