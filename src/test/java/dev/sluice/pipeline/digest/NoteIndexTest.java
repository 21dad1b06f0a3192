package dev.sluice.pipeline.digest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.store.NoteTable.Gist;
import dev.sluice.store.NoteTable.Space;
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
    private NoteIndex index = new NoteIndex(notes.store);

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

    private List<Long> search() {
        return index.nearest(space, query, 0, Truth.WANTED);
    }

    @ParameterizedTest
    @EnumSource(Cloud.class)
    void sketchesLeadToTheTrueNeighbours(Cloud cloud) {
        Supplier<float[]> source = cloud.source(DIMENSIONS, 2);
        List<float[]> vectors = take(source, 1000);
        List<Long> tasks = notes.add(space, vectors);
        search();

        double recall = 0;
        for (float[] probe : take(source, 20)) {
            var truth = new Truth(probe);
            truth.compare(tasks, vectors);
            recall += truth.recallOf(index.nearest(space, probe, 0, Truth.WANTED)) / 20;
        }

        assertThat(index.bytes()).isPositive();
        assertThat(recall).isGreaterThan(0.95);
    }

    @Test
    void looksOnlyAtOtherNotesOfTheSameCollectionModelAndSize() {
        List<Long> tasks = notes.add(space, List.of(query, random.get()));
        notes.add(newSpace(), List.of(query));
        notes.add(new Space(space.collection(), "other", DIMENSIONS), List.of(query));
        notes.add(new Space(space.collection(), space.model(), 2), List.of(new float[] {1, 0}));

        assertThat(index.nearest(space, query, tasks.get(0), Truth.WANTED)).containsExactly(tasks.get(1));
        assertThat(index.bytes()).isZero();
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
        search();
        long before = index.bytes();

        notes.erase(twins);

        assertThat(search()).hasSize(Truth.WANTED).doesNotContainAnyElementsOf(twins);
        assertThat(index.gists(twins)).isEmpty();
        index.sweep();
        assertThat(index.bytes()).isPositive().isLessThan(before);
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
        long budget = Sketches.bytesFor(600, DIMENSIONS);
        index = new NoteIndex(notes.store, budget);
        Space other = newSpace();
        notes.add(other, take(random, 400));
        notes.add(space, take(random, 900));
        long twin = notes.add(space, List.of(query)).get(0);

        for (int i = 0; i < 2; i++) {
            assertThat(index.nearest(other, query, 0, Truth.WANTED)).hasSize(Truth.WANTED);
            assertThat(search()).startsWith(twin);
            assertThat(search()).startsWith(twin);
            assertThat(index.bytes()).isBetween(1L, budget);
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
