package dev.sluice.store.tasks;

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
}
