package dev.sluice.config;

import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the operator can set, read and checked once at start-up.
 *
 * @param providers empty in the demo, which brings its own
 */
public record Settings(
        List<ProviderSettings> providers,
        boolean demo,
        Path dataDir,
        @Nullable URI databaseUrl,
        List<ApiKey> apiKeys,
        CallbackSettings callbacks,
        @Nullable Duration retention,
        Duration shutdownGrace,
        String chatModel,
        String embeddingModel,
        int digestPartTokens) {

    public static Settings read(Source source, boolean devMode) {
        List<ProviderSettings> providers = ProviderSource.read(source);
        URI databaseUrl = source.url(
                "sluice.database-url", Set.of("postgres", "postgresql"), "postgres://user:password@host:5432/db");
        boolean demo = source.flag("sluice.demo", devMode && providers.isEmpty() && databaseUrl == null);
        if (demo && (!providers.isEmpty() || databaseUrl != null)) {
            throw Source.wrong("sluice.demo", "cannot be on beside a real provider or database.");
        }
        if (!demo && providers.isEmpty()) {
            throw Source.wrong(
                    "openai.base-url", "or OPENAI_API_KEY must be set, or SLUICE_DEMO=true for a simulated provider.");
        }
        List<ApiKey> keys = apiKeys(source);
        if (keys.isEmpty() && !isLoopback(source.text("quarkus.http.host", "127.0.0.1"))) {
            throw Source.wrong("sluice.api-keys", "must be set when QUARKUS_HTTP_HOST is not a loopback address.");
        }
        return new Settings(
                providers,
                demo,
                source.parsed("sluice.data-dir", Path::of, folder -> true, "a folder", Path.of("data")),
                databaseUrl,
                keys,
                CallbackSettings.read(source),
                retention(source),
                source.duration("sluice.shutdown-grace", Duration.ofMinutes(10)),
                source.text("sluice.chat-model", "gpt-4o-mini"),
                source.text("sluice.embedding-model", "text-embedding-3-small"),
                (int) source.whole("sluice.digest-part-tokens", 200, 2_000_000, 8000));
    }

    private static List<ApiKey> apiKeys(Source source) {
        List<ApiKey> keys = new ArrayList<>();
        for (String entry : source.list("sluice.api-keys")) {
            int colon = entry.indexOf(':');
            var key = new ApiKey(
                    entry.substring(0, Math.max(colon, 0)).strip(),
                    entry.substring(colon + 1).strip());
            if (!key.secret().matches("[!-~]+")) {
                throw Source.wrong("sluice.api-keys", "must list KEY or NAME:KEY, each key in ASCII without spaces.");
            }
            keys.add(key);
        }
        if (keys.isEmpty() && source.text("sluice.api-keys") != null) {
            throw Source.wrong("sluice.api-keys", "is set but lists no key.");
        }
        return keys;
    }

    /** A bare number would mean seconds, and someone who meant days would lose every result. */
    private static @Nullable Duration retention(Source source) {
        String property = "sluice.retention";
        String text = source.text(property);
        if (text != null && !text.matches("[1-9]\\d{0,5}[smhd]")) {
            throw Source.wrong(property, "must be a whole number above 0 with a unit (s, m, h or d), such as 30d.");
        }
        return text == null ? null : source.duration(property, Duration.ZERO);
    }

    private static boolean isLoopback(String host) {
        try {
            return InetAddress.getByName(host).isLoopbackAddress();
        } catch (UnknownHostException e) {
            throw Source.wrong("quarkus.http.host", "must be an address of this machine.");
        }
    }

    /** Leaves out the database's password. */
    @Override
    public String toString() {
        return "Settings" + providers;
    }
}
