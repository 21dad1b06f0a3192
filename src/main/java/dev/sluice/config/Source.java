package dev.sluice.config;

import io.quarkus.runtime.configuration.ConfigurationException;
import io.quarkus.runtime.configuration.DurationConverter;
import io.smallrye.config.Expressions;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.eclipse.microprofile.config.Config;
import org.jspecify.annotations.Nullable;

/** Reads single settings, and refuses a wrong one in a line that names it and never repeats its value. */
public final class Source {
    private static final int LAST_PORT = 65_535;

    private final Config config;

    public Source(Config config) {
        this.config = config;
    }

    /** Quarkus prints this exception's message alone. */
    public static ConfigurationException wrong(String property, String complaint) {
        String variable = property.toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]", "_");
        String name = property.startsWith("sluice.providers.") ? property + " (" + variable + ")" : variable;
        return new ConfigurationException(name + " " + complaint);
    }

    Iterable<String> names() {
        return config.getPropertyNames();
    }

    @Nullable
    String text(String property) {
        // Expanding also turns $$ into $, which would change a password.
        String value = Expressions.withoutExpansion(
                () -> config.getConfigValue(property).getValue());
        if (value != null && value.contains("${")) {
            value = config.getConfigValue(property).getValue();
            // SmallRye takes a value that it cannot expand for unset, which for the API keys would let everyone in.
            if (value == null) {
                throw wrong(property, "holds ${, which must begin the name of a setting or variable that is set.");
            }
        }
        return value == null || value.isBlank() ? null : value.strip();
    }

    String text(String property, String otherwise) {
        String value = text(property);
        return value == null ? otherwise : value;
    }

    List<String> list(String property) {
        return Arrays.stream(text(property, "").split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    long whole(String property, long least, long most, long otherwise) {
        return parsed(
                property,
                Long::parseLong,
                number -> number >= least && number <= most,
                "a whole number from " + least + " to " + most,
                otherwise);
    }

    boolean flag(String property, boolean otherwise) {
        Set<String> on = Set.of("true", "on", "yes", "1");
        Set<String> off = Set.of("false", "off", "no", "0");
        return on.contains(parsed(
                property,
                value -> value.toLowerCase(Locale.ROOT),
                value -> on.contains(value) || off.contains(value),
                "true or false",
                String.valueOf(otherwise)));
    }

    Duration duration(String property, Duration otherwise) {
        return parsed(
                property,
                DurationConverter::parseDuration,
                duration -> !duration.isNegative(),
                "a duration such as 25s, 12h or 30d",
                otherwise);
    }

    @Nullable
    URI url(String property, Set<String> schemes, String example) {
        String value = text(property);
        try {
            URI url = value == null ? null : new URI(value);
            if (url == null
                    || (url.getScheme() != null
                            && schemes.contains(url.getScheme())
                            && url.getRawAuthority() != null
                            && url.getPort() <= LAST_PORT)) {
                return url;
            }
        } catch (URISyntaxException e) {
            throw wrong(property, "must be a URL such as " + example + ", with special characters percent-encoded.");
        }
        throw wrong(property, "must be a URL such as " + example + ".");
    }

    <T> T parsed(String property, Function<String, T> parser, Predicate<T> valid, String expected, T otherwise) {
        String text = text(property);
        if (text == null) {
            return otherwise;
        }
        T value;
        try {
            value = parser.apply(text);
        } catch (IllegalArgumentException e) {
            value = null;
        }
        if (value == null || !valid.test(value)) {
            throw wrong(property, "must be " + expected + ".");
        }
        return value;
    }
}
