package dev.sluice.request.prices;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Price;
import dev.sluice.model.PriceParser;
import dev.sluice.support.json.Json;
import java.math.BigDecimal;
import java.net.URI;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The list prices of the main models, as pydantic's genai-prices 0.1.13 (MIT) had them on {@link #AS_OF}, with the changes
 * that it announced up to 2027-01-01. All three providers halve them in a batch, and OpenAI and Google for flex too.
 *
 * <p>A line has a model and its {@link #RATES}. After a {@code >} come a number of input tokens and the rates past it.
 */
final class ListPrices {
    static final LocalDate AS_OF = LocalDate.of(2026, 10, 15);

    private static final List<String> RATES = List.of("input", "output", "cachedInput", "cacheWrite", "cacheWrite1h");
    private static final BigDecimal HALF = new BigDecimal("0.5");
    private static final Pattern AROUND_FAMILY = Pattern.compile("^models/|-\\d{4}-?\\d\\d-?\\d\\d$");

    private static final String OPENAI = """
            gpt-4.1                 2      8      0.5
            gpt-4.1-mini            0.4    1.6    0.1
            gpt-4.1-nano            0.1    0.4    0.025
            gpt-4o                  2.5    10     1.25
            gpt-4o-2024-05-13       5      15
            gpt-4o-mini             0.15   0.6    0.075
            gpt-5                   1.25   10     0.125
            gpt-5-mini              0.25   2      0.025
            gpt-5-nano              0.05   0.4    0.005
            gpt-5-pro               15     120
            gpt-5.1                 1.25   10     0.125
            gpt-5.2                 1.75   14     0.175
            gpt-5.2-pro             21     168
            gpt-5.4                 2.5    15     0.25          > 272000  5      22.5   0.5
            gpt-5.4-mini            0.75   4.5    0.075
            gpt-5.4-nano            0.2    1.25   0.02
            gpt-5.4-pro             30     180                  > 272000  60     270
            gpt-5.5                 5      30     0.5           > 272000  10     45     1
            gpt-5.5-pro             30     180                  > 272000  60     270
            gpt-5.6-luna            0.2    1.2    0.02   0.25   > 272000  0.4    1.8    0.04   0.5
            gpt-5.6-sol             4      20     0.4    5      > 272000  8      30     0.8    10
            gpt-5.6-terra           2      12     0.2    2.5    > 272000  4      18     0.4    5
            gpt-6-astra             10     50     1      12.5   > 272000  20     75     2      25
            gpt-6-luna              0.1    0.5    0.01   0.125  > 272000  0.2    0.75   0.02   0.25
            gpt-6-sol               2      10     0.2    2.5    > 272000  4      15     0.4    5
            gpt-6.1-sol             2      10     0.1    2.5    > 272000  4      15     0.2    5
            o1                      15     60     7.5
            o3                      2      8      0.5
            o3-mini                 1.1    4.4    0.55
            o3-pro                  20     80
            o4-mini                 1.1    4.4    0.275
            text-embedding-3-large  0.13
            text-embedding-3-small  0.02
            text-embedding-ada-002  0.1
            """;

    private static final String ANTHROPIC = """
            claude-fable-5          10     50     1      12.5   20
            claude-fable-5-1        10     50     0.25   12.5   20
            claude-haiku-4-5        1      5      0.1    1.25   2
            claude-haiku-5-5        0.1    0.5    0.01   0.125  0.2    > 100000  0.5    2.5    0.05   0.625  1
            claude-opus-4-1         15     75     1.5    18.75  30
            claude-opus-4-5         5      25     0.5    6.25   10
            claude-opus-4-6         5      25     0.5    6.25   10
            claude-opus-4-7         5      25     0.5    6.25   10
            claude-opus-4-8         5      25     0.5    6.25   10
            claude-opus-5           5      25     0.5    6.25   10
            claude-opus-5-5         4      20     0.2    5      8
            claude-sonnet-4-5       3      15     0.3    3.75   6      > 200000  6      22.5   0.6    7.5    12
            claude-sonnet-4-6       3      15     0.3    3.75   6
            claude-sonnet-5         2      10     0.2    2.5    4
            claude-sonnet-5-5       2      10     0.1    2.5    4
            """;

    private static final String GEMINI = """
            gemini-2.5-flash        0.3    2.5    0.03
            gemini-2.5-flash-lite   0.1    0.4    0.01
            gemini-2.5-pro          1.25   10     0.125  > 200000  2.5    15     0.25
            gemini-3-flash-preview  0.5    3      0.05
            gemini-3.1-flash-lite   0.25   1.5    0.025
            gemini-3.1-pro-preview  2      12     0.2    > 200000  4      18     0.4
            gemini-3.5-flash        1.5    9      0.15
            gemini-3.5-flash-lite   0.3    2.5    0.03
            gemini-3.6-flash        1.5    7.5    0.15
            gemini-3.7-flash        1.5    7.5    0.15
            gemini-3.8-flash        1.5    7.5    0.15
            gemini-4-argon          4      20     0.2
            gemini-embedding-001    0.15
            """;

    private ListPrices() {}

    /** By model. Whoever serves the same names at another address has prices of their own. */
    static Map<String, Price> at(URI address) {
        return switch (hostOf(address)) {
            case "api.openai.com" -> read(OPENAI, HALF);
            case "api.anthropic.com" -> read(ANTHROPIC, BigDecimal.ONE);
            case "generativelanguage.googleapis.com" -> read(GEMINI, HALF);
            default -> Map.of();
        };
    }

    /** The name without a snapshot's date, and without the prefix that Google's names may have. */
    static String familyOf(String model) {
        return AROUND_FAMILY.matcher(model).replaceAll("");
    }

    static String hostOf(URI address) {
        return address.getRawAuthority().toLowerCase(Locale.ROOT).replaceFirst("\\.?(:443)?$", "");
    }

    private static Map<String, Price> read(String table, BigDecimal flex) {
        Map<String, Price> prices = new LinkedHashMap<>();
        table.lines().forEach(line -> {
            String[] halves = line.split(" *> ", -1);
            ObjectNode price = Json.MAPPER.createObjectNode().put("flex", flex).put("batch", HALF);
            if (halves.length > 1) {
                ObjectNode longPrompt = price.putObject("longPrompt");
                longPrompt.put("above", Long.parseLong(readRates(halves[1], longPrompt)));
            }
            String model = readRates(halves[0], price);
            prices.put(model, PriceParser.parse(Json.bytes(price)));
        });
        return prices;
    }

    /** Returns the word before them. */
    private static String readRates(String words, ObjectNode into) {
        String[] each = words.split(" +", -1);
        for (int i = 1; i < each.length; i++) {
            into.put(RATES.get(i - 1), new BigDecimal(each[i]));
        }
        return each[0];
    }
}
