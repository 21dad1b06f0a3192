package dev.sluice.notes;

import dev.sluice.store.notes.NoteTable.Point;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Divides notes into groups by cutting across the direction in which they differ most, which leaves crowds whole. */
final class Bisection {
    private static final int POWER_ITERATIONS = 4;

    /** A cut that takes off less than one note in this many would only make tiny groups. */
    private static final int SMALLEST_SHARE = 16;

    private Bisection() {}

    /** Groups of 1 to {@code most} notes. */
    static List<List<Point>> groups(List<Point> points, int most) {
        if (points.size() <= most) {
            return points.isEmpty() ? List.of() : List.of(points);
        }
        return halves(points).flatMap(half -> groups(half, most).stream()).toList();
    }

    private static Stream<List<Point>> halves(List<Point> points) {
        List<float[]> vectors = points.stream().map(Point::vector).toList();
        float[] mean = Vectors.mean(vectors);
        float[] direction = widestDirection(vectors, mean);
        float middle = Vectors.dot(direction, mean);
        Map<Boolean, List<Point>> sides = points.stream()
                .collect(Collectors.partitioningBy(point -> Vectors.dot(direction, point.vector()) > middle));
        boolean lopsided = sides.values().stream().anyMatch(side -> side.size() * SMALLEST_SHARE < points.size());
        return (lopsided ? Pages.of(points, (points.size() + 1) / 2) : sides.values()).stream();
    }

    private static float[] widestDirection(List<float[]> vectors, float[] mean) {
        float[] direction = Vectors.minus(vectors.get(0), mean);
        for (int i = 0; i < POWER_ITERATIONS; i++) {
            float[] next = new float[mean.length];
            for (float[] vector : vectors) {
                float[] offset = Vectors.minus(vector, mean);
                Vectors.add(next, offset, Vectors.dot(offset, direction));
            }
            direction = Vectors.unit(next);
        }
        return direction;
    }
}
