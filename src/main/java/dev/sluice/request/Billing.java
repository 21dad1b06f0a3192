package dev.sluice.request;

import dev.sluice.model.Endpoint;
import dev.sluice.model.Money;
import dev.sluice.model.Price;
import dev.sluice.model.Tier;
import dev.sluice.model.Usage;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import java.math.BigDecimal;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a request cost. Null means that nobody can say. */
public final class Billing {
    /** A gateway gave up on the model behind it, which may have gone on to the end. */
    private static final Set<Integer> GATEWAY_FAILURES = Set.of(502, 504, 520, 524);

    private Billing() {}

    /** Of an answer that counts its tokens. A cost that the provider states comes before any price. */
    public static @Nullable Money costOf(Provider provider, String model, Usage usage, Tier asked) {
        if (usage.costed() > 0) {
            return usage.cost();
        }
        Price price = provider.priceOf(model);
        if (price == null || usage.terms().audio()) {
            return null;
        }
        BigDecimal factor = factorOf(price, asked, usage.terms().serviceTier());
        return factor == null ? null : price.cost(usage, factor);
    }

    /** Of any ending. */
    public static @Nullable Money costOf(
            Provider provider, String model, Endpoint endpoint, Exchange.Answer answer, Tier asked) {
        Observation seen = answer.verdict().observation();
        if (seen.usage() != null) {
            return costOf(provider, model, seen.usage(), asked);
        }
        boolean refused = (answer.status() >= 300 && !GATEWAY_FAILURES.contains(answer.status()))
                || seen.kind() == Kind.RATE_LIMITED
                || seen.kind() == Kind.NO_FLEX_CAPACITY;
        return refused || !answer.sent() || !endpoint.runsModel() ? Money.ZERO : null;
    }

    /** The tier that the answer names is the one that is billed, though a line of a batch names the ordinary one. */
    private static @Nullable BigDecimal factorOf(Price price, Tier asked, String served) {
        return switch (asked == Tier.BATCH ? "" : served) {
            case "flex" -> price.flex();
            case "priority" -> price.priority();
            case "default", "standard", "on_demand" -> BigDecimal.ONE;
            default -> price.factorOf(asked);
        };
    }
}
