package dev.sluice.request.prices;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.config.ProviderSettings;
import dev.sluice.model.PriceParser;
import dev.sluice.model.Tier;
import dev.sluice.model.Usage;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Network;
import dev.sluice.provider.transport.Provider;
import dev.sluice.request.prices.SourcedPrice.PriceSource;
import dev.sluice.store.ledger.PriceTable;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No provider here is ever connected to. */
class PriceBookTest {
    private static final String TABLE = """
            {"sample_spec": {"input_cost_per_token": 0.0, "max_output_tokens": "as the provider says"},
             "gpt-4o": {"input_cost_per_token": 3e-06, "output_cost_per_token": 1.1e-05, "max_output_tokens": 16384,
               "cache_read_input_token_cost": 7.500000000000001e-08, "input_cost_per_token_batches": 1.5e-06,
               "output_cost_per_token_batches": 5.5e-06, "input_cost_per_token_priority": 6e-06,
               "input_cost_per_token_above_200k_tokens": 6e-06, "output_cost_per_token_above_200k_tokens": 2.2e-05},
             "groq/llama": {"input_cost_per_token": 5e-08, "output_cost_per_token": 8e-08},
             "azure/gpt-4o": {"input_cost_per_token": 4e-06, "output_cost_per_token": 1e-05},
             "dall-e-3": {"input_cost_per_pixel": 4e-08},
             "broken": {"input_cost_per_token": -1}, "note": "text"}""";

    @TempDir
    Path folder;

    @AutoClose
    private SteppedStore stepped;

    @BeforeEach
    void openAStore() throws IOException {
        stepped = new SteppedStore(StoreKind.SQLITE);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
        https://api.openai.com/v1, gpt-4o-mini, 0.15
        https://API.openai.com:443/v1, gpt-4o-mini-2024-07-18, 0.15
        https://api.openai.com/v1, gpt-4o-2024-05-13, 5
        https://api.openai.com/v1, gpt-4o-audio-preview,
        https://api.openai.com/v1, claude-haiku-4-5,
        https://api.anthropic.com/v1, claude-haiku-4-5-20251001, 1
        https://generativelanguage.googleapis.com/v1beta/openai, models/gemini-2.5-flash, 0.3
        https://api.openai.com.example.org/v1, gpt-4o-mini,
        https://house.openai.azure.com/openai/v1, gpt-4o-mini,
        http://127.0.0.1:9/v1, gpt-4o-mini,
        """)
    void listPricesHoldOnlyAtTheirProvidersOwnAddress(String address, String model, @Nullable String input) {
        assertThat(inputOf(find(null, Map.of("base-url", address), model))).isEqualTo(input);
    }

    @Test
    void aListPriceIsDatedAndKnowsLongPromptsAndCacheWrites() {
        SourcedPrice luna = find(null, Map.of("base-url", "https://api.openai.com/v1"), "gpt-5.6-luna");

        assertThat(luna.source()).isEqualTo(PriceSource.LIST);
        assertThat(luna.asOf()).isEqualTo("2026-10-15");
        assertThat(luna.price().cost(new Usage(1_000_000, 1_000_000), Tier.BATCH))
                .hasToString("$1.1");
        // All of the input may be written to the cache, at the long prompt's rate.
        assertThat(luna.price().most(1_000_000, 1_000_000, Tier.STANDARD)).hasToString("$2.3");
    }

    @Test
    void theDemoHasAPriceForAnyModel() {
        assertThat(find(null, Map.of("base-url", "http://127.0.0.1:9/v1", "simulated", "true"), "any")
                        .source())
                .isEqualTo(PriceSource.DEMO);
    }

    @Test
    void theFileComesBeforeTheListAndFindsAModelUnderItsProvider() throws IOException {
        Path file = Files.writeString(folder.resolve("prices.json"), TABLE);

        assertThat(Json.tree(Json.bytes(find(file, Map.of("base-url", "https://api.openai.com/v1"), "gpt-4o")
                        .price())))
                .isEqualTo(Bodies.parse("""
                {"input": 3, "cachedInput": 0.075, "cacheWrite": 3, "cacheWrite1h": 3, "output": 11,
                 "longPrompt": {"above": 200000, "input": 6, "cachedInput": 6, "cacheWrite": 6, "cacheWrite1h": 6, "output": 22},
                 "flex": 1, "batch": 0.5, "priority": 2, "maxOutputTokens": 16384}"""));
        assertThat(inputOf(find(file, Map.of("base-url", "https://api.groq.com/openai/v1"), "llama")))
                .isEqualTo("0.05");
        assertThat(inputOf(find(file, Map.of("base-url", "https://house.openai.azure.com/openai/v1"), "gpt-4o")))
                .isEqualTo("4");
        assertThat(find(file, Map.of("base-url", "http://127.0.0.1:9/v1"), "llama"))
                .isNull();
        assertThat(new PriceBook(stepped.store, file).all())
                .map(SourcedPrice::model)
                .containsExactly("azure/gpt-4o", "gpt-4o", "groq/llama");
    }

    @Test
    void aFileThatIsOfNoUseStopsTheStart() throws IOException {
        Path file = folder.resolve("prices.json");
        assertThatThrownBy(() -> new PriceBook(stepped.store, file))
                .hasMessageStartingWith("SLUICE_PRICES_FILE cannot be read");
        for (String content : List.of(TABLE.substring(0, 500), "", "[1]", "{\"gpt-4o\": {\"input\": 2}}", "<html>")) {
            Files.writeString(file, content);
            assertThatThrownBy(() -> new PriceBook(stepped.store, file))
                    .as(content)
                    .hasMessageStartingWith("SLUICE_PRICES_FILE ");
        }
    }

    @Test
    void aPriceSetUnderTheCallersNameHoldsForAnAliasButNotAtAStandby() {
        stepped.write(tx -> PriceTable.save(
                tx, new PriceTable.Key("house", ""), PriceParser.parse("{\"input\": 7}".getBytes(UTF_8))));
        Map<String, String> member = Map.of("base-url", "http://127.0.0.1:9/v1", "aliases", "house=prod");
        Map<String, String> standby = new HashMap<>(member);
        standby.put("standby", "true");

        assertThat(inputOf(find(null, member, "prod"))).isEqualTo("7");
        assertThat(find(null, standby, "prod")).isNull();
    }

    private @Nullable SourcedPrice find(@Nullable Path file, Map<String, String> settings, String model) {
        var book = new PriceBook(stepped.store, file);
        List<Provider> providers =
                new Providers(List.of(ProviderSettings.of("p", settings)), Network.direct(stepped.vertx)).all();
        book.serve(providers);
        return book.find(providers.get(0), model);
    }

    private static @Nullable String inputOf(@Nullable SourcedPrice found) {
        return found == null ? null : found.price().rates().input().toPlainString();
    }
}
