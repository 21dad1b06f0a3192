package dev.sluice.pipeline.digest;

import dev.sluice.store.NoteTable.Point;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;

/** The nearest of the notes that one search has looked at, by exact cosine. Among equals the newer wins. */
final class Nearest {
    private record Match(long task, float similarity) {}

    private final float[] query;
    private final long ownTask;
    private final int count;
    private final TreeSet<Match> farthestFirst =
            new TreeSet<>(Comparator.comparingDouble(Match::similarity).thenComparingLong(Match::task));

    Nearest(float[] query, long ownTask, int count) {
        this.query = query;
        this.ownTask = ownTask;
        this.count = count;
    }

    void consider(List<Point> points) {
        for (Point point : points) {
            if (point.standing() && point.task() != ownTask) {
                farthestFirst.add(new Match(point.task(), Vectors.dot(query, point.vector())));
                if (farthestFirst.size() > count) {
                    farthestFirst.pollFirst();
                }
            }
        }
    }

    boolean isFull() {
        return farthestFirst.size() == count;
    }

    boolean wouldTake(float similarity) {
        return !isFull() || similarity > farthestFirst.first().similarity();
    }

    /** Nearest first. */
    List<Long> tasks() {
        return farthestFirst.descendingSet().stream().map(Match::task).toList();
    }
}
