package dev.sluice.store.tasks;

import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.function.ToLongFunction;

/** Keeps a read or a write short when its rows differ in size. */
public final class Chunks {
    private Chunks() {}

    /** The first rows, up to and including the one that fills {@code bytes}. */
    public static <T> List<T> within(long bytes, List<T> rows, ToLongFunction<T> size) {
        int taken = 0;
        for (long sum = 0; taken < rows.size() && sum < bytes; taken++) {
            sum += size.applyAsLong(rows.get(taken));
        }
        return rows.subList(0, taken);
    }

    /** Subscribes to {@code chunk} again for as long as it says that more is left. */
    public static Uni<Void> untilDone(Uni<Boolean> chunk) {
        return chunk.repeat().whilst(more -> more).onItem().ignoreAsUni();
    }
}
