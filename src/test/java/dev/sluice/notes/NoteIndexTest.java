package dev.sluice.notes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.store.notes.CellTable;
import dev.sluice.store.notes.CellTable.Centre;
import dev.sluice.store.notes.CellTable.Member;
import dev.sluice.store.notes.CellTable.Version;
import dev.sluice.store.notes.NoteTable.Gist;
import dev.sluice.store.notes.NoteTable.Space;
import dev.sluice.testing.Scratch;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(StoreKind.class)
class NoteIndexTest {
    /** Not a power of two, nor a whole number of words. */
    private static final int DIMENSIONS = 150;

    private static StoredNotes notes;

    @Parameter
    StoreKind kind;

    private final Space space = newSpace();
    private final Supplier<float[]> random = Cloud.RANDOM.source(DIMENSIONS, 1);
    private final float[] query = random.get();
    private CellCache cells = new CellCache(notes.store, notes.loop, notes.memory);
    private NoteIndex index = new NoteIndex(notes.store, cells, Runnable::run);

    @BeforeParameterizedClassInvocation
    static void open(StoreKind kind) throws IOException {
        notes = new StoredNotes(kind, Scratch.folder("notes"));
    }

    @AfterParameterizedClassInvocation
    static void close() {
        notes.close();
    }

    private static Space newSpace() {
        return new Space(UUID.randomUUID().toString(), "model", DIMENSIONS);
    }

    private static List<float[]> take(Supplier<float[]> source, int count) {
        return Stream.generate(source).limit(count).toList();
    }

    private static List<Long> tasksOf(List<Match> matches) {
        return matches.stream().map(Match::task).toList();
    }

    private List<Long> search() {
        return tasksOf(index.nearest(space, query, 0, Truth.WANTED));
    }

    private double recall(List<Long> tasks, List<float[]> vectors, Supplier<float[]> probes) {
        notes.file(space);
        double recall = 0;
        for (float[] probe : take(probes, 20)) {
            var truth = new Truth(probe);
            truth.compare(tasks, vectors);
            recall += truth.recallOf(tasksOf(index.nearest(space, probe, 0, Truth.WANTED))) / 20;
        }
        return recall;
    }

    private List<Long> cellIds() {
        return notes.store.read(sql -> CellTable.versions(sql, space)).stream()
                .map(Version::cell)
                .toList();
    }

    private List<Long> tasksIn(long cell) {
        return notes.store.read(sql -> CellTable.tasks(sql, space, cell));
    }

    private long count(String rows) {
        return notes.store.read(
                sql -> sql.number("SELECT count(*) FROM " + rows + " collection = ?", space.collection()));
    }

    @ParameterizedTest
    @EnumSource(Cloud.class)
    void sketchesLeadToTheTrueNeighbours(Cloud cloud) {
        Supplier<float[]> source = cloud.source(DIMENSIONS, 2);
        List<float[]> vectors = take(source, 1000);
        List<Long> tasks = notes.add(space, vectors);

        assertThat(recall(tasks, vectors, source)).isGreaterThan(0.95);
        assertThat(cells.bytes()).isPositive();
    }

    @Test
    void ranksMoreNearCopiesThanASearchMayRead() {
        var knots = Cloud.NEAR_COPIES.source(DIMENSIONS, 3);
        float[] first = knots.get();
        Supplier<float[]> oneKnot = () -> Stream.generate(knots)
                .filter(vector -> Vectors.dot(vector, first) > 0.9)
                .findFirst()
                .orElseThrow();
        notes.add(space, take(random, 300));
        List<float[]> copies = take(oneKnot, 4000);
        List<Long> tasks = notes.add(space, copies);

        assertThat(recall(tasks, copies, oneKnot)).isGreaterThan(0.95);
    }

    @Test
    void filesNotesAfterASearchIntoCellsThatOutliveTheProcess() {
        notes.add(space, take(random, 1200));
        List<Long> exact = search();

        assertThat(tasksIn(CellTable.LOOSE)).isEmpty();
        assertThat(cellIds()).allSatisfy(cell -> assertThat(tasksIn(cell)).hasSizeBetween(32, Filer.CELL_NOTES));
        var restarted = new NoteIndex(notes.store, notes.loop, notes.memory);
        assertThat(tasksOf(restarted.nearest(space, query, 0, Truth.WANTED))).startsWith(exact.get(0), exact.get(1));
    }

    @Test
    void erasingAFounderErasesTheCentreAndEverySketchMadeWithIt() {
        List<Long> tasks = notes.add(space, take(random, Filer.PAGE));
        notes.file(space);
        List<Long> cell = cellIds();

        notes.erase(tasks.subList(0, 1));
        assertThat(cellIds()).hasSize(1).isEqualTo(cell);
        assertThat(tasksIn(cell.get(0))).hasSize(Filer.PAGE - 1);

        notes.erase(tasks.subList(Filer.PAGE - 1, Filer.PAGE));
        assertThat(cellIds()).isEmpty();
        assertThat(tasksIn(CellTable.LOOSE)).hasSize(Filer.PAGE - 2);
        assertThat(count("cell_members WHERE sketch IS NOT NULL AND")).isZero();
        assertThat(search()).hasSize(Truth.WANTED);

        notes.erase(tasks);
        assertThat(count("cell_members WHERE")).isZero();
    }

