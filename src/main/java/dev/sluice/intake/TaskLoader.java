package dev.sluice.intake;

import dev.sluice.intake.KnownIds.Decision;
import dev.sluice.intake.KnownIds.Rule;
import dev.sluice.model.Submission;
import dev.sluice.model.Task;
import dev.sluice.store.Store;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.support.ApiError;
import io.smallrye.mutiny.Uni;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes in a file of tasks, all or nothing, holding two chunks of it at most. It blocks. */
public final class TaskLoader {
    public static final long MAX_BYTES = 1L << 30;
    public static final int MAX_TASKS = 1_000_000;

    /** A file of up to two chunks is one commit. */
    private static final int CHUNK_TASKS = 1000;

    private static final long CHUNK_BYTES = 1 << 20;

    /** Makes a task of a record, or throws the {@link ApiError} of its line. */
    @FunctionalInterface
    public interface Parser {
        Submission parse(RecordReader.Slice record);
    }

    public record Loaded(int accepted, int duplicates) {}

    /** A write of a chunk that has begun, and how to do it again with more comparisons. */
    private record InFlight(Uni<Decision> decision, Function<Comparisons, Uni<Decision>> again) {}

    private final Store store;
    private final Staging staging;
    private final Rule rule;
    private final InputErrors faults = new InputErrors();
    private final SeqSet repeated = new SeqSet();
    private List<Submission> chunk = new ArrayList<>();
    private long chunkBytes;
    private long firstLine;
    private @Nullable InFlight inFlight;
    private int accepted;
    private int duplicates;

    private TaskLoader(Store store, Staging staging, Rule rule) {
        this.store = store;
        this.staging = staging;
        this.rule = rule;
    }

    /** Returns when every task can be seen, or throws a {@link ApiError} that lists the lines at fault. */
    public static Loaded submit(Store store, InputStream file, Parser parser, boolean replace) throws IOException {
        try (var staging = new Staging(store)) {
            var loader = new TaskLoader(store, staging, replace ? Rule.REPLACE : Rule.ORDINARY);
            loader.read(file, parser, loader::stageChunk);
            if (staging.isOpened()) {
                Loaded loaded = loader.stageRest();
                staging.publish(tx -> {});
                return loaded;
            }
            if (loader.faults.refusal() != null) {
                // Only checked, so that the answer lists its conflicts too.
                loader.begin(comparisons -> store.write(
                        tx -> new KnownIds(tx, loader.chunk).decide(loader.chunk, loader.rule, comparisons)));
                return loader.conclude();
            }
            return loader.storeInOneCommit();
        }
    }

    /** Stages a file in which no id may come twice, for the caller to publish. Returns the number of tasks. */
    public static int stageUnique(Store store, Staging staging, InputStream file, Parser parser) throws IOException {
        var loader = new TaskLoader(store, staging, Rule.UNIQUE);
        loader.read(file, parser, loader::stageChunk);
        return loader.stageRest().accepted();
    }

    /**
     * Does all that {@link #submit} does but store. For each chunk, {@code wouldRun} is given the new tasks and the stored
     * ones that the rest repeat.
     */
    public static Loaded rehearse(
            Store store,
            InputStream file,
            Parser parser,
            boolean replace,
            BiConsumer<List<Submission>, List<Task>> wouldRun)
            throws IOException {
        var loader = new TaskLoader(store, new Staging(store), replace ? Rule.REPLACE : Rule.ORDINARY);
        var seen = new SeenIds();
        loader.read(file, parser, () -> loader.rehearseChunk(seen, wouldRun));
        loader.rehearseChunk(seen, wouldRun);
        return loader.conclude();
    }

    private void rehearseChunk(SeenIds seen, BiConsumer<List<Submission>, List<Task>> wouldRun) {
        List<Submission> tasks = takeChunk();
        Function<Comparisons, Uni<Decision>> decide = comparisons -> Uni.createFrom()
                .item(() -> store.read(sql -> new KnownIds(sql, store.controls(), tasks, repeated::contains)
                        .decide(tasks, rule, comparisons)));
        Decision decision = untilCompared(decide.apply(Comparisons.NONE), decide, Decision::uncompared);
        count(decision);
        List<Submission> fresh = new ArrayList<>();
        for (Submission task : decision.fresh()) {
            try {
                if (seen.add(task)) {
                    fresh.add(task);
                }
            } catch (ApiError conflict) {
                faults.add(conflict.status(), List.of(conflict.atLine(task.line())));
            }
        }
        accepted -= decision.fresh().size() - fresh.size();
        duplicates += decision.fresh().size() - fresh.size();
        wouldRun.accept(fresh, store.read(sql -> TaskTable.bySeqs(sql, decision.repeated())));
    }

