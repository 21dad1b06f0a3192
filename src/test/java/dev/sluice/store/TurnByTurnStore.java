package dev.sluice.store;

import dev.sluice.store.db.SqliteDatabase;
import dev.sluice.store.write.Scrubber;
import dev.sluice.store.write.Writer;
import dev.sluice.support.Scheduler;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.configuration.Configuration;
import org.flywaydb.core.api.migration.JavaMigration;
import org.flywaydb.core.internal.scanner.Scanner;

/** The embedded store without threads of its own: whoever holds it gives the writer and the scrubber their turns. */
public record TurnByTurnStore(Store store, Writer writer, Scrubber scrubber) implements AutoCloseable {
    /** As in the packaged service, they are not looked for on the class path at each start. */
    private static final Configuration MIGRATIONS = Flyway.configure()
            .javaMigrationClassProvider(List::of)
            .resourceProvider(new Scanner<>(
                    JavaMigration.class, Flyway.configure(), Flyway.configure().getLocations()));

    public static TurnByTurnStore open(Path folder, Scheduler loop) throws IOException {
        var store = new Store(SqliteDatabase.open(folder), loop, MIGRATIONS, /* ownThreads= */ false);
        return new TurnByTurnStore(store, store.writer, store.scrubber);
    }

    @Override
    public void close() {
        writer.stop();
        writer.run();
        store.close();
    }
}
