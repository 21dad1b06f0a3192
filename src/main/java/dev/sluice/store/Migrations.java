package dev.sluice.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.quarkus.flyway.runtime.QuarkusFlywayClassProvider;
import io.quarkus.flyway.runtime.QuarkusFlywayResourceProvider;
import java.util.List;
import javax.sql.DataSource;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.resource.LoadableResource;
import org.flywaydb.core.internal.resource.classpath.ClassPathResource;

/** Brings a database's schema up to date. Flyway's lock lets one of several replicas do it. */
final class Migrations {
    /** Listed, since a native image has no class path to scan. A released file never changes. */
    private static final List<String> FILES = List.of(
            "V1__tasks.sql",
            "V2__notes.sql",
            "V3__uploads.sql",
            "V4__callbacks.sql",
            "V5__answers.sql",
            "V6__request_files.sql",
            "V7__flex.sql");

    private Migrations() {}

    static void apply(Database database, DataSource source) {
        ClassLoader loader = Thread.currentThread().getContextClassLoader();
        List<LoadableResource> resources = FILES.stream()
                .<LoadableResource>map(file -> new ClassPathResource(null, "db/migration/" + file, loader, UTF_8))
                .toList();
        Flyway.configure()
                .dataSource(source)
                .placeholders(database.placeholders())
                .resourceProvider(new QuarkusFlywayResourceProvider(resources))
                .javaMigrationClassProvider(new QuarkusFlywayClassProvider<>(List.of()))
                // An older Sluice must not write to a schema that it does not know.
                .ignoreMigrationPatterns(new String[0])
                .load()
                .migrate();
    }
}
