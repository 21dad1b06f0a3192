package dev.sluice.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.stream.Stream;

/** Everything that a store holds, to be searched for text. */
public final class StoreFiles {
    private StoreFiles() {}

    public static String of(SluiceProcess sluice) throws SQLException {
        Map<String, String> settings = sluice.environment();
        String folder = settings.get("SLUICE_DATA_DIR");
        return folder != null ? read(Path.of(folder)) : dump(settings.getOrDefault("SLUICE_DATABASE_URL", ""));
    }

    /** The bytes of every file in the embedded store's folder. */
    public static String read(Path folder) {
        var text = new StringBuilder();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
                text.append(new String(Files.readAllBytes(file), ISO_8859_1));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    /** Every row of every table of a PostgreSQL database. */
    public static String dump(String databaseUrl) throws SQLException {
        try (Connection connection = Postgres.connect(databaseUrl);
                Statement statement = connection.createStatement()) {
            statement.execute("SET bytea_output = 'escape'");
            String query;
            try (ResultSet tables = statement.executeQuery(
                    "SELECT string_agg(format('SELECT t::text FROM %I t', tablename), ' UNION ALL ')"
                            + " FROM pg_tables WHERE schemaname = 'public'")) {
                tables.next();
                query = tables.getString(1);
            }
            var text = new StringBuilder();
            try (ResultSet rows = statement.executeQuery(query)) {
                while (rows.next()) {
                    text.append(rows.getString(1)).append('\n');
                }
            }
            return text.toString();
        }
    }
}
