package dev.sluice.request.budget;

import dev.sluice.model.Price;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.provider.routing.Pool;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Provider;
import java.util.ArrayList;
import java.util.List;

/** Works out the most that a request could use, before it is known which provider will serve it. */
public final class Quotes {
    /** Stands for the longest answer of a model whose price does not give one: the most that current models allow. */
    public static final long LONGEST_ANSWER = 128_000;

    final OutputCaps caps = new OutputCaps();

    final Providers providers;

    public Quotes(Providers providers) {
        this.providers = providers;
    }

    Quote of(RequestEstimate request) {
        String model = request.model();
        TokenDemand demand = request.demand();
        List<Price> prices = new ArrayList<>(1);
        boolean priced = true;
        long longest = 0;
        Pool pool = providers.pool(model);
        List<Provider> members = pool == null
                ? List.of()
                : pool.members().stream()
                        .filter(member -> pool.admits(member, request))
                        .toList();
        for (Provider member : members) {
            Price price = member.priceOf(member.settings().nameFor(model));
            if (price == null || (price.rates().output() == null && demand.outputCap() != 0)) {
                priced = false;
            } else {
                prices.add(price);
            }
            Long stated = price == null ? null : price.maxOutputTokens();
            longest = Math.max(longest, stated == null ? LONGEST_ANSWER : stated);
        }
        OutputCaps.Bounds learned = caps.boundsOf(model);
        return new Quote(
                request,
                demand.mostOutput(Math.min(longest, learned.longestAnswer())),
                demand.mostOutput(learned.largestCap()),
                priced ? prices : null);
    }
}
