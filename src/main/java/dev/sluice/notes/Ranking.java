package dev.sluice.notes;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** The tasks with the highest scores of all that were offered. */
final class Ranking {
    private final int places;
    private final PriorityQueue<Match> worstFirst = new PriorityQueue<>();
    private float floor = Float.NEGATIVE_INFINITY;

    Ranking(int places) {
        this.places = places;
    }

    void offer(long task, float score) {
        if (score >= floor) {
            worstFirst.add(new Match(task, score));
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

    List<Match> bestFirst() {
        return worstFirst.stream().sorted(Comparator.reverseOrder()).toList();
    }
}
