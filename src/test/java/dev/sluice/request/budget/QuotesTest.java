package dev.sluice.request.budget;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.config.ProviderSettings;
import dev.sluice.model.Budget.Unit;
import dev.sluice.model.Endpoint;
import dev.sluice.model.PriceParser;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.Tier;
import dev.sluice.model.TokenDemand;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Network;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing is sent to these providers. */
class QuotesTest {
    /** A token at a dollar a million, in a budget's units. */
    private static final long MICRO = 1_000_000;

    private final Vertx vertx = Vertx.vertx();
    private final Providers pool = new Providers(
            List.of(
                    ProviderSettings.of("main", Map.of("base-url", "http://127.0.0.1:9/v1", "models", "m")),
                    ProviderSettings.of(
                            "spare",
                            Map.of(
                                    "base-url",
                                    "http://127.0.0.1:9/v1",
                                    "models",
                                    "m",
                                    "aliases",
                                    "m=big",
                                    "standby",
                                    "true"))),
            Network.direct(vertx));
    private final Quotes quotes = new Quotes(pool);

    @AfterEach
    void close() {
        vertx.close();
    }

    @Test
    void aPoolIsQuotedAtItsDearestMemberAndItsLongestAnswer() {
        price("main", "m", "{\"input\": 10, \"output\": 1, \"maxOutputTokens\": 9000}");
        price("spare", "big", "{\"input\": 1, \"output\": 10, \"maxOutputTokens\": 4000}");

        Quote quote = quotes.of(new RequestEstimate("m", new TokenDemand(25, TokenDemand.UNCAPPED), 100));

        assertThat(quote.longestOutput()).isEqualTo(9000);
        assertThat(quote.most(Unit.MONEY, 20)).isEqualTo(1020 * MICRO);
        assertThat(quote.most(Unit.MONEY, 500)).isEqualTo(5100 * MICRO);
        assertThat(quote.outputFor(Unit.MONEY, 5109 * MICRO, 16)).isEqualTo(500);
    }

    @Test
    void oneMemberWithoutAPriceLeavesThePoolWithout() {
        price("main", "m", "{\"input\": 1, \"output\": 1}");

        assertThat(quotes.of(new RequestEstimate("m", new TokenDemand(25, 10), 100))
                        .prices())
                .isNull();
    }

    @ParameterizedTest
    @CsvSource({"STANDARD, 400", "FLEX, 400", "BATCH, 100"})
    void onlyABatchIsSureOfItsTier(Tier tier, long micros) {
        String price = "{\"input\": 1, \"output\": 10, \"flex\": 0.5, \"batch\": 0.5, \"priority\": 2}";
        price("main", "m", price);
        price("spare", "big", price);

        Quote quote = quotes.of(new RequestEstimate("m", new TokenDemand(25, 10, tier), 100));

        assertThat(quote.most(Unit.MONEY, 10)).isEqualTo(micros * MICRO);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "one"              | 20
            [1, 2, 3]          | 20
            ["a", "b", "c"]    | 60
            [[1, 2], [3]]      | 40
            """)
    void aCompletionCountsAnAnswerForEachPromptAndChoice(String prompt, long output) {
        byte[] body = ("{\"model\": \"m\", \"n\": 2, \"max_tokens\": 10, \"prompt\": " + prompt + "}").getBytes(UTF_8);

        Quote quote = quotes.of(RequestShape.of(body).target(Endpoint.COMPLETIONS, body.length, "model"));

        assertThat(quote.longestOutput()).isEqualTo(output);
    }

    private void price(String provider, String model, String json) {
        pool.named(provider).usePrices(asked -> asked.equals(model) ? PriceParser.parse(json.getBytes(UTF_8)) : null);
    }
}
