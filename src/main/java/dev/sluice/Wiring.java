package dev.sluice;

import dev.sluice.callback.Courier;
import dev.sluice.cluster.Bus;
import dev.sluice.cluster.Leadership;
import dev.sluice.config.ProviderSettings;
import dev.sluice.config.Settings;
import dev.sluice.config.Source;
import dev.sluice.notes.NoteIndex;
import dev.sluice.pipeline.digest.Digest;
import dev.sluice.pipeline.digest.DigestSettings;
import dev.sluice.provider.LiveQuota;
import dev.sluice.provider.Providers;
import dev.sluice.provider.demo.DemoProvider;
import dev.sluice.queue.Commands;
import dev.sluice.queue.Engine;
import dev.sluice.queue.Erasure;
import dev.sluice.queue.TaskParser;
import dev.sluice.queue.TaskRunner;
import dev.sluice.store.PostgresDatabase;
import dev.sluice.store.SqliteDatabase;
import dev.sluice.store.Store;
import dev.sluice.store.StoreException;
import dev.sluice.tracker.History;
import dev.sluice.tracker.Tracker;
import dev.sluice.tracker.Waiters;
import io.quarkus.runtime.LaunchMode;
import io.vertx.core.Vertx;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystemException;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.List;
import org.eclipse.microprofile.config.Config;
import org.flywaydb.core.api.FlywayException;
import org.jboss.logging.Logger;

/** Builds the parts, which are plain classes, and offers them to the resources. */
final class Wiring {
    private static final Logger LOG = Logger.getLogger(Wiring.class);

    @Singleton
    Settings settings(Config config) {
        return Settings.read(new Source(config), LaunchMode.current() == LaunchMode.DEVELOPMENT);
    }

    @Singleton
    Store store(Settings settings, Vertx vertx) {
        var engine = new EventLoopScheduler(vertx, InstantSource.system());
        URI url = settings.databaseUrl();
        try {
            return new Store(
                    url != null
                            ? new PostgresDatabase(url)
                            : settings.demo() ? SqliteDatabase.throwAway() : SqliteDatabase.open(settings.dataDir()),
                    engine);
        } catch (IOException | FlywayException | StoreException e) {
            Throwable cause = e;
            while (cause.getCause() != null && !(cause instanceof SQLException)) {
                cause = cause.getCause();
            }
            String reason = cause instanceof FileSystemException ? cause.toString() : cause.getMessage();
            throw Source.wrong(
                    url == null ? "sluice.data-dir" : "sluice.database-url",
                    "cannot be used: " + String.valueOf(reason).replaceAll("\\s+", " "));
        }
    }

    @Singleton
    Providers providers(Settings settings, Vertx vertx) {
        if (!settings.demo()) {
            return new Providers(settings.providers(), vertx);
        }
        LOG.warn("Demo: the provider is simulated, and the store is thrown away at exit.");
        int port = DemoProvider.start(vertx)
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
        return new Providers(List.of(ProviderSettings.demo(URI.create("http://127.0.0.1:" + port + "/v1"))), vertx);
    }

    @Singleton
    DigestSettings digestSettings(Settings settings) {
        return new DigestSettings(settings.chatModel(), settings.embeddingModel(), settings.digestPartTokens());
    }

    @Singleton
    Bus bus(Store store) {
        return new Bus(store);
    }

    @Singleton
    Leadership leadership(Store store, Bus bus) {
        return new Leadership(store, bus);
    }

    @Singleton
    Engine engine(
            Store store,
            Leadership leadership,
            Bus bus,
            Providers providers,
            DigestSettings digest,
            TaskRunner runner) {
        return new Engine(store, leadership, bus, providers, new Digest(digest, new NoteIndex(store)), runner);
    }

    @Singleton
    LiveQuota liveQuota(Store store, Providers providers, Bus bus, Engine engine) {
        return new LiveQuota(providers, store.engine(), bus, store.replica(), engine::line);
    }

    @Singleton
    Tracker tracker(Store store, Engine engine) {
        return new Tracker(store, engine::waits, engine::outlooks);
    }

    @Singleton
    Waiters waiters(Store store) {
        return new Waiters(store);
    }

    @Singleton
    History history(Store store) {
        return new History(store);
    }

    @Singleton
    Commands commands(Store store, Waiters waiters) {
        return new Commands(store, waiters);
    }

    @Singleton
    TaskParser taskParser(Settings settings, Store store, Providers providers, DigestSettings digest) {
        return new TaskParser(store, providers, digest, settings.callbacks());
    }

    @Singleton
    Erasure erasure(Store store, Waiters waiters) {
        return new Erasure(store, waiters);
    }

    @Singleton
    Courier courier(Settings settings, Store store, Vertx vertx) {
        return new Courier(store, settings.callbacks(), vertx);
    }
}
