package dev.sluice.config;

import dev.sluice.model.CallbackHost;
import io.quarkus.runtime.configuration.DurationConverter;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.eclipse.microprofile.config.spi.Converter;
import org.jspecify.annotations.Nullable;

/** The forms that a setting may have. A converter's complaint follows the setting's name, and never quotes its value. */
// SmallRye's converters are serializable, and never serialized.
@SuppressWarnings("serial")
public final class Forms {
    static final int LAST_PORT = 65_535;
    static final String PROVIDER_KEY = "[ -~]+";

    private Forms() {}

    /** Stricter than SmallRye's own, which takes any misspelling for false. */
    public static final class Flag implements Converter<Boolean> {
        @Override
        public Boolean convert(String text) {
            boolean on = text.toLowerCase(Locale.ROOT).matches("true|on|yes|1");
            require(on || text.toLowerCase(Locale.ROOT).matches("false|off|no|0"), "must be true or false.");
            return on;
        }
    }

    public static final class FilePath implements Converter<Path> {
        @Override
        public @Nullable Path convert(String text) {
            return text.isEmpty() ? null : parsed(text, Path::of, path -> true, "a path");
        }
    }

    public static final class Span implements Converter<Duration> {
        @Override
        public Duration convert(String text) {
            return parsed(
                    text,
                    DurationConverter::parseDuration,
                    duration -> !duration.isNegative(),
                    "a duration such as 25s, 12h or 30d");
        }
    }

    public static final class Poll implements Converter<Duration> {
        @Override
        public Duration convert(String text) {
            return parsed(
                    text,
                    DurationConverter::parseDuration,
                    duration -> duration.toMillis() >= 10 && duration.compareTo(Duration.ofHours(1)) <= 0,
                    "a duration from 10ms to 1h");
        }
    }

    /** A bare number would mean seconds, and someone who meant days would lose every result. */
    public static final class Retention implements Converter<Duration> {
        @Override
        public Duration convert(String text) {
            require(
                    text.matches("[1-9]\\d{0,5}[smhd]"),
                    "must be a whole number above 0 with a unit (s, m, h or d), such as 30d.");
            return DurationConverter.parseDuration(text);
        }
    }

    public static final class DatabaseUrl implements Converter<URI> {
        @Override
        public URI convert(String text) {
            return url(text, Set.of("postgres", "postgresql"), "postgres://user:password@host:5432/db");
        }
    }

    public static final class BaseUrl implements Converter<URI> {
        @Override
        public URI convert(String text) {
            URI url = url(text, Set.of("http", "https"), "http://localhost:11434/v1");
            require(
                    !url.getRawAuthority().contains("@"),
                    "must not hold a user name or password; set the API key instead.");
            return url;
        }
    }

    public static final class ProviderKey implements Converter<String> {
        @Override
        public String convert(String text) {
            require(text.matches(PROVIDER_KEY), "must be printable ASCII on one line.");
            return text;
        }
    }

    public static final class CallerKey implements Converter<ApiKey> {
        @Override
        public ApiKey convert(String text) {
            int colon = text.indexOf(':');
            String secret = text.substring(colon + 1).strip();
            require(secret.matches("[!-~]+"), "must list KEY or NAME:KEY, each key in ASCII without spaces.");
            return new ApiKey(text.substring(0, Math.max(colon, 0)).strip(), secret);
        }
    }

    public static final class Host implements Converter<CallbackHost> {
        @Override
        public @Nullable CallbackHost convert(String text) {
            CallbackHost host = CallbackHost.parse(text);
            require(host != null, "must list HOST or HOST:PORT, with no scheme, path or wildcard.");
            return host;
        }
    }

    public static final class Alias implements Converter<ModelAlias> {
        @Override
        public ModelAlias convert(String text) {
            require(
                    text.matches("[^=*\\p{Cntrl}]+=[^=*\\p{Cntrl}]+"),
                    "must list MODEL=NAME, such as gpt-4o-mini=east-mini, with no star.");
            String[] sides = text.split("=", 2);
            return new ModelAlias(sides[0].strip(), sides[1].strip());
        }
    }

    public static final class Share implements Converter<Double> {
        @Override
        public Double convert(String text) {
            return parsed(text, Double::parseDouble, share -> share > 0 && share <= 1, "above 0 and at most 1");
        }
    }

    public static final class PartTokens implements Converter<Integer> {
        @Override
        public Integer convert(String text) {
            return (int) wholeOrZero(text, 200, 2_000_000);
        }
    }

    public static final class Rpm implements Converter<Integer> {
        @Override
        public Integer convert(String text) {
            return (int) wholeOrZero(text, 1, 10_000_000);
        }
    }

    public static final class Tpm implements Converter<Long> {
        @Override
        public Long convert(String text) {
            return wholeOrZero(text, 1, 1_000_000_000_000L);
        }
    }

    public static final class Concurrency implements Converter<Integer> {
        @Override
        public Integer convert(String text) {
            return (int) wholeOrZero(text, 1, 1_000_000);
        }
    }

    /** SmallRye passes the empty string for a setting that is not set. */
    private static long wholeOrZero(String text, long least, long most) {
        String expected = "a whole number from " + least + " to " + most;
        return text.isEmpty() ? 0 : parsed(text, Long::parseLong, n -> n >= least && n <= most, expected);
    }

    private static URI url(String text, Set<String> schemes, String example) {
        String complaint = "must be a URL such as " + example;
        try {
            var url = new URI(text);
            require(
                    url.getScheme() != null
                            && schemes.contains(url.getScheme())
                            && url.getRawAuthority() != null
                            && url.getPort() <= LAST_PORT,
                    complaint + ".");
            return url;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(complaint + ", with special characters percent-encoded.");
        }
    }

    private static <T> T parsed(String text, Function<String, T> parser, Predicate<T> valid, String expected) {
        T value;
        try {
            value = parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("must be " + expected + ".");
        }
        require(valid.test(value), "must be " + expected + ".");
        return value;
    }

    private static void require(boolean valid, String complaint) {
        if (!valid) {
            throw new IllegalArgumentException(complaint);
        }
    }
}
