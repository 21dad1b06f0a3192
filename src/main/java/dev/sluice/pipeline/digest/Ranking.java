package dev.sluice.pipeline.digest;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** The tasks with the highest scores of all that were offered. Among equals the newer wins. */
final class Ranking {
    record Entry(long task, float score) implements Comparable<Entry> {
        @Override
        public int compareTo(Entry other) {
            return score == other.score ? Long.compare(task, other.task) : Float.compare(score, other.score);
        }
    }

    private final int places;
    private final PriorityQueue<Entry> worstFirst = new PriorityQueue<>();
    private float floor = Float.NEGATIVE_INFINITY;

    Ranking(int places) {
        this.places = places;
    }

    void offer(long task, float score) {
        if (score >= floor) {
            worstFirst.add(new Entry(task, score));
            if (worstFirst.size() > places) {
                worstFirst.remove();
            }
            if (isFull()) {
                floor = worstFirst.element().score();
            }
        }
    }

    boolean isFull() {
        return worstFirst.size() == places;
    }

    /** The score to beat. */
    float floor() {
        return floor;
    }

    List<Entry> bestFirst() {
        return worstFirst.stream().sorted(Comparator.reverseOrder()).toList();
    }
}
