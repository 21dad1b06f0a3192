package dev.sluice.support;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Lets a few log lines of each kind through in a minute, and counts the rest. Lives on the event loop. */
public final class LogThrottle {
    public static final int LINES = 20;
    private static final long WINDOW_MS = 60_000;

    private final Scheduler loop;
    private final Consumer<String> summary;
    private final Map<String, Long> seen = new TreeMap<>();

    /** At the end of a minute, {@code summary} gets what was left out, as {@code kind=count} for each kind. */
    public LogThrottle(Scheduler loop, Consumer<String> summary) {
        this.loop = loop;
        this.summary = summary;
    }

    /** Each kind has its own allowance, so that a flood of one does not hide another. */
    public boolean admits(String kind) {
        if (seen.isEmpty()) {
            loop.at(loop.now() + WINDOW_MS, this::flush);
        }
        return seen.merge(kind, 1L, Long::sum) <= LINES;
    }

    private void flush() {
        String leftOut = seen.entrySet().stream()
                .filter(kind -> kind.getValue() > LINES)
                .map(kind -> kind.getKey() + "=" + (kind.getValue() - LINES))
                .collect(Collectors.joining(" "));
        seen.clear();
        if (!leftOut.isEmpty()) {
            summary.accept(leftOut);
        }
    }
}
