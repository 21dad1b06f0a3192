package dev.sluice.support;

import java.util.LinkedHashMap;
import java.util.Map;

public final class Caches {
    private Caches() {}

    /** A map of at most so many entries, which drops the one that was used longest ago. It is not thread-safe. */
    public static <K, V> Map<K, V> leastRecentlyUsed(int most) {
        return new LinkedHashMap<>(16, 0.75f, true) {
            private static final long serialVersionUID = 1L;

            @Override
            protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
                return size() > most;
            }
        };
    }
}
