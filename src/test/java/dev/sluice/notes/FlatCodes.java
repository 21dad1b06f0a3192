package dev.sluice.notes;

import dev.sluice.store.db.Sql;
import dev.sluice.store.notes.CellTable.Sketch;
import dev.sluice.store.notes.NoteTable;
import java.util.ArrayList;
import java.util.List;

/**
 * The simpler design that the benchmark holds the index against: the same two-bit codes and exact re-rank, in one flat
 * list with one centre. It is spared all upkeep, and is never loaded from the store.
 */
final class FlatCodes {
    private static final int VECTORS_PER_READ = 64;

    private final Rotation rotation;
    private final float[] centre;
    private final List<Sketch> sketches = new ArrayList<>();
    private Cell all;

    FlatCodes(float[] centre) {
        this.rotation = new Rotation(centre.length);
        this.centre = rotation.apply(centre);
    }

    void add(List<Long> tasks, List<float[]> vectors) {
        for (int i = 0; i < tasks.size(); i++) {
            sketches.add(new Sketch(tasks.get(i), Cell.sketch(centre, rotation.apply(vectors.get(i)))));
        }
    }

    /** Ends the adding, and returns the bytes that the codes take. */
    long seal() {
        all = new Cell(centre, sketches);
        sketches.clear();
        return all.bytes();
    }

    /** Reads vectors until the rest cannot matter, or it has read {@code mostRead}. */
    List<Long> nearest(Sql sql, float[] query, int mostRead) {
        var nearest = new Ranking(Truth.WANTED);
        for (int read = 0, wanted = NoteIndex.LEADS; read < mostRead; read = wanted, wanted *= 4) {
            var leads = new Ranking(wanted);
            all.scan(rotation.apply(query), leads);
            List<Match> bestFirst = leads.bestFirst();
            for (List<Match> page : Pages.of(bestFirst.subList(read, bestFirst.size()), VECTORS_PER_READ)) {
                if (page.get(0).score() > nearest.floor()) {
                    NoteTable.points(sql, page.stream().map(Match::task).toList())
                            .forEach(point -> nearest.offer(point.task(), Vectors.dot(query, point.vector())));
                }
            }
            if (!leads.isFull() || leads.floor() <= nearest.floor()) {
                break;
            }
        }
        return nearest.bestFirst().stream().map(Match::task).toList();
    }
}
