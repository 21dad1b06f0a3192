package dev.sluice.config;

import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the providers from the settings. */
final class ProviderSource {
    private static final String PREFIX = "sluice.providers.";
    private static final String DEFAULT = "default";
    private static final URI OPENAI = URI.create("https://api.openai.com/v1");
    private static final Pattern PROPERTY =
            Pattern.compile("sluice-providers-(.+?)-(base-url|api-key|models|rpm|tpm|max-concurrency|share)");

    private ProviderSource() {}

    static List<ProviderSettings> read(Source source) {
        Set<String> names = namesIn(source);
        List<ProviderSettings> providers = new ArrayList<>();
        Map<String, String> owners = new HashMap<>();
        for (String name : names) {
            ProviderSettings provider = provider(source, name, names.size() > 1);
            for (String pattern : provider.models()) {
                String other = owners.put(pattern, name);
                if (other != null && !other.equals(name)) {
                    throw Source.wrong(PREFIX + name + ".models", "lists " + pattern + ", as " + other + " does.");
                }
            }
            providers.add(provider);
        }
        return providers;
    }

    private static Set<String> namesIn(Source source) {
        Set<String> names = new TreeSet<>();
        for (String property : source.names()) {
            // One spelling for properties and environment variables.
            String plain = property.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "-");
            if (plain.startsWith("sluice-providers-") && source.text(property) != null) {
                Matcher parts = PROPERTY.matcher(plain);
                if (!parts.matches()) {
                    throw Source.wrong(
                            property,
                            "is not a setting; a provider has base-url, api-key, models, rpm, tpm, max-concurrency and share.");
                }
                if (property.startsWith(PREFIX) && !property.matches("[a-z0-9.-]+")) {
                    throw Source.wrong(property, "must be written in lower-case letters, digits and hyphens.");
                }
                names.add(parts.group(1));
            }
        }
        if (source.text("openai.base-url") != null || source.text("openai.api-key") != null) {
            names.add(DEFAULT);
        }
        return names;
    }

    private static ProviderSettings provider(Source source, String name, boolean several) {
        String prefix = PREFIX + name + ".";
        String urlProperty = property(source, name, "base-url");
        String keyProperty = property(source, name, "api-key");
        String key = source.text(keyProperty);
        URI url = source.url(urlProperty, Set.of("http", "https"), "http://localhost:11434/v1");
        if (url == null && (key == null || !name.equals(DEFAULT))) {
            throw Source.wrong(urlProperty, "must be set.");
        }
        if (url != null && url.getRawAuthority().contains("@")) {
            throw Source.wrong(urlProperty, "must not hold a user name or password; set the API key instead.");
        }
        if (key != null && !key.matches("[ -~]+")) {
            throw Source.wrong(keyProperty, "must be printable ASCII on one line.");
        }
        List<String> models = source.list(prefix + "models");
        if (models.isEmpty() && several) {
            throw Source.wrong(
                    prefix + "models",
                    "must list the provider's models, such as gpt-*, since there are several providers.");
        }
        return new ProviderSettings(
                name,
                url == null ? OPENAI : url,
                key,
                models.isEmpty() ? List.of("*") : models,
                (int) source.whole(prefix + "rpm", 1, 10_000_000, 0),
                source.whole(prefix + "tpm", 1, 1_000_000_000_000L, 0),
                (int) source.whole(prefix + "max-concurrency", 1, 1_000_000, 0),
                source.parsed(
                        prefix + "share",
                        Double::parseDouble,
                        share -> share > 0 && share <= 1,
                        "above 0 and at most 1",
                        1.0),
                false);
    }

    /** The default provider also answers to OpenAI's own variables. */
    private static String property(Source source, String name, String setting) {
        String own = PREFIX + name + "." + setting;
        return name.equals(DEFAULT) && source.text(own) == null ? "openai." + setting : own;
    }
}
