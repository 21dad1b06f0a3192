package dev.sluice.request.prices;

import dev.sluice.model.Price;
import dev.sluice.provider.transport.Provider;
import dev.sluice.store.Commits;
import dev.sluice.store.ledger.PriceTable;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds a model's price at a provider. Any thread may ask. */
public final class PriceBook {
    private final Commits store;

    public PriceBook(Commits store) {
        this.store = store;
    }

    /** Lets each provider answer for its own prices. */
    public void serve(List<Provider> providers) {
        providers.forEach(provider -> provider.usePrices(model -> find(provider, model)));
    }

    private @Nullable Price find(Provider provider, String model) {
        Map<PriceTable.Key, PriceTable.Stored> set = store.controls().prices();
        PriceTable.Stored own =
                set.getOrDefault(new PriceTable.Key(model, provider.name()), set.get(new PriceTable.Key(model, "")));
        return own == null ? null : own.price();
    }
}
