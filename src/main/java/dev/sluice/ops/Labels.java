package dev.sluice.ops;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Bounds the values of a label that callers choose: the first keep their names, and the rest share one. */
final class Labels {
    static final int MOST = 200;
    static final String OTHER = "(other)";

    private final Set<String> known = ConcurrentHashMap.newKeySet();

    String of(String name) {
        return known.contains(name) || admit(name) ? name : OTHER;
    }

    private synchronized boolean admit(String name) {
        if (known.size() < MOST) {
            known.add(name);
        }
        return known.contains(name);
    }
}
