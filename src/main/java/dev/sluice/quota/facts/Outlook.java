package dev.sluice.quota.facts;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a model's quota has in store for its backlog.
 *
 * @param own the limits of the model, announced or learned from refusals
 * @param ceilings the configured limits, which all of the provider's models share
 * @param crowded whether as many requests are in flight as may be, so that their latency sets the pace
 * @param members those of a pool, whose quotas add up. It then has no limits of its own.
 */
public record Outlook(
        String provider, List<Allowance> own, List<Allowance> ceilings, boolean crowded, List<Outlook> members) {
    private static final int HALVINGS = 40;

    public Outlook(String provider, List<Allowance> own, List<Allowance> ceilings, boolean crowded) {
        this(provider, own, ceilings, crowded, List.of());
    }

    public static @Nullable Outlook ofPool(List<Outlook> members) {
        if (members.size() < 2) {
            return members.isEmpty() ? null : members.get(0);
        }
        String names = members.stream().map(Outlook::provider).collect(Collectors.joining(","));
        return new Outlook(names, List.of(), List.of(), members.stream().anyMatch(Outlook::crowded), members);
    }

    /** Whether the backlog has used up a limit of the model, at each of its providers. */
    public boolean spent() {
        return members.isEmpty()
                ? own.stream().anyMatch(limit -> limit.left() < limit.perWindow() / 10)
                : members.stream().allMatch(Outlook::spent);
    }

    /** How long a pool takes to let this many requests go, with each member held to the tightest of these limits. */
    public double secondsInPool(double requests, Function<Outlook, List<Allowance>> limitsOf, long now) {
        List<List<Allowance>> limits = members.stream().map(limitsOf).toList();
        double tooShort = 0;
        double enough = limits.stream()
                .mapToDouble(ofMember -> ofMember.stream()
                        .mapToDouble(limit -> limit.secondsFor(requests, now))
                        .max()
                        .orElse(0))
                .min()
                .orElse(0);
        if (enough == 0 || mostWithin(0, limits, now) >= requests) {
            return 0;
        }
        for (int i = 0; i < HALVINGS; i++) {
            double middle = (tooShort + enough) / 2;
            if (mostWithin(middle, limits, now) >= requests) {
                enough = middle;
            } else {
                tooShort = middle;
            }
        }
        return enough;
    }

    private static double mostWithin(double seconds, List<List<Allowance>> limits, long now) {
        double requests = 0;
        for (List<Allowance> ofMember : limits) {
            double least = Double.POSITIVE_INFINITY;
            for (Allowance limit : ofMember) {
                least = Math.min(least, limit.within(seconds, now));
            }
            requests += Math.max(0, least);
        }
        return requests;
    }

    public List<Allowance> allLimits() {
        return Stream.concat(own.stream(), ceilings.stream()).toList();
    }
}