    @Test
    void filingThatAnErasureOvertookWritesNothing() {
        List<Long> tasks = notes.add(space, take(random, 2));
        long cell = 7;
        List<Member> members = tasks.stream()
                .map(task -> new Member(task, cell, true, new byte[1]))
                .toList();
        List<Centre> centres = List.of(new Centre(cell, query));
        notes.erase(tasks.subList(0, 1));

        notes.write(tx -> CellTable.regroup(tx.sql(), space, CellTable.LOOSE, centres, members));
        notes.write(tx -> CellTable.join(tx.sql(), members.subList(1, 2)));

        assertThat(cellIds()).isEmpty();
        assertThat(tasksIn(CellTable.LOOSE)).containsExactly(tasks.get(1));
    }

    @Test
    void aCollectionThatNobodySearchesLeavesMemory() {
        notes.add(space, take(random, 300));
        notes.file(space);
        search();
        cells.sweep();
        assertThat(cells.bytes()).isPositive();

        notes.skip(CellCache.KEPT);
        cells.sweep();

        assertThat(cells.bytes()).isZero();
    }

    @Test
    void looksOnlyAtOtherNotesOfTheSameCollectionModelAndSize() {
        List<Long> tasks = notes.add(space, List.of(query, random.get()));
        notes.add(newSpace(), List.of(query));
        notes.add(new Space(space.collection(), "other", DIMENSIONS), List.of(query));
        notes.add(new Space(space.collection(), space.model(), 2), List.of(new float[] {1, 0}));

        assertThat(tasksOf(index.nearest(space, query, tasks.get(0), Truth.WANTED)))
                .containsExactly(tasks.get(1));
        assertThat(cells.bytes()).isZero();
    }

    @Test
    void givesExactCosinesNearestFirst() {
        List<float[]> vectors = take(random, 600);
        List<Long> tasks = notes.add(space, vectors);
        notes.file(space);

        assertThat(index.nearest(space, query, 0, 50))
                .hasSize(50)
                .isSortedAccordingTo(Collections.reverseOrder())
                .allSatisfy(match -> assertThat(match.score())
                        .isEqualTo(Vectors.dot(query, vectors.get(tasks.indexOf(match.task())))));
    }

    @Test
    void catchesUpWithNotesThatOthersWrote() {
        notes.add(space, take(random, 300));
        search();

        long twin = notes.add(space, List.of(query)).get(0);

        assertThat(search()).startsWith(twin);
        assertThat(search()).startsWith(twin).doesNotHaveDuplicates();
    }

    @Test
    void anErasedNoteIsNeverFoundAndLeavesMemory() {
        List<Long> twins = notes.add(space, Collections.nCopies(300, query));
        List<float[]> others = take(random, 300);
        var truth = new Truth(query);
        truth.compare(notes.add(space, others), others);
        notes.file(space);
        search();
        long before = cells.bytes();

        notes.erase(twins);

        cells.sweep();
        assertThat(cells.bytes()).isLessThan(before);
        assertThat(search()).hasSize(Truth.WANTED).doesNotContainAnyElementsOf(twins);
        assertThat(index.gists(twins)).isEmpty();
        assertThat(truth.recallOf(search())).isGreaterThanOrEqualTo(0.9);
    }

    @Test
    void cancelledNotesCrowdNobodyOutAndReturnWithARetry() {
        List<Long> twins = notes.add(space, Collections.nCopies(2200, query));
        List<Long> others = notes.add(space, take(random, 5));
        search();

        notes.change(twins, task -> task.cancelled(1));
        assertThat(search()).containsExactlyInAnyOrderElementsOf(others);

        notes.change(twins.subList(0, 1), task -> task.revived(1));
        assertThat(search()).hasSize(6).startsWith(twins.get(0));
    }

    @Test
    void staysWithinItsMemoryAndStillFindsEverything() {
        long budget = 40_000;
        cells = new CellCache(notes.store, notes.loop, notes.memory, budget);
        index = new NoteIndex(notes.store, cells, Runnable::run);
        Space other = newSpace();
        notes.add(other, take(random, 400));
        notes.add(space, take(random, 900));
        long twin = notes.add(space, List.of(query)).get(0);

        notes.file(other);
        notes.file(space);

        for (int i = 0; i < 2; i++) {
            assertThat(tasksOf(index.nearest(other, query, 0, Truth.WANTED))).hasSize(Truth.WANTED);
            assertThat(search()).startsWith(twin);
            assertThat(search()).startsWith(twin);
            assertThat(cells.bytes()).isBetween(1L, budget);
        }
    }

    @Test
    void addsNoNoteTwiceNorForAnErasedTask() {
        List<Long> tasks = notes.add(space, List.of(query, query));
        notes.erase(tasks.subList(1, 2));

        tasks.forEach(task -> index.add(task, space, "again", query).await().indefinitely());

        assertThat(search()).containsExactly(tasks.get(0));
        assertThat(index.gists(tasks)).map(Gist::text).singleElement().isNotEqualTo("again");
    }
}
