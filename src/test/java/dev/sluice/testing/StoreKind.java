package dev.sluice.testing;

import java.util.Locale;
import java.util.Map;

/** The two stores that Sluice runs on. */
public enum StoreKind {
    SQLITE,
    POSTGRES;

    /** The store of the shared service: {@code -Dstore=sqlite} or {@code -Dstore=postgres}. */
    public static StoreKind selected() {
        return valueOf(System.getProperty("store", "sqlite").toUpperCase(Locale.ROOT));
    }

    /** The environment variable that gives Sluice a new, empty store of this kind. */
    public Map<String, String> fresh() {
        return switch (this) {
            case SQLITE -> Map.of("SLUICE_DATA_DIR", Scratch.folder("data").toString());
            case POSTGRES -> Map.of("SLUICE_DATABASE_URL", Postgres.shared().newDatabase());
        };
    }
}
