package dev.sluice.pipeline.digest;

import dev.sluice.store.NoteTable.Space;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Times the search for candidates and measures its recall. Arguments: SQLITE or POSTGRES, notes, then any clouds. */
public final class NoteIndexBenchmark {
    private static final int DIMENSIONS = 1536;
    private static final int QUERIES = 100;
    private static final int BATCH = 500;
    private static final Space SPACE = new Space("benchmark", "model", DIMENSIONS);

    private NoteIndexBenchmark() {}

    public static void main(String[] arguments) throws IOException {
        List<Cloud> named = Stream.of(arguments).skip(2).map(Cloud::valueOf).toList();
        System.out.println("| Vectors | Recall | Median | 95th percentile | First search | Memory |");
        for (Cloud cloud : named.isEmpty() ? List.of(Cloud.values()) : named) {
            Path folder = Files.createTempDirectory("sluice-notes");
            try (var notes = new StoredNotes(StoreKind.valueOf(arguments[0]), folder)) {
                measure(notes, cloud, Integer.parseInt(arguments[1]));
            }
            try (Stream<Path> files = Files.list(folder)) {
                for (Path file : files.toList()) {
                    Files.delete(file);
                }
            }
            Files.delete(folder);
        }
        // The embedded PostgreSQL stops when the JVM exits.
        System.exit(0);
    }

    private static void measure(StoredNotes notes, Cloud cloud, int count) {
        Supplier<float[]> source = cloud.source(DIMENSIONS, 1);
        List<Truth> truths =
                Stream.generate(source).limit(QUERIES).map(Truth::new).toList();
        fill(notes, source, count, truths);

        var cells = new CellCache(notes.store);
        var background = new ForkJoinPool(1);
        var index = new NoteIndex(notes.store, cells, background);
        long start = System.nanoTime();
        index.nearest(SPACE, source.get(), 0, Truth.WANTED);
        double firstSeconds = (System.nanoTime() - start) / 1e9;

        double[] millis = new double[QUERIES];
        double recall = 0;
        for (int i = 0; i < QUERIES; i++) {
            // As in a digest, the note goes in first, and is filed while the next search runs.
            List<float[]> query = List.of(truths.get(i).query);
            List<Long> own = notes.add(SPACE, query);
            start = System.nanoTime();
            List<Long> found = index.nearest(SPACE, query.get(0), own.get(0), Truth.WANTED);
            index.gists(found);
            millis[i] = (System.nanoTime() - start) / 1e6;
            recall += truths.get(i).recallOf(found) / QUERIES;
            truths.forEach(truth -> truth.compare(own, query));
        }
        background.awaitQuiescence(1, TimeUnit.MINUTES);
        Arrays.sort(millis);
        System.out.printf(
                "| %s | %.1f%% | %.0f ms | %.0f ms | %.1f s | %.0f MB |%n",
                cloud,
                100 * recall,
                millis[QUERIES / 2],
                millis[QUERIES * 95 / 100],
                firstSeconds,
                cells.bytes() / 1e6);
    }

    /** Each batch is filed while the next is made. */
    private static void fill(StoredNotes notes, Supplier<float[]> source, int count, List<Truth> truths) {
        CompletableFuture<?> filing = CompletableFuture.completedFuture(null);
        for (int added = 0; added < count; added += BATCH) {
            List<float[]> vectors = Stream.generate(source)
                    .limit(Math.min(BATCH, count - added))
                    .toList();
            List<Long> tasks = notes.add(SPACE, vectors);
            truths.forEach(truth -> truth.compare(tasks, vectors));
            filing.join();
            filing = CompletableFuture.runAsync(() -> notes.file(SPACE));
        }
        filing.join();
    }
}
