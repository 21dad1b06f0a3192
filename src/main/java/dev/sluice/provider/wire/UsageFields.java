package dev.sluice.provider.wire;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.Money;
import dev.sluice.model.Usage;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import org.jspecify.annotations.Nullable;

/** Reads an answer's {@code usage} object, in the dialect of chat completions, responses or Anthropic's messages. */
final class UsageFields {
    private static final long MOST_TOKENS = Integer.MAX_VALUE;
    private static final double MOST_DOLLARS = 1e6;

    /** Providers compute costs in binary, and the digits past these are noise. */
    private static final MathContext COST_DIGITS = new MathContext(15);

    private long input = -1;
    private long output = -1;
    private long total = -1;
    private long cached;
    private long cacheWrite;
    private long hourCacheWrite;
    private long reasoning;
    private boolean audio;
    private boolean chatDialect;
    private boolean anthropicCache;
    private boolean ownKey;
    private String serviceTier = "";
    private @Nullable Money cost;
    private @Nullable Money upstreamCost;

    private UsageFields() {}

    /** Null unless the parser is at an object that counts tokens. */
    static @Nullable UsageFields read(JsonParser json) throws IOException {
        var fields = new UsageFields();
        if (json.isExpectedStartObjectToken()) {
            for (String field; (field = json.nextFieldName()) != null; json.skipChildren()) {
                json.nextToken();
                fields.readField(field, json);
            }
        }
        return fields.input >= 0 || fields.output >= 0 || fields.total >= 0 ? fields : null;
    }

    /** OpenAI names the tier beside the usage, and Anthropic within it. */
    Usage usage(String tierBeside) {
        long in = input >= 0 ? input : Math.max(0, total - Math.max(0, output));
        // Anthropic alone leaves the cache's tokens out of the input. A gateway that translates it puts them in.
        if (anthropicCache && !chatDialect && total < 0) {
            in += cached + cacheWrite;
        }
        // Gemini's and xAI's reasoning shows only in the total.
        long out = Math.max(0, Math.max(output, total - in));
        long read = Math.min(cached, in);
        long written = Math.min(cacheWrite, in - read);
        Money stated = statedCost();
        return new Usage(
                in,
                out,
                read,
                written,
                Math.min(out, Math.max(reasoning, output < 0 ? 0 : out - output)),
                stated == null ? Money.ZERO : stated,
                stated == null ? 0 : 1,
                new Usage.Terms(
                        serviceTier.isEmpty() ? tierBeside : serviceTier, Math.min(hourCacheWrite, written), audio));
    }

    /** The most of the prompt that the model can have read. Some servers count cached tokens beside the others. */
    long mostPromptTokens() {
        return Math.max(0, input) + (anthropicCache || cached > input ? cached + cacheWrite : 0);
    }

    /** With the caller's own key for the provider behind it, OpenRouter's cost is only its fee. */
    private @Nullable Money statedCost() {
        if (!ownKey || cost == null) {
            return cost;
        }
        return upstreamCost == null ? null : cost.plus(upstreamCost);
    }

    private void readField(String field, JsonParser json) throws IOException {
        switch (field) {
            case "prompt_tokens", "input_tokens" -> {
                input = Math.max(input, count(json));
                chatDialect |= field.equals("prompt_tokens");
            }
            case "completion_tokens", "output_tokens" -> output = Math.max(output, count(json));
            case "total_tokens" -> total = count(json);
            case "cache_read_input_tokens", "cache_creation_input_tokens" -> {
                anthropicCache = true;
                readDetail(field, json);
            }
            case "prompt_tokens_details",
                    "input_tokens_details",
                    "completion_tokens_details",
                    "output_tokens_details",
                    "cache_creation",
                    "cost_details" -> readDetails(json);
            case "cost" -> cost = dollars(json);
            case "is_byok" -> ownKey = json.hasToken(JsonToken.VALUE_TRUE);
            case "service_tier" -> serviceTier = json.getValueAsString("");
            default -> readDetail(field, json);
        }
    }

    private void readDetails(JsonParser json) throws IOException {
        if (json.isExpectedStartObjectToken()) {
            for (String field; (field = json.nextFieldName()) != null; json.skipChildren()) {
                json.nextToken();
                readDetail(field, json);
            }
        }
    }

    private void readDetail(String field, JsonParser json) throws IOException {
        switch (field) {
            case "cached_tokens", "cache_read_input_tokens", "prompt_cache_hit_tokens" ->
                cached = Math.max(cached, count(json));
            case "cache_write_tokens", "cache_creation_input_tokens" -> cacheWrite = Math.max(cacheWrite, count(json));
            case "ephemeral_1h_input_tokens" -> hourCacheWrite = Math.max(0, count(json));
            case "reasoning_tokens", "thinking_tokens" -> reasoning = Math.max(reasoning, count(json));
            case "audio_tokens" -> audio |= count(json) > 0;
            case "upstream_inference_cost" -> upstreamCost = dollars(json);
            default -> {}
        }
    }

    private static long count(JsonParser json) throws IOException {
        double count = numberAt(json);
        return count >= 0 && count <= MOST_TOKENS ? (long) count : -1;
    }

    private static @Nullable Money dollars(JsonParser json) throws IOException {
        double dollars = numberAt(json);
        return dollars >= 0 && dollars <= MOST_DOLLARS ? Money.of(new BigDecimal(dollars, COST_DIGITS)) : null;
    }

    private static double numberAt(JsonParser json) throws IOException {
        return json.currentToken().isNumeric() ? json.getDoubleValue() : -1;
    }
}
