package dev.sluice.model;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.Price.LongPrompt;
import dev.sluice.model.Price.Rates;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a {@link Price} in the form that the API takes and the store keeps. */
public final class PriceParser {
    private static final int HIGHEST_RATE = 100_000;
    private static final int HIGHEST_FACTOR = 10;

    private final Map<String, BigDecimal> rates = new HashMap<>();
    private final Map<String, BigDecimal> longRates = new HashMap<>();
    private BigDecimal flex = BigDecimal.ONE;
    private BigDecimal batch = BigDecimal.ONE;
    private @Nullable BigDecimal priority;
    private @Nullable Long maxOutputTokens;
    private long above;

    private PriceParser() {}

    public static Price parse(byte[] json) {
        var parser = new PriceParser();
        JsonFields.readObject(json, 0, json.length, "A price", parser::readField);
        return parser.price();
    }

    private void readField(String field, JsonParser json) throws IOException {
        if (json.hasToken(JsonToken.VALUE_NULL)) {
            return;
        }
        switch (field) {
            case "flex" -> flex = decimal(field, json, 1, Price.FACTOR_DECIMALS);
            case "batch" -> batch = decimal(field, json, 1, Price.FACTOR_DECIMALS);
            case "priority" -> priority = decimal(field, json, HIGHEST_FACTOR, Price.FACTOR_DECIMALS);
            case "maxOutputTokens" -> maxOutputTokens = JsonFields.whole(json, 1, Integer.MAX_VALUE);
            case "longPrompt" -> readLongPrompt(json);
            default -> readRate(rates, "", field, json);
        }
    }

    private void readLongPrompt(JsonParser json) throws IOException {
        JsonFields.startOfObject(json);
        JsonFields.readFields(json, (field, value) -> {
            if (field.equals("above")) {
                above = JsonFields.whole(value, 1, Integer.MAX_VALUE);
            } else if (!value.hasToken(JsonToken.VALUE_NULL)) {
                readRate(longRates, "longPrompt.", field, value);
            }
        });
        if (above == 0) {
            throw ApiError.badField("longPrompt.above", "is required: the input tokens past which these rates apply");
        }
    }

    private static void readRate(Map<String, BigDecimal> into, String prefix, String field, JsonParser json)
            throws IOException {
        switch (field) {
            case "input", "cachedInput", "cacheWrite", "cacheWrite1h", "output" ->
                into.put(field, decimal(prefix + field, json, HIGHEST_RATE, Price.RATE_DECIMALS));
            default -> throw JsonFields.unknown(prefix + field, "a price");
        }
    }

    private static BigDecimal decimal(String field, JsonParser json, int most, int decimals) throws IOException {
        try {
            if (json.currentToken().isNumeric()) {
                BigDecimal number = json.getDecimalValue().stripTrailingZeros();
                if (number.signum() >= 0
                        && number.compareTo(BigDecimal.valueOf(most)) <= 0
                        && number.scale() <= decimals) {
                    return number;
                }
            }
        } catch (NumberFormatException | ArithmeticException exponentOutOfRange) {
            // Refused below, like any other number that is out of range.
        }
        throw ApiError.badField(
                field, "must be a number from 0 to " + most + ", with at most " + decimals + " decimals");
    }

    private Price price() {
        return new Price(
                ratesOf(rates, "", null),
                above == 0 ? null : new LongPrompt(above, ratesOf(longRates, "longPrompt.", rates.get("output"))),
                flex,
                batch,
                priority,
                maxOutputTokens);
    }

    private static Rates ratesOf(Map<String, BigDecimal> given, String prefix, @Nullable BigDecimal usualOutput) {
        BigDecimal input = given.get("input");
        if (input == null) {
            throw ApiError.badField(prefix + "input", "is required, in dollars a million tokens");
        }
        BigDecimal output = given.getOrDefault("output", usualOutput);
        BigDecimal cacheWrite = given.getOrDefault("cacheWrite", input);
        return new Rates(
                input,
                given.getOrDefault("cachedInput", input),
                cacheWrite,
                given.getOrDefault("cacheWrite1h", cacheWrite),
                output);
    }
}
