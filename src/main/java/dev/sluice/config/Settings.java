package dev.sluice.config;

import dev.sluice.model.ModelPattern;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The operator's settings ({@link SluiceConfig}), checked against each other once at start-up.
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
        NetworkSettings network,
        @Nullable Path pricesFile,
        @Nullable Duration retention,
        Duration shutdownGrace,
        String chatModel,
        String embeddingModel,
        int digestPartTokens) {

    public static Settings read(Source source, boolean devMode) {
        SluiceConfig config = source.read();
        List<ProviderSettings> providers = List.copyOf(new TreeMap<>(config.providers()).values());
        checkModels(providers, source);
        providers.forEach(KeyFile::check);
        boolean real = !providers.isEmpty() || config.databaseUrl().isPresent();
        boolean demo = config.demo().orElse(devMode && !real);
        if (demo && real) {
            throw Source.wrong("sluice.demo", "cannot be on beside a real provider or database.");
        }
        if (!demo && providers.isEmpty()) {
            throw Source.wrong(
                    "openai.base-url", "or OPENAI_API_KEY must be set, or SLUICE_DEMO=true for a simulated provider.");
        }
        if (config.apiKeys().isEmpty() && source.text("sluice.api-keys") != null) {
            throw Source.wrong("sluice.api-keys", "is set but lists no key.");
        }
        if (config.apiKeys().isEmpty() && !isLoopback(source.text("quarkus.http.host"))) {
            throw Source.wrong("sluice.api-keys", "must be set when QUARKUS_HTTP_HOST is not a loopback address.");
        }
        return new Settings(
                providers,
                demo,
                config.dataDir(),
                config.databaseUrl().orElse(null),
                config.apiKeys().orElse(List.of()),
                CallbackSettings.of(config),
                NetworkSettings.of(System.getenv(), config.caFile().orElse(null)),
                config.pricesFile().orElse(null),
                config.retention().orElse(null),
                config.shutdownGrace(),
                config.chatModel(),
                config.embeddingModel(),
                config.digestPartTokens());
    }

    /** Among several providers each must list its models, or a forgotten list would make a pool of them. */
    private static void checkModels(List<ProviderSettings> providers, Source source) {

        for (ProviderSettings provider : providers) {
            String property = Source.PROVIDERS + provider.name() + ".models";
            String listed = source.text(property);
            if (providers.size() > 1 && (listed == null || listed.matches("[,\\s]*"))) {
                throw Source.wrong(
                        property, "must list the provider's models, such as gpt-*, since there are several providers.");
            }
            checkAliases(provider);
        }
    }

    private static void checkAliases(ProviderSettings provider) {
        String property = Source.PROVIDERS + provider.name() + ".aliases";
        for (ModelAlias alias : provider.aliases().orElse(List.of())) {
            if (provider.models().stream().map(ModelPattern::of).noneMatch(listed -> listed.matches(alias.model()))) {
                throw Source.wrong(
                        property, "renames " + alias.model() + ", which is not among the provider's models.");
            }
            if (!provider.nameFor(alias.model()).equals(alias.name())) {
                throw Source.wrong(property, "gives " + alias.model() + " two names.");
            }
        }
    }

    private static boolean isLoopback(@Nullable String host) {
        try {
            return host == null || InetAddress.getByName(host).isLoopbackAddress();
        } catch (UnknownHostException e) {
            throw Source.wrong("quarkus.http.host", "must be an address of this machine.");
        }
    }

    /** Leaves out the database's password. */
    @Override
    public String toString() {
        return "Settings" + providers.stream().map(ProviderSettings::name).toList();
    }
}
