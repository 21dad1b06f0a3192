package dev.sluice.config;

import dev.sluice.model.CallbackHost;
import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithConverter;
import io.smallrye.config.WithDefault;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Each setting's name, form and default, which {@link Source} fills in. Inject {@link Settings} and never this: Quarkus
 * would then fill it in too, and its errors quote the value, which may be a password.
 */
@ConfigMapping(prefix = "sluice")
public interface SluiceConfig {
    Map<String, ProviderSettings> providers();

    Optional<@WithConverter(Forms.Flag.class) Boolean> demo();

    @WithDefault("data")
    @WithConverter(Forms.FilePath.class)
    Path dataDir();

    Optional<@WithConverter(Forms.DatabaseUrl.class) URI> databaseUrl();

    Optional<List<@WithConverter(Forms.CallerKey.class) ApiKey>> apiKeys();

    Optional<List<@WithConverter(Forms.Host.class) CallbackHost>> callbackHosts();

    Optional<List<String>> callbackSecret();

    Optional<@WithConverter(Forms.FilePath.class) Path> caFile();

    Optional<@WithConverter(Forms.FilePath.class) Path> pricesFile();

    Optional<@WithConverter(Forms.Retention.class) Duration> retention();

    @WithDefault("10m")
    @WithConverter(Forms.Span.class)
    Duration shutdownGrace();

    @WithDefault("gpt-4o-mini")
    String chatModel();

    @WithDefault("text-embedding-3-small")
    String embeddingModel();

    @WithDefault("8000")
    @WithConverter(Forms.PartTokens.class)
    int digestPartTokens();
}
