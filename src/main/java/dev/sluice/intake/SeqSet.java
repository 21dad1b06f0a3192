package dev.sluice.intake;

import java.util.HashMap;
import java.util.Map;

/** A set of tasks' numbers. Those of one file mostly lie together, and then take about a byte each. */
final class SeqSet {
    private final Map<Long, Long> words = new HashMap<>();

    void add(long seq) {
        words.merge(seq / Long.SIZE, bit(seq), (some, more) -> some | more);
    }

    boolean contains(long seq) {
        return (words.getOrDefault(seq / Long.SIZE, 0L) & bit(seq)) != 0;
    }

    private static long bit(long seq) {
        return 1L << (seq % Long.SIZE);
    }
}
