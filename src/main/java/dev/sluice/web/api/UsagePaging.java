package dev.sluice.web.api;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingLong;

import dev.sluice.model.Names;
import dev.sluice.model.Tenant;
import dev.sluice.store.ledger.UsageTable.Dimension;
import dev.sluice.store.ledger.UsageTable.Total;
import dev.sluice.support.ApiError;
import dev.sluice.support.WholeNumbers;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Searches, sorts and pages sums of usage. Those that tie stay in the order of their labels. */
record UsagePaging(String part, Comparator<Total> order, long skipped, long limit) {
    private static final int MOST_IN_A_PAGE = 1000;

    /** {@code next} is null at the end. */
    record Page(List<Total> totals, @Nullable String next) {}

    static UsagePaging parse(
            @Nullable String search, @Nullable String order, @Nullable String after, @Nullable String limit) {
        return new UsagePaging(
                search == null ? "" : Names.check("search", search).toLowerCase(Locale.ROOT),
                orderOf(order == null ? "name" : order),
                WholeNumbers.parse("after", after, 0, Integer.MAX_VALUE, 0),
                WholeNumbers.parse("limit", limit, 1, MOST_IN_A_PAGE, Integer.MAX_VALUE));
    }

    private static Comparator<Total> orderOf(String name) {
        return switch (name) {
            case "name" -> comparingLong(total -> 0);
            case "newest" ->
                comparing((Total total) -> total.labels().getOrDefault(Dimension.DAY, ""))
                        .reversed();
            case "requests" -> comparingLong(total -> -total.requests());
            case "inputTokens" -> comparingLong(total -> -total.usage().inputTokens());
            case "outputTokens" -> comparingLong(total -> -total.usage().outputTokens());
            case "cost" ->
                comparing((Total total) -> total.usage().cost())
                        .thenComparingLong(total -> total.usage().total())
                        .reversed();
            default ->
                throw ApiError.badField("order", "must be name, newest, requests, inputTokens, outputTokens or cost");
        };
    }

    Page of(List<Total> all) {
        List<Total> matching = all.stream().filter(this::matches).sorted(order).toList();
        long end = skipped + limit;
        return new Page(
                matching.stream().skip(skipped).limit(limit).toList(),
                matching.size() > end ? Long.toString(end) : null);
    }

    private boolean matches(Total total) {
        return part.isEmpty()
                || total.labels().values().stream()
                        .anyMatch(label ->
                                Tenant.shown(label).toLowerCase(Locale.ROOT).contains(part));
    }
}
