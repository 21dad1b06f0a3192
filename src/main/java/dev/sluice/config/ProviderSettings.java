package dev.sluice.config;

import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One provider. A ceiling of 0 is none, and {@code *} in a model pattern stands for any text. */
public record ProviderSettings(
        String name,
        URI baseUrl,
        @Nullable String apiKey,
        List<String> models,
        int rpm,
        long tpm,
        int maxConcurrency,
        double share,
        boolean simulated) {

    public static ProviderSettings demo(URI baseUrl) {
        return new ProviderSettings("demo", baseUrl, null, List.of("*"), 0, 0, 0, 1, true);
    }

    /** Leaves out the key, and the URL, whose query may hold one. */
    @Override
    public String toString() {
        return name;
    }
}
