package dev.sluice;

import dev.sluice.store.Store;
import dev.sluice.support.Fatal;
import dev.sluice.support.Logs;
import io.netty.util.concurrent.EventExecutor;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.vertx.core.Vertx;
import io.vertx.core.impl.VertxInternal;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.concurrent.TimeUnit;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import org.jboss.logging.Logger;

/** Ends the process when the event loop or the writer is lost. It would otherwise keep its port, and do nothing. */
@Singleton
final class Watchdog {
    private static final Logger LOG = Logger.getLogger(Watchdog.class);

    /** Netty, Vert.x and Mutiny catch every error, and only log it. */
    private final Handler loggedErrors = new Handler() {
        @Override
        public void publish(LogRecord line) {
            Fatal.exitIfOutOfMemory(line.getThrown());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    private volatile boolean stopping;

    void start(@Observes StartupEvent event, Store store, Vertx vertx) {
        java.util.logging.Logger.getLogger("").addHandler(loggedErrors);
        store.onWriterDeath(fault -> {
            try {
                Logs.fault(LOG, "The writer met a fault in Sluice.", fault);
            } finally {
                Fatal.exit("Sluice exits, since its writer has died.");
            }
        });
        // The writer still works, so an orderly stop saves the answers that are on their way.
        store.onWriteGivenUp(() -> {
            LOG.error("Sluice stops, since it cannot go on without a write that keeps failing.");
            Quarkus.asyncExit(Fatal.EXIT_STATUS);
        });
        for (EventExecutor loop : ((VertxInternal) vertx).getEventLoopGroup()) {
            var watcher = new Thread(() -> exitAfter(loop), "sluice-watchdog");
            watcher.setDaemon(true);
            watcher.start();
        }
    }

    void stop(@Observes ShutdownEvent event) {
        stopping = true;
        java.util.logging.Logger.getLogger("").removeHandler(loggedErrors);
    }

    private void exitAfter(EventExecutor loop) {
        try {
            if (loop.awaitTermination(Long.MAX_VALUE, TimeUnit.NANOSECONDS) && !stopping) {
                Fatal.exit("Sluice exits, since its engine has died.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
