package dev.sluice.request.prices;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.config.ProviderSettings;
import dev.sluice.model.Price;
import dev.sluice.model.PriceParser;
import dev.sluice.provider.transport.Provider;
import dev.sluice.request.prices.SourcedPrice.PriceSource;
import dev.sluice.store.Commits;
import dev.sluice.store.ledger.PriceTable;
import dev.sluice.store.ledger.PriceTable.Stored;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a model's price at a provider: one set through the API for that provider or else for all, then one from the
 * operator's file, then the provider's list price. Any thread may ask.
 */
public final class PriceBook {
    private static final String ANY_MODEL = "*";
    private static final String DEMO_PRICE = """
            {"input": 1, "cachedInput": 0.25, "output": 4, "flex": 0.5, "batch": 0.5, "maxOutputTokens": 16384}""";

    /** What one provider's prices are looked up with. */
    private record Shelf(List<String> filePrefixes, Map<String, SourcedPrice> shipped) {}

    private final Commits store;
    private final Map<String, SourcedPrice> fromFile = new LinkedHashMap<>();
    private final Map<String, Shelf> shelves = new LinkedHashMap<>();

    public PriceBook(Commits store, @Nullable Path file) {
        this.store = store;
        if (file != null) {
            LiteLlmTable table = LiteLlmTable.read(file);
            String asOf = table.asOf().toString();
            table.prices()
                    .forEach((model, price) ->
                            fromFile.put(model, new SourcedPrice(model, null, PriceSource.FILE, asOf, price)));
        }
    }

    /** Lets each provider answer for its own prices. Called once, at start-up. */
    public void serve(List<Provider> providers) {
        for (Provider provider : providers) {
            shelves.put(
                    provider.name(),
                    new Shelf(LiteLlmTable.prefixesOf(provider.settings()), shippedFor(provider.settings())));
            provider.usePrices(model -> {
                SourcedPrice found = find(provider, model);
                return found == null ? null : found.price();
            });
        }
    }

    /** The one that applies to a model, by its name at the provider. A price may also be set under a name that has it as its alias. */
    public @Nullable SourcedPrice find(Provider provider, String model) {
        ProviderSettings settings = provider.settings();
        List<String> names = settings.aliases().isEmpty()
                ? List.of(model)
                : Stream.concat(Stream.of(model), settings.modelsNamed(model)).toList();
        SourcedPrice found = firstSet(names, provider.name());
        found = found == null ? firstSet(List.of(model), "") : found;
        found = found == null ? fixedFor(provider, model) : found;
        // A standby's alias is another model, with another price.
        return found == null && !settings.standby() ? firstSet(names, "") : found;
    }

    /** In the order of precedence. */
    public List<SourcedPrice> all() {
        List<SourcedPrice> all = new ArrayList<>();
        store.controls().prices().forEach((key, stored) -> all.add(SourcedPrice.of(key, stored)));
        all.sort(Comparator.comparing(SourcedPrice::model)
                .thenComparing(SourcedPrice::provider, Comparator.nullsLast(Comparator.naturalOrder())));
        all.addAll(fromFile.values());
        shelves.values().forEach(shelf -> all.addAll(shelf.shipped().values()));
        return all;
    }

    private @Nullable SourcedPrice firstSet(List<String> models, String provider) {
        Map<PriceTable.Key, Stored> set = store.controls().prices();
        for (String model : models) {
            var key = new PriceTable.Key(model, provider);
            Stored stored = set.get(key);
            if (stored != null) {
                return SourcedPrice.of(key, stored);
            }
        }
        return null;
    }

    private @Nullable SourcedPrice fixedFor(Provider provider, String model) {
        Shelf shelf = Objects.requireNonNull(shelves.get(provider.name()));
        for (String prefix : fromFile.isEmpty() ? List.<String>of() : shelf.filePrefixes()) {
            SourcedPrice found = fromFile.get(prefix + model);
            if (found != null) {
                return found;
            }
        }
        SourcedPrice exact = shelf.shipped().get(provider.settings().simulated() ? ANY_MODEL : model);
        return exact != null || shelf.shipped().isEmpty()
                ? exact
                : shelf.shipped().get(ListPrices.familyOf(model));
    }

    private static Map<String, SourcedPrice> shippedFor(ProviderSettings provider) {
        if (provider.simulated()) {
            Price price = PriceParser.parse(DEMO_PRICE.getBytes(UTF_8));
            return Map.of(ANY_MODEL, new SourcedPrice(ANY_MODEL, provider.name(), PriceSource.DEMO, null, price));
        }
        Map<String, SourcedPrice> shipped = new LinkedHashMap<>();
        ListPrices.at(provider.baseUrl())
                .forEach((model, price) -> shipped.put(
                        model,
                        new SourcedPrice(
                                model, provider.name(), PriceSource.LIST, ListPrices.AS_OF.toString(), price)));
        return shipped;
    }
}
