package dev.sluice.notes;

import java.util.List;
import java.util.PriorityQueue;

/** A query's true nearest notes, found by comparing it with every one. */
final class Truth {
    static final int WANTED = 20;

    final float[] query;
    private final PriorityQueue<Match> best = new PriorityQueue<>();

    Truth(float[] query) {
        this.query = query;
    }

    void compare(List<Long> tasks, List<float[]> vectors) {
        for (int i = 0; i < tasks.size(); i++) {
            best.add(new Match(tasks.get(i), Vectors.dot(query, vectors.get(i))));
            if (best.size() > WANTED) {
                best.remove();
            }
        }
    }

    double recallOf(List<Long> found) {
        return best.stream().filter(match -> found.contains(match.task())).count() / (double) best.size();
    }
}
