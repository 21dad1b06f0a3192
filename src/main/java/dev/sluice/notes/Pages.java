package dev.sluice.notes;

import java.util.List;
import java.util.stream.IntStream;

/** Cuts a list into pages, so that only so many vectors are in memory at once. */
final class Pages {
    private Pages() {}

    static <T> List<List<T>> of(List<T> items, int size) {
        return IntStream.iterate(0, from -> from < items.size(), from -> from + size)
                .mapToObj(from -> items.subList(from, Math.min(items.size(), from + size)))
                .toList();
    }
}
