package dev.sluice.request.prices;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.config.ProviderSettings;
import dev.sluice.config.Source;
import dev.sluice.model.Price;
import dev.sluice.model.PriceParser;
import dev.sluice.provider.transport.Provider;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * LiteLLM's {@code model_prices_and_context_window.json}, whose rates are binary fractions of a dollar a token.
 *
 * @param prices by its keys, which are models' names, many behind LiteLLM's name for a provider
 * @param asOf when the file was last changed
 */
record LiteLlmTable(Map<String, Price> prices, LocalDate asOf) {
    private static final String SETTING = "sluice.prices-file";
    private static final String INPUT = "input_cost_per_token";
    private static final String OUTPUT = "output_cost_per_token";
    private static final Pattern LONG_PROMPT = Pattern.compile(INPUT + "(_above_(\\d{1,6})k_tokens)");

    private static final Map<String, String> RATES = Map.of(
            "input", INPUT,
            "output", OUTPUT,
            "cachedInput", "cache_read_input_token_cost",
            "cacheWrite", "cache_creation_input_token_cost",
            "cacheWrite1h", "cache_creation_input_token_cost_above_1hr");

    private static final Map<String, String> FACTORS =
            Map.of("flex", "_flex", "batch", "_batches", "priority", "_priority");

    private static final Map<String, String> PREFIX_BY_HOST = Map.of(
            "generativelanguage.googleapis.com", "gemini",
            "api.groq.com", "groq",
            "openrouter.ai", "openrouter",
            "api.mistral.ai", "mistral",
            "api.deepseek.com", "deepseek",
            "api.together.xyz", "together_ai",
            "api.together.ai", "together_ai",
            "api.fireworks.ai", "fireworks_ai",
            "api.cerebras.ai", "cerebras",
            "api.x.ai", "xai");

    /** A file that is of no use stops the start, since going on would leave costs wrong or unknown unnoticed. */
    static LiteLlmTable read(Path file) {
        Map<String, Price> prices = new TreeMap<>();
        try (JsonParser json = Json.FACTORY.createParser(file.toFile())) {
            json.nextToken();
            JsonFields.readFields(json, (model, entry) -> {
                Price price = priceOf(Json.subtree(entry));
                if (price != null && !model.equals("sample_spec")) {
                    prices.put(model, price);
                }
            });
            if (prices.isEmpty()) {
                throw Source.wrong(
                        SETTING, "must be LiteLLM's table of prices, but no model in it has an " + INPUT + ".");
            }
            return new LiteLlmTable(
                    prices, LocalDate.ofInstant(Files.getLastModifiedTime(file).toInstant(), ZoneOffset.UTC));
        } catch (JsonProcessingException e) {
            throw Source.wrong(SETTING, "cannot be used. " + Json.refusal(e).detail());
        } catch (IOException e) {
            throw Source.wrong(SETTING, "cannot be read: " + e.getMessage());
        }
    }

    /** What may stand before a model's name at this provider, in the order in which to try it. */
    static List<String> prefixesOf(ProviderSettings provider) {
        String known = Provider.isAzureOpenAi(provider.baseUrl())
                ? "azure"
                : PREFIX_BY_HOST.get(ListPrices.hostOf(provider.baseUrl()));
        String named = provider.name().replace('-', '_') + "/";
        return known == null ? List.of(named, "") : List.of(known + "/", named, "");
    }

    /** Null for an entry that is priced by something other than tokens, or absurdly. */
    private static @Nullable Price priceOf(JsonNode entry) {
        ObjectNode price = rates(entry, "");
        entry.fieldNames().forEachRemaining(field -> {
            Matcher size = LONG_PROMPT.matcher(field);
            if (size.matches()) {
                price.set("longPrompt", rates(entry, size.group(1)).put("above", Long.parseLong(size.group(2)) * 1000));
            }
        });
        FACTORS.forEach((tier, suffix) -> {
            // Where the two differ, the dearer keeps a budget safe.
            double factor = Math.max(ratio(entry, INPUT, suffix), ratio(entry, OUTPUT, suffix));
            if (factor >= 0) {
                price.put(tier, BigDecimal.valueOf(factor).setScale(Price.FACTOR_DECIMALS, RoundingMode.HALF_EVEN));
            }
        });
        if (entry.path("max_output_tokens").asInt() > 0) {
            price.put("maxOutputTokens", entry.path("max_output_tokens").asInt());
        }
        try {
            return PriceParser.parse(Json.bytes(price));
        } catch (ApiError unusable) {
            return null;
        }
    }

    private static ObjectNode rates(JsonNode entry, String suffix) {
        ObjectNode rates = Json.MAPPER.createObjectNode();
        RATES.forEach((rate, key) -> {
            double perToken = entry.path(key + suffix).asDouble(Double.NaN);
            if (Double.isFinite(perToken)) {
                rates.put(
                        rate,
                        BigDecimal.valueOf(perToken)
                                .movePointRight(Price.MILLION)
                                .setScale(Price.RATE_DECIMALS, RoundingMode.HALF_EVEN));
            }
        });
        return rates;
    }

    /** Negative if the entry does not give both. */
    private static double ratio(JsonNode entry, String key, String suffix) {
        double ratio =
                entry.path(key + suffix).asDouble(Double.NaN) / entry.path(key).asDouble(Double.NaN);
        return Double.isFinite(ratio) ? ratio : -1;
    }
}
