package dev.sluice.web.http;

import dev.sluice.model.Tenant;
import dev.sluice.support.Threads;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/**
 * The few threads that read bodies as streams. A free one goes to the tenant that has the fewest, and no tenant gets
 * the last, since an upload may hold its thread for hours. Any thread may call.
 */
final class FileReaders {
    private static final class Bodies {
        final Deque<Runnable> waiting = new ArrayDeque<>();
        int reading;
    }

    private final int count;
    private final Executor threads;
    private final BooleanSupplier shared;
    private final Map<Tenant, Bodies> byTenant = new LinkedHashMap<>();
    private int reading;

    /** {@code shared} tells whether there are tenants. */
    FileReaders(int count, String name, BooleanSupplier shared) {
        this.count = count;
        this.threads = Threads.upTo(count, name);
        this.shared = shared;
    }

    synchronized void read(Tenant tenant, Runnable reader) {
        byTenant.computeIfAbsent(tenant, first -> new Bodies()).waiting.add(reader);
        startNext();
    }

    synchronized boolean keepOthersWaiting() {
        return byTenant.values().stream().anyMatch(bodies -> !bodies.waiting.isEmpty());
    }

    private void startNext() {
        int mostForOne = shared.getAsBoolean() ? count - 1 : count;
        byTenant.entrySet().stream()
                .filter(entry -> reading < count
                        && entry.getValue().reading < mostForOne
                        && !entry.getValue().waiting.isEmpty())
                .min(Comparator.comparingInt(entry -> entry.getValue().reading))
                .ifPresent(entry -> start(entry.getKey(), entry.getValue()));
    }

    private void start(Tenant tenant, Bodies bodies) {
        Runnable reader = bodies.waiting.remove();
        bodies.reading++;
        reading++;
        threads.execute(() -> {
            try {
                reader.run();
            } finally {
                ended(tenant, bodies);
            }
        });
    }

    private synchronized void ended(Tenant tenant, Bodies bodies) {
        reading--;
        // It goes to the back, behind tenants that have as few.
        byTenant.remove(tenant);
        if (--bodies.reading > 0 || !bodies.waiting.isEmpty()) {
            byTenant.put(tenant, bodies);
        }
        startNext();
    }
}
