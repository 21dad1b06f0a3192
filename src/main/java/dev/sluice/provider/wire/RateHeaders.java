package dev.sluice.provider.wire;

import dev.sluice.quota.facts.Meter;
import io.vertx.core.MultiMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the limits in an answer's headers. One that is incomplete, a placeholder or junk is left out. */
final class RateHeaders {
    private static final String LIMIT = "x-ratelimit-limit";
    private static final String REMAINING = "x-ratelimit-remaining";
    private static final String RESET = "x-ratelimit-reset";
    private static final String RENEWAL = "x-ratelimit-renewalperiod";
    private static final String ANTHROPIC = "anthropic-ratelimit-";
    private static final List<String> ANTHROPIC_LIMITS = List.of("requests", "tokens", "input-tokens", "output-tokens");
    private static final String TOGETHER_TOKENS = "x-tokenlimit-limit";
    private static final int MOST_METERS = 8;
    private static final int LONGEST_NAME = 60;
    private static final double LARGEST_LIMIT = 1e15;
    private static final long SECOND = 1_000;
    private static final long MINUTE = 60_000;

    private RateHeaders() {}

    static List<Meter> meters(MultiMap headers, long now) {
        List<Meter> meters = new ArrayList<>(2);
        if (headers.contains(ANTHROPIC + "requests-limit")) {

            for (String name : ANTHROPIC_LIMITS) {
                String prefix = ANTHROPIC + name;
                add(meters, name, headers.get(prefix + "-limit"), headers.get(prefix + "-remaining"), -1, MINUTE);
            }
            meters.removeIf(repeatingOthers(meters));
            meters.replaceAll(RateHeaders::refillingEvenly);
            return meters;
        }
        String perSecond = headers.get(TOGETHER_TOKENS);
        if (perSecond != null) {
            add(meters, "requests", headers.get(LIMIT), headers.get(REMAINING), -1, SECOND);
            add(meters, "tokens", perSecond, headers.get("x-tokenlimit-remaining"), -1, SECOND);
            return meters;
        }
        for (Map.Entry<String, String> header : headers) {
            String suffix = suffixAfter(LIMIT, header.getKey());
            if (suffix != null) {
                String name = suffix.isEmpty() ? "requests" : suffix.substring(1);
                long window = window(headers, suffix, now);
                long reset = reset(headers.get(RESET + suffix), window, now);
                add(meters, name, header.getValue(), headers.get(REMAINING + suffix), reset, window);
            }
        }
        return meters;
    }

    /** Anthropic's {@code tokens} is a bucket only where a workspace has one. Else it is one of the others, or their sum. */
    private static Predicate<Meter> repeatingOthers(List<Meter> meters) {
        List<Long> parts = meters.stream()
                .filter(meter -> meter.name().endsWith("-tokens"))
                .map(Meter::limit)
                .toList();
        long sum = parts.stream().mapToLong(Long::longValue).sum();
        return meter -> meter.name().equals("tokens") && (meter.limit() == sum || parts.contains(meter.limit()));
    }

    /** Anthropic's buckets refill evenly. Its own reset is a date in whole seconds, which says that less exactly. */
    private static Meter refillingEvenly(Meter meter) {
        long reset = Math.round((double) MINUTE * (meter.limit() - meter.remaining()) / meter.limit());
        return new Meter(meter.name(), meter.unit(), meter.limit(), meter.remaining(), reset, MINUTE);
    }

    /** The longest reset of a limit that is not shown to have room, or {@link HeaderTimes#NONE}. */
    static long resetOfExhausted(MultiMap headers, long now) {
        long longest = HeaderTimes.NONE;
        for (Map.Entry<String, String> header : headers) {
            String suffix = suffixAfter(RESET, header.getKey());
            String remaining = suffix == null ? null : headers.get(REMAINING + suffix);
            if (suffix != null && (remaining == null || HeaderTimes.number(remaining) < 1)) {
                longest = Math.max(longest, reset(header.getValue(), window(headers, suffix, now), now));
            }
        }
        return longest;
    }

    private static long window(MultiMap headers, String suffix, long now) {
        long renewal = HeaderTimes.millisUntil(headers.get(RENEWAL + suffix), now);
        return renewal > 0 ? renewal : windowIn(suffix);
    }

    /** A bare number is seconds, unless that lies far beyond the limit's window: Azure has sent milliseconds. */
    private static long reset(@Nullable String header, long window, long now) {
        long reset = HeaderTimes.millisUntil(header, now);
        double bare = HeaderTimes.number(header);
        if (window <= 0 || reset <= 2 * window || Double.isNaN(bare)) {
            return reset;
        }
        return Math.min(window, (long) Math.ceil(bare));
    }

    private static @Nullable String suffixAfter(String prefix, String header) {
        if (header.length() > LONGEST_NAME || !header.regionMatches(true, 0, prefix, 0, prefix.length())) {
            return null;
        }
        String suffix = header.substring(prefix.length()).toLowerCase(Locale.ROOT);
        return suffix.isEmpty() || suffix.charAt(0) == '-' ? suffix : null;
    }

    private static void add(
            List<Meter> meters, String name, @Nullable String limit, @Nullable String left, long reset, long window) {
        Meter.Unit unit = unitOf(name);
        double most = HeaderTimes.number(limit);
        double remaining = HeaderTimes.number(left);
        boolean sane = most >= 1 && most <= LARGEST_LIMIT && remaining <= most;
        if (unit != null && sane && meters.size() < MOST_METERS) {
            meters.add(new Meter(name, unit, (long) most, (long) remaining, reset, window));
        }
    }

    /** A name that is only a window, as API gateways write it, counts requests. */
    private static Meter.@Nullable Unit unitOf(String name) {
        if (name.contains("token")) {
            return Meter.Unit.TOKENS;
        }
        return name.contains("req") || millisIn(name) > 0 ? Meter.Unit.REQUESTS : null;
    }

    /** The window that a name such as {@code tokens-minute} or {@code req-10-second} ends in. */
    private static long windowIn(String name) {
        int lastDash = name.lastIndexOf('-');
        long unit = millisIn(name.substring(lastDash + 1));
        if (unit < 0 || lastDash < 0) {
            return unit;
        }
        double count = HeaderTimes.number(name.substring(name.lastIndexOf('-', lastDash - 1) + 1, lastDash));
        return count >= 1 ? HeaderTimes.credible(count * (double) unit) : unit;
    }

    private static long millisIn(String window) {
        return switch (window) {
            case "second" -> SECOND;
            case "minute" -> MINUTE;
            case "hour" -> 60 * MINUTE;
            case "day" -> 24 * 60 * MINUTE;
            case "month" -> 30 * 24 * 60 * MINUTE;
            default -> Meter.UNSTATED;
        };
    }
}
