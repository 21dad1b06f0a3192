package dev.sluice.upgrade;

import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The stores that release 979aebb wrote, which {@link Format1Writer} describes, and the settings they were run with. */
final class Format1 {
    static final Path FOLDER = Path.of("src", "test", "resources", "format1");

    static final String KEY = "k".repeat(32);

    /** Stands for the mock's host and port in the kept files. */
    static final String KEPT_ADDRESS = "127.0.0.1:1111";

    /** Providers of one model each, since a hold for a key or for credit covers a whole provider. */
    static final List<String> ACCOUNTS = List.of("locked", "broke");

    private Format1() {}

    static Path store(StoreKind kind) {
        return FOLDER.resolve(kind == StoreKind.SQLITE ? "sqlite.db" : "postgres.sql");
    }

    static Path answers(StoreKind kind) {
        return FOLDER.resolve(kind.name().toLowerCase(Locale.ROOT) + "-answers.jsonl");
    }

    static String address(MockProvider provider) {
        return URI.create(provider.url()).getAuthority();
    }

    /** A service, not yet started, with an empty store. */
    static SluiceProcess service(StoreKind kind, MockProvider provider) {
        SluiceProcess sluice = SluiceProcess.on(kind, provider)
                .with("SLUICE_PROVIDERS_DEFAULT_MODELS", "m-*")
                .with("SLUICE_PROVIDERS_DEFAULT_RPM", "100000")
                .with("SLUICE_CHAT_MODEL", ScriptedModels.WRITER)
                .with("SLUICE_EMBEDDING_MODEL", ScriptedModels.EMBEDDER)
                .with("SLUICE_DIGEST_PART_TOKENS", "1000")
                .with("SLUICE_API_KEYS", "archive:" + KEY)
                .with("SLUICE_CALLBACK_HOSTS", "127.0.0.1")
                .with("SLUICE_CALLBACK_SECRET", "whsec_" + "A".repeat(32));
        for (String account : ACCOUNTS) {
            String prefix = "SLUICE_PROVIDERS_" + account.toUpperCase(Locale.ROOT);
            sluice.with(prefix + "_BASE_URL", provider.url()).with(prefix + "_MODELS", account);
        }
        return sluice;
    }

    static Client client(SluiceProcess sluice) {
        return sluice.client().withKey(KEY);
    }

    /** A service, not yet started, with a copy of the kept store. */
    static SluiceProcess restored(StoreKind kind, MockProvider provider) throws IOException, SQLException {
        SluiceProcess sluice = service(kind, provider);
        if (kind == StoreKind.SQLITE) {
            Files.copy(store(kind), sqliteFile(sluice));
        } else {
            execute(sluice, Files.readString(store(kind)));
        }
        readdress(sluice, KEPT_ADDRESS, address(provider));
        return sluice;
    }

    /** Learned quotas are kept under the provider's address, and callbacks hold their receiver's. */
    static void readdress(SluiceProcess sluice, String from, String to) throws SQLException {
        for (Map.Entry<String, String> column : Map.of(
                        "memos", "name", "tasks", "callback_url", "callbacks", "receiver")
                .entrySet()) {
            execute(
                    sluice,
                    "UPDATE %1$s SET %2$s = replace(%2$s, '%3$s', '%4$s') WHERE %2$s LIKE '%%%3$s%%'"
                            .formatted(column.getKey(), column.getValue(), from, to));
        }
    }

    static Path sqliteFile(SluiceProcess sluice) {
        return Path.of(sluice.environment().get("SLUICE_DATA_DIR"), "sluice.db");
    }

    static void execute(SluiceProcess stopped, String script) throws SQLException {
        String url = stopped.environment().get("SLUICE_DATABASE_URL");
        try (Connection connection = url == null
                        ? DriverManager.getConnection("jdbc:sqlite:" + sqliteFile(stopped))
                        : Postgres.connect(url);
                Statement statement = connection.createStatement()) {
            if (url == null) {
                // Unlike execute, this runs every statement of a script.
                statement.executeUpdate(script);
            } else {
                statement.execute(script);
            }
        }
    }
}
