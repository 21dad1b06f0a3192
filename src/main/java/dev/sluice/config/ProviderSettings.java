package dev.sluice.config;

import io.smallrye.config.WithConverter;
import io.smallrye.config.WithDefault;
import io.smallrye.config.WithName;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** One provider: each method is a setting under {@code sluice.providers.NAME}. A ceiling that is not set is 0. */
public interface ProviderSettings {
    /** Filled in by Sluice, as is {@link #simulated}. */
    String name();

    @WithDefault("false")
    boolean simulated();

    @WithConverter(Forms.BaseUrl.class)
    URI baseUrl();

    Optional<@WithConverter(Forms.ProviderKey.class) String> apiKey();

    /** Holds the key in place of {@link #apiKey}, and may change while Sluice runs. */
    Optional<@WithConverter(Forms.FilePath.class) Path> apiKeyFile();

    /** Patterns, in which {@code *} stands for any text. */
    @WithDefault("*")
    List<String> models();

    Optional<List<@WithConverter(Forms.Alias.class) ModelAlias>> aliases();

    /** Whether it takes work only while the rest of its pool is held. */
    @WithDefault("false")
    @WithConverter(Forms.Flag.class)
    boolean standby();

    /** Whether embeddings tasks share requests. */
    @WithDefault("true")
    @WithConverter(Forms.Flag.class)
    boolean pack();

    /** Whether HTTP/2 is offered to it in the TLS handshake. */
    @WithName("http2")
    @WithDefault("true")
    @WithConverter(Forms.Flag.class)
    boolean http2();

    Optional<@WithConverter(Forms.Flag.class) Boolean> batch();

    @WithDefault("30s")
    @WithConverter(Forms.Poll.class)
    Duration batchPoll();

    @WithConverter(Forms.Rpm.class)
    int rpm();

    @WithConverter(Forms.Tpm.class)
    long tpm();

    @WithConverter(Forms.Concurrency.class)
    int maxConcurrency();

    @WithDefault("1")
    @WithConverter(Forms.Share.class)
    double share();

    /** Whether it has OpenAI's Batch API. Azure has it only for deployments of a special kind. */
    default boolean hasBatchApi() {
        return batch().orElseGet(() ->
                baseUrl().getRawAuthority().matches("(?i)((\\w+\\.)?api\\.openai|api\\.groq)\\.com(:443)?"));
    }

    /** What this provider calls the model. */
    default String nameFor(String model) {
        for (ModelAlias alias : aliases().orElse(List.of())) {
            if (alias.model().equals(model)) {
                return alias.name();
            }
        }
        return model;
    }

    default boolean renames(String model) {
        return !nameFor(model).equals(model);
    }

    /** The names by which callers reach what this provider calls {@code name}. */
    default Stream<String> modelsNamed(String name) {
        return Stream.concat(
                        Stream.of(name), aliases().orElse(List.of()).stream().map(ModelAlias::model))
                .distinct()
                .filter(model -> nameFor(model).equals(name));
    }

    static ProviderSettings demo(URI baseUrl) {
        return of(
                "demo",
                Map.of("base-url", baseUrl.toString(), "simulated", "true", "batch", "true", "batch-poll", "2s"));
    }

    /** A provider that does not come from the operator's settings. */
    static ProviderSettings of(String name, Map<String, String> settings) {
        String prefix = Source.PROVIDERS + name + ".";
        Map<String, String> values = new HashMap<>(Map.of(prefix + "name", name));
        settings.forEach((setting, value) -> values.put(prefix + setting, value));
        return Source.map(values).providers().values().iterator().next();
    }
}
