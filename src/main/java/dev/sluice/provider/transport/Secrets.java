package dev.sluice.provider.transport;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import dev.sluice.config.ProviderSettings;
import dev.sluice.config.Proxy;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.core.MultiMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a provider's key and its proxy's password out of answers, which callers see and Sluice stores. */
public final class Secrets {
    /** A shorter key is a placeholder such as "ollama", which an answer may hold by chance. */
    private static final int SHORTEST_REAL_KEY = 20;

    private static final int SHORTEST_KEY_IN_AN_ERROR = 6;

    /** No encoder changes {@code core}, so a text without it is spared the pattern. */
    private record Secret(String core, Pattern spellings) {
        static Secret of(String text) {
            String core = Stream.of(text.split("[^A-Za-z0-9]"))
                    .max(Comparator.comparingInt(String::length))
                    .orElse("");
            return new Secret(
                    core,
                    Pattern.compile(text.chars().mapToObj(Secret::spellingsOf).collect(joining())));
        }

        /** As it is, escaped for JSON, or escaped for a URL. */
        private static String spellingsOf(int letter) {
            return Character.isLetterOrDigit(letter)
                    ? Character.toString(letter)
                    : "(?i:\\\\{0,3}\\x{%1$x}|\\\\{1,2}u%1$04x|%%%1$02x)".formatted(letter);
        }

        String removedFrom(String text) {
            return text.contains(core) ? spellings.matcher(text).replaceAll("[key]") : text;
        }
    }

    private final List<Secret> anywhere = new ArrayList<>();
    private final List<Secret> inErrors = new ArrayList<>();

    Secrets(ProviderSettings settings, Collection<String> keys, @Nullable Proxy proxy) {
        keys.stream()
                .filter(key -> key.length() >= SHORTEST_REAL_KEY)
                .map(Secret::of)
                .forEach(anywhere::add);
        // A proxy's error page may quote the request's headers.
        Stream.concat(keys.stream(), proxy == null ? Stream.empty() : proxy.secrets().stream())
                .filter(secret -> secret.length() >= SHORTEST_KEY_IN_AN_ERROR)
                .map(Secret::of)
                .forEach(inErrors::add);
        // Some gateways take their key in the query, and an error may quote the URL.
        String query = settings.baseUrl().getRawQuery();
        if (query != null) {
            new QueryStringDecoder(query.replace("+", "%2B"), false)
                    .parameters().values().stream()
                            .flatMap(List::stream)
                            .filter(value -> value.length() >= SHORTEST_REAL_KEY)
                            .forEach(value -> inErrors.add(Secret.of(value)));
        }
    }

    /** Removes the headers that repeat the key. */
    void removeFrom(MultiMap headers) {
        for (Secret secret : anywhere) {
            headers.entries().stream()
                    .filter(header -> !secret.removedFrom(header.getValue()).equals(header.getValue()))
                    .forEach(header -> headers.remove(header.getKey()));
        }
    }

    /** Returns the same array if it held no secret. */
    public byte[] removedFrom(byte[] body, boolean error) {
        List<Secret> secrets = error ? inErrors : anywhere;
        if (secrets.isEmpty()) {
            return body;
        }
        String original = new String(body, ISO_8859_1);
        String clean = original;
        for (Secret secret : secrets) {
            clean = secret.removedFrom(clean);
        }
        return clean.equals(original) ? body : clean.getBytes(ISO_8859_1);
    }
}
