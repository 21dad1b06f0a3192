package dev.sluice.intake;

import dev.sluice.model.Submission;
import dev.sluice.model.Task;
import dev.sluice.store.StoreReader;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.support.json.JsonFingerprint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Whether tasks have the same input as those that already have their ids. Comparing is too slow for the writer, so a
 * write that meets a known id only names what it needs compared. The caller compares, and writes again. An input never
 * changes, so a finding holds for as long as the id belongs to the same task.
 */
public final class Comparisons {
    public static final Comparisons NONE = new Comparisons(Map.of());

    private static final long READ_BYTES = 1 << 20;

    /** A task, and the one that has its id. */
    public sealed interface Pair {
        Submission task();
    }

    /** The other is in the store, or staged. */
    record WithStored(Submission task, long seq, int inputBytes) implements Pair {
        WithStored(Submission task, Task other) {
            this(task, other.seq(), other.spec().inputBytes());
        }
    }

    /** The other is not stored yet. */
    record WithSubmitted(Submission task, Submission other) implements Pair {}

    private final Map<Pair, Boolean> findings;

    private Comparisons(Map<Pair, Boolean> findings) {
        this.findings = findings;
    }

    /** Null if they have not been compared. */
    @Nullable
    Boolean same(Pair pair) {
        return findings.get(pair);
    }

    /** Compares the pairs and adds the findings to these. It skips a task that was erased meanwhile, and it blocks. */
    Comparisons and(List<Pair> pairs, StoreReader store) {
        Map<Pair, Boolean> more = new HashMap<>(findings);
        List<WithStored> unread = new ArrayList<>();
        for (Pair pair : pairs) {
            if (pair instanceof WithSubmitted both) {
                more.put(
                        pair,
                        JsonFingerprint.same(both.task().input(), both.other().input()));
            } else {
                unread.add((WithStored) pair);
            }
        }
        for (int done = 0; done < unread.size(); ) {
            List<WithStored> chunk =
                    Chunks.within(READ_BYTES, unread.subList(done, unread.size()), WithStored::inputBytes);
            List<Long> seqs = chunk.stream().map(WithStored::seq).distinct().toList();
            Map<Long, byte[]> inputs = store.read(sql -> Bodies.inputs(sql, seqs));
            for (WithStored pair : chunk) {
                byte[] stored = inputs.get(pair.seq());
                if (stored != null) {
                    more.put(pair, JsonFingerprint.same(pair.task().input(), stored));
                }
            }
            done += chunk.size();
        }
        return new Comparisons(more);
    }
}