    private Loaded storeInOneCommit() {
        Intake.Receipt receipt = untilCompared(offer(Comparisons.NONE), this::offer, Intake.Receipt::uncompared);
        if (receipt.refusal() != null) {
            throw receipt.refusal();
        }
        return new Loaded(receipt.accepted(), receipt.duplicates());
    }

    private Uni<Intake.Receipt> offer(Comparisons comparisons) {
        return Intake.offer(store, new Intake.Offer(chunk, rule == Rule.REPLACE, comparisons));
    }

    /** Awaits a write, and does it again for as long as it asks for comparisons. */
    private <T> T untilCompared(
            Uni<T> write, Function<Comparisons, Uni<T>> again, Function<T, List<Comparisons.Pair>> uncompared) {
        Comparisons comparisons = Comparisons.NONE;
        T answer = write.await().indefinitely();
        while (!uncompared.apply(answer).isEmpty()) {
            comparisons = comparisons.and(uncompared.apply(answer), store);
            answer = again.apply(comparisons).await().indefinitely();
        }
        return answer;
    }

    private static InputStream unlessOtherFile(InputStream file) throws IOException {
        var buffered = new BufferedInputStream(file);
        buffered.mark(OtherFile.HEAD_BYTES);
        OtherFile other = OtherFile.startingWith(buffered.readNBytes(OtherFile.HEAD_BYTES));
        if (other != null) {
            throw other.refusal();
        }
        buffered.reset();
        return buffered;
    }

    private void read(InputStream file, Parser parser, Runnable onFullChunk) throws IOException {
        var reader = new RecordReader(unlessOtherFile(file), TaskParser.MAX_BYTES, "A task");
        int count = 0;
        for (var record = next(reader); record != null && !faults.full(); record = next(reader)) {
            if (++count > MAX_TASKS) {
                var violation = new ApiError.Violation(
                        record.line(), null, "A file may have at most 1,000,000 tasks.", "too_many_tasks");
                throw ApiError.of(413, List.of(violation));
            }
            firstLine = count == 1 ? record.line() : firstLine;
            take(record, parser);
            int chunks = staging.isOpened() ? 1 : 2;
            if (chunk.size() > chunks * CHUNK_TASKS || chunkBytes > (long) chunks * CHUNK_BYTES) {
                onFullChunk.run();
            }
        }
    }

    private RecordReader.@Nullable Slice next(RecordReader reader) throws IOException {
        try {
            return reader.next();
        } catch (ApiError unreadable) {
            if (unreadable.violations().isEmpty()) {
                throw unreadable;
            }
            faults.add(unreadable.status(), unreadable.violations());
            return null;
        }
    }

    private void take(RecordReader.Slice record, Parser parser) {
        try {
            chunk.add(parser.parse(record));
            chunkBytes += record.length();
        } catch (ApiError refusal) {
            ApiError.Violation violation = refusal.atLine(record.line());
            if (record.line() == firstLine && OtherFile.CODE.equals(violation.code())) {
                // Every further line would only say the same.
                throw refusal;
            }
            String item = record.item() == 0 ? "" : " (item " + record.item() + " of the array)";
            faults.add(
                    refusal.status(),
                    List.of(new ApiError.Violation(
                            violation.line(), violation.field(), violation.message() + item, violation.code())));
        }
    }

    private List<Submission> takeChunk() {
        List<Submission> tasks = chunk;
        chunk = new ArrayList<>();
        chunkBytes = 0;
        return tasks;
    }

    private void stageChunk() {
        List<Submission> tasks = takeChunk();
        awaitDecision();
        long upload = staging.id();
        begin(comparisons -> staging.start(tx -> Intake.stage(tx, upload, tasks, rule, repeated, comparisons)));
    }

    private void begin(Function<Comparisons, Uni<Decision>> write) {
        inFlight = new InFlight(write.apply(Comparisons.NONE), write);
    }

    private void awaitDecision() {
        if (inFlight != null) {
            Decision decision = untilCompared(inFlight.decision(), inFlight.again(), Decision::uncompared);
            inFlight = null;
            count(decision);
        }
    }

    private void count(Decision decision) {
        accepted += decision.fresh().size();
        duplicates += decision.duplicates();
        decision.repeated().forEach(repeated::add);
        if (decision.refusal() != null) {
            faults.add(decision.refusal().status(), decision.refusal().violations());
        }
    }

    private Loaded stageRest() {
        if (!chunk.isEmpty()) {
            stageChunk();
        }
        return conclude();
    }

    private Loaded conclude() {
        awaitDecision();
        ApiError refusal = faults.refusal();
        if (refusal != null) {
            throw refusal;
        }
        return new Loaded(accepted, duplicates);
    }
}
