package dev.sluice.support;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;

/** Keeps users' text from shaping the log, and their prompts out of it. */
public final class Logs {
    /** What JSON leaves as it is, though a terminal or a log reader acts on it. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202a-\\u202e\\u2066-\\u2069]");

    private static final long QUIET_NANOS = Duration.ofSeconds(10).toNanos();
    private static final int MOST_CAUSES = 8;
    private static final int FRAMES_OF_A_PLACE = 5;

    /** When a fault from each place in the code was last logged. */
    private static final Map<List<StackTraceElement>, Long> LOGGED = new ConcurrentHashMap<>();

    private Logs() {}

    /** The text as a JSON string, which is one field on one line whatever it holds. */
    public static String quote(String text) {
        String escaped = new String(JsonStringEncoder.getInstance().quoteAsString(text));
        return '"'
                + UNPRINTABLE
                        .matcher(escaped)
                        .replaceAll(
                                odd -> "\\\\u%04X".formatted((int) odd.group().charAt(0)))
                + '"';
    }

    /**
     * Logs a bug with its types and stacks but without its messages, in which parsers and databases quote their input.
     * A bug that meets every task of a backlog is logged only now and then.
     */
    public static void fault(Logger log, String line, Throwable fault) {
        Fatal.exitIfOutOfMemory(fault);
        List<StackTraceElement> place =
                Arrays.stream(fault.getStackTrace()).limit(FRAMES_OF_A_PLACE).toList();
        long now = System.nanoTime();
        Long last = LOGGED.get(place);
        if (last == null || now - last >= QUIET_NANOS) {
            LOGGED.put(place, now);
            log.error(line, withoutMessages(fault, MOST_CAUSES));
        }
    }

    private static Throwable withoutMessages(Throwable fault, int causes) {
        Throwable cause = fault.getCause();
        var bare = new Throwable(
                fault.getClass().getName()
                        + (fault instanceof SQLException sql
                                ? ", state " + sql.getSQLState() + ", code " + sql.getErrorCode()
                                : ""),
                cause == null || causes == 0 ? null : withoutMessages(cause, causes - 1));
        bare.setStackTrace(fault.getStackTrace());
        return bare;
    }
}
