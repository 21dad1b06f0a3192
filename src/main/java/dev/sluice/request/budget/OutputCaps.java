package dev.sluice.request.budget;

import dev.sluice.model.Endpoint;
import dev.sluice.provider.transport.Provider;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** Which field each provider takes an output cap in, and how large a cap, as far as its refusals have shown. */
final class OutputCaps {
    static final String MAX_TOKENS = "max_tokens";
    static final String MAX_COMPLETION_TOKENS = "max_completion_tokens";
    static final String MAX_OUTPUT_TOKENS = "max_output_tokens";

    /** Of one answer. */
    record Bounds(long longestAnswer, long largestCap) {
        static final Bounds UNKNOWN = new Bounds(Integer.MAX_VALUE, Integer.MAX_VALUE);

        Bounds and(Bounds other) {
            return new Bounds(Math.min(longestAnswer, other.longestAnswer), Math.min(largestCap, other.largestCap));
        }
    }

    private record Route(String provider, String model) {}

    /** OpenAI's reasoning models refuse {@code max_tokens}, also behind a gateway. Some other servers know no other. */
    private static final Pattern REASONING_MODEL = Pattern.compile("(?:^|/)(?:o\\d|gpt-[5-9])");

    private static final Pattern NUMBER = Pattern.compile("(?<![\\w.])\\d{4,9}(?!\\w)");

    /** Every model takes this much, so a refusal of less is about the one prompt. */
    private static final long SMALLEST_LIMIT = 2048;

    private final Map<Route, String> chatFields = new ConcurrentHashMap<>();
    private final Map<String, Bounds> bounds = new ConcurrentHashMap<>();

    Bounds boundsOf(String model) {
        return bounds.getOrDefault(model, Bounds.UNKNOWN);
    }

    /** For a request that has no cap of its own. {@code model} is the model's name at the provider. */
    String fieldFor(Endpoint endpoint, Provider provider, String model) {
        if (endpoint != Endpoint.CHAT) {
            return endpoint == Endpoint.RESPONSES ? MAX_OUTPUT_TOKENS : MAX_TOKENS;
        }
        URI url = provider.settings().baseUrl();
        boolean openAi = "api.openai.com".equals(url.getHost())
                || Provider.isAzureOpenAi(url)
                || REASONING_MODEL.matcher(model).find();
        return chatFields.getOrDefault(new Route(provider.name(), model), openAi ? MAX_COMPLETION_TOKENS : MAX_TOKENS);
    }

    /** A chat request's field was unknown there. Returns whether the other one is left to try. */
    boolean refusedField(Provider provider, String model, String field) {
        String other = field.equals(MAX_TOKENS) ? MAX_COMPLETION_TOKENS : MAX_TOKENS;
        return chatFields
                .computeIfAbsent(new Route(provider.name(), model), first -> other)
                .equals(other);
    }

    /**
     * A cap was too large, for the model's answers or for its context. Either way no answer is longer than that cap and
     * the prompt together. The next cap is the limit that the message names, or else half. Returns whether there is one.
     */
    boolean refusedSize(String model, long cap, long mostInput, String message) {
        long next = NUMBER.matcher(message)
                .results()
                .mapToLong(number -> Long.parseLong(number.group()))
                .filter(number -> number >= SMALLEST_LIMIT && number < cap)
                .max()
                .orElse(cap / 2);
        if (next < SMALLEST_LIMIT) {
            return false;
        }
        bounds.merge(model, new Bounds(cap + mostInput, next), Bounds::and);
        return true;
    }
}
