package dev.sluice.provider.transport;

import com.sun.management.UnixOperatingSystemMXBean;
import io.vertx.core.http.HttpConnection;
import java.lang.management.ManagementFactory;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The connections to all providers, against the process's limit on open files. Those that are kept for reuse make way
 * for new ones. Lives on the event loop.
 */
final class Sockets {
    /** Linux has about so many ports from which to connect to one address. */
    private static final int MOST = 28_000;

    private static final int LEAST_LEFT = 256;

    /** How many the providers may have. */
    final int most;

    private final Set<HttpConnection> open = new HashSet<>();
    private final Set<HttpConnection> longestIdleFirst = new LinkedHashSet<>();
    private int connecting;

    /** A sixth of the files is left to callers, callbacks and the store. */
    Sockets(long openFileLimit) {
        long left = Math.max(openFileLimit / 6, Math.min(LEAST_LEFT, openFileLimit / 2));
        this.most = (int) Math.min(MOST, openFileLimit - left);
    }

    static long openFileLimit() {
        long limit = ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : 0;
        return limit > 0 ? limit : Long.MAX_VALUE;
    }

    /** A request is about to ask for a connection, which may be a new one. */
    void asking() {
        connecting++;
        while (open.size() + connecting > most && !longestIdleFirst.isEmpty()) {
            HttpConnection spare = longestIdleFirst.iterator().next();
            closed(spare);
            if (SharedConnection.speaksHttp2(spare)) {
                // Unlike a close, this takes it out of its pool at once.
                spare.goAway(0);
            } else {
                spare.close().onFailure(ignored -> {});
            }
        }
    }

    void answered() {
        connecting--;
    }

    void opened(HttpConnection connection) {
        open.add(connection);
    }

    void inUse(HttpConnection connection) {
        longestIdleFirst.remove(connection);
    }

    void idle(HttpConnection connection) {
        if (open.contains(connection)) {
            longestIdleFirst.add(connection);
        }
    }

    void closed(HttpConnection connection) {
        open.remove(connection);
        longestIdleFirst.remove(connection);
    }
}
