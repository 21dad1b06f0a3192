package dev.sluice.notes;

import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.notes.CellTable;
import dev.sluice.store.notes.CellTable.Centre;
import dev.sluice.store.notes.CellTable.Member;
import dev.sluice.store.notes.CellTable.Version;
import dev.sluice.store.notes.NoteTable;
import dev.sluice.store.notes.NoteTable.Point;
import dev.sluice.store.notes.NoteTable.Space;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;

/**
 * Puts each loose note of a space into the cell with the nearest centre, and divides a cell that has grown too large.
 * A crowd of near copies so gets centres of its own. Work that an erasure or another replica overtakes is dropped.
 *
 * <p>Flat codes would need no cells, but among 10,000 near copies they found half of the true neighbours, or took six
 * times as long: see docs/performance.md.
 */
final class Filer {
    /** Notes are filed this many to a commit, and a space gets its first cell when it has as many. */
    static final int PAGE = 256;

    /** A cell may mix crowds that its sketches cannot rank, so it is kept small enough for a search to read whole. */
    static final int CELL_NOTES = 512;

    /** Enough for a mean that is nearly that of all members, and so few that most erasures leave the cell standing. */
    private static final int FOUNDERS = 16;

    private static final int CENTRES_PER_READ = 64;
    private static final Duration LONGEST_COMMIT = Duration.ofSeconds(5);

    private final Store store;
    private final Space space;
    private final Rotation rotation;

    Filer(Store store, Space space) {
        this.store = store;
        this.space = space;
        this.rotation = new Rotation(space.dimensions());
    }

    /** It blocks. */
    void fileLooseNotes() {
        for (List<Long> page : Pages.of(store.read(sql -> CellTable.tasks(sql, space, CellTable.LOOSE)), PAGE)) {
            List<Point> points = store.read(sql -> rotated(sql, page));
            List<Member> members = store.read(sql -> inNearestCells(sql, points));
            if (members.isEmpty()) {
                regroup(CellTable.LOOSE, points.size() < PAGE ? List.of() : List.of(points));
            } else if (write(sql -> CellTable.join(sql, members))) {
                store.read(sql -> overfull(sql, members)).forEach(this::divide);
            }
        }
    }

    private List<Point> rotated(Sql sql, List<Long> tasks) {
        List<Point> points = NoteTable.points(sql, tasks);
        points.replaceAll(point -> new Point(point.task(), point.standing(), rotation.apply(point.vector())));
        return points;
    }

    /** Empty while the space has no cells. */
    private List<Member> inNearestCells(Sql sql, List<Point> points) {
        List<Long> cells =
                CellTable.versions(sql, space).stream().map(Version::cell).toList();
        Centre[] nearest = new Centre[points.size()];
        float[] closeness = new float[points.size()];
        Arrays.fill(closeness, Float.NEGATIVE_INFINITY);
        for (List<Long> page : Pages.of(cells, CENTRES_PER_READ)) {
            for (Centre centre : CellTable.centres(sql, page)) {
                float halfSquare = Vectors.dot(centre.vector(), centre.vector()) / 2;
                for (int i = 0; i < nearest.length; i++) {
                    float close = Vectors.dot(points.get(i).vector(), centre.vector()) - halfSquare;
                    if (close > closeness[i]) {
                        closeness[i] = close;
                        nearest[i] = centre;
                    }
                }
            }
        }
        List<Member> members = new ArrayList<>();
        for (int i = 0; i < nearest.length && nearest[i] != null; i++) {
            members.add(member(nearest[i], points.get(i), false));
        }
        return members;
    }

    private static List<Long> overfull(Sql sql, List<Member> members) {
        return members.stream()
                .map(Member::cell)
                .distinct()
                .filter(cell -> CellTable.size(sql, cell) > CELL_NOTES)
                .toList();
    }

    private void divide(long cell) {
        regroup(cell, Bisection.groups(store.read(sql -> rotated(sql, CellTable.tasks(sql, space, cell))), CELL_NOTES));
    }

    /** A group's founders are its newest notes, which retention erases last. */
    private void regroup(long from, List<List<Point>> groups) {
        List<Centre> centres = new ArrayList<>();
        List<Member> members = new ArrayList<>();
        for (List<Point> group : groups) {
            List<Point> newestFirst = group.stream()
                    .sorted(Comparator.comparingLong(Point::task).reversed())
                    .toList();
            var centre = new Centre(
                    ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE),
                    Vectors.mean(newestFirst.stream()
                            .limit(FOUNDERS)
                            .map(Point::vector)
                            .toList()));
            centres.add(centre);
            for (int i = 0; i < newestFirst.size(); i++) {
                members.add(member(centre, newestFirst.get(i), i < FOUNDERS));
            }
        }
        if (!members.isEmpty()) {
            write(sql -> CellTable.regroup(sql, space, from, centres, members));
        }
    }

    private static Member member(Centre centre, Point point, boolean founder) {
        return new Member(point.task(), centre.cell(), founder, Cell.sketch(centre.vector(), point.vector()));
    }

    private boolean write(Predicate<Sql> work) {
        return store.write(tx -> work.test(tx.sql())).await().atMost(LONGEST_COMMIT);
    }
}
