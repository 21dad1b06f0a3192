package dev.sluice.support;

import org.jspecify.annotations.Nullable;

/** Ends a process that cannot go on, so that its supervisor starts another. The store survives that as any crash. */
public final class Fatal {
    /** The status of {@code -XX:+ExitOnOutOfMemoryError}, which the native binary is built with. */
    public static final int EXIT_STATUS = 3;

    private static final int MOST_CAUSES = 8;

    private Fatal() {}

    /** Writes past the log and runs no shutdown hook, since both need memory, and the hooks need the event loop. */
    public static void exit(String line) {
        try {
            System.err.println(line);
        } finally {
            Runtime.getRuntime().halt(EXIT_STATUS);
        }
    }

    /** A full heap strikes at any allocation, so no state can be trusted after it. */
    public static void exitIfOutOfMemory(@Nullable Throwable fault) {
        for (int depth = 0; fault != null && depth < MOST_CAUSES; depth++, fault = fault.getCause()) {
            if (fault instanceof OutOfMemoryError) {
                exit("Sluice exits after an OutOfMemoryError. Give it a larger heap with -Xmx.");
            }
        }
    }
}
