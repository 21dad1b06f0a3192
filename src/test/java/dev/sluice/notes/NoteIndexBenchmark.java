package dev.sluice.notes;

import dev.sluice.store.notes.NoteTable.Space;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/**
 * Times the search for candidates and measures its recall, beside that of {@link FlatCodes}. Arguments: SQLITE or
 * POSTGRES, the number of notes, then any clouds, or files that bench/EmbedLines.java wrote.
 */
public final class NoteIndexBenchmark {
    private static final int CLOUD_DIMENSIONS = 1536;
    private static final int MINILM_DIMENSIONS = 384;
    private static final int QUERIES = 100;
    private static final int BATCH = 500;

    private final StoredNotes notes;
    private final String name;
    private final Supplier<float[]> source;
    private final List<Truth> truths;
    private final Space space;
    private final CellCache cells;
    private final ForkJoinPool background = new ForkJoinPool(1);
    private final NoteIndex index;

    private NoteIndexBenchmark(StoredNotes notes, String name) throws IOException {
        this.notes = notes;
        this.name = name;
        source = name.endsWith(".f32") ? embeddings(name) : Cloud.valueOf(name).source(CLOUD_DIMENSIONS, 1);
        truths = Stream.generate(source).limit(QUERIES).map(Truth::new).toList();
        space = new Space("benchmark", "model", truths.get(0).query.length);
        cells = new CellCache(notes.store, notes.loop, notes.memory);
        index = new NoteIndex(notes.store, cells, background);
    }

    public static void main(String[] arguments) throws IOException {
        List<String> named = List.of(arguments).subList(2, arguments.length);
        System.out.println("| Vectors | Search | Recall | Median | 95th percentile | Memory |");
        for (String name :
                named.isEmpty() ? Stream.of(Cloud.values()).map(Cloud::name).toList() : named) {
            Path folder = Files.createTempDirectory("sluice-notes");
            try (var notes = new StoredNotes(StoreKind.valueOf(arguments[0]), folder)) {
                new NoteIndexBenchmark(notes, name).measure(Integer.parseInt(arguments[1]));
            }
            PathUtils.deleteDirectory(folder);
        }
        // The embedded PostgreSQL stops when the JVM exits.
        System.exit(0);
    }

    private static Supplier<float[]> embeddings(String file) throws IOException {
        try (var channel = FileChannel.open(Path.of(file))) {
            FloatBuffer floats = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size())
                    .asFloatBuffer();
            return () -> {
                float[] vector = new float[MINILM_DIMENSIONS];
                floats.get(vector);
                return Vectors.unit(vector);
            };
        }
    }

    private void measure(int count) {
        List<float[]> first = take(Math.min(BATCH, count));
        var plain = new FlatCodes(new float[space.dimensions()]);
        var centred = new FlatCodes(Vectors.mean(first));
        fill(first, count, List.of(plain, centred));

        long start = System.nanoTime();
        index.nearest(space, truths.get(0).query, 0, Truth.WANTED);
        System.out.printf("The index's first search took %.1f s.%n", (System.nanoTime() - start) / 1e9);

        report("flat", plain, count);
        report("flat with a centre", centred, count);
        report("index", cells.bytes(), query -> {
            // As in a digest, the note goes in first, and is filed while the next search runs.
            List<Long> own = notes.add(space, List.of(query));
            truths.stream().filter(truth -> truth.query != query).forEach(truth -> truth.compare(own, List.of(query)));
            return () -> index.nearest(space, query, own.get(0), Truth.WANTED).stream()
                    .map(Match::task)
                    .toList();
        });
        background.awaitQuiescence(1, TimeUnit.MINUTES);
    }

    private void report(String design, FlatCodes flat, int count) {
        long bytes = flat.seal();
        for (int mostRead : new int[] {NoteIndex.LEADS, count}) {
            report(
                    design + ", reading up to " + mostRead,
                    bytes,
                    query -> () -> notes.store.read(sql -> flat.nearest(sql, query, mostRead)));
        }
    }

    /** Only the search that {@code prepare} returns is timed, with the reading of its notes' text. */
    private void report(String design, long bytes, Function<float[], Supplier<List<Long>>> prepare) {
        double[] millis = new double[QUERIES];
        double recall = 0;
        for (int i = 0; i < QUERIES; i++) {
            Supplier<List<Long>> search = prepare.apply(truths.get(i).query);
            long start = System.nanoTime();
            List<Long> found = search.get();
            index.gists(found);
            millis[i] = (System.nanoTime() - start) / 1e6;
            recall += truths.get(i).recallOf(found) / QUERIES;
        }
        Arrays.sort(millis);
        System.out.printf(
                "| %s | %s | %.1f%% | %.0f ms | %.0f ms | %.0f MB |%n",
                name, design, 100 * recall, millis[QUERIES / 2], millis[QUERIES * 95 / 100], bytes / 1e6);
    }

    private List<float[]> take(int count) {
        return Stream.generate(source).limit(count).toList();
    }

    /** Each batch is filed while the next is made. */
    private void fill(List<float[]> first, int count, List<FlatCodes> rivals) {
        CompletableFuture<?> filing = CompletableFuture.completedFuture(null);
        for (int added = 0; added < count; added += BATCH) {
            List<float[]> vectors = added == 0 ? first : take(Math.min(BATCH, count - added));
            List<Long> tasks = notes.add(space, vectors);
            truths.forEach(truth -> truth.compare(tasks, vectors));
            rivals.forEach(flat -> flat.add(tasks, vectors));
            filing.join();
            filing = CompletableFuture.runAsync(() -> notes.file(space));
        }
        filing.join();
    }
}
