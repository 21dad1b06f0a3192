package dev.sluice.config;

import io.netty.handler.ipfilter.IpFilterRuleType;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The hosts that are reached without a proxy: loopback, and those in {@code NO_PROXY}. No name is looked up, since
 * behind a proxy the outside's names often do not resolve.
 */
final class DirectHosts {
    private static final int ANY_PORT = -1;
    private static final Pattern WITH_PORT = Pattern.compile("([^:]+|\\[.+]):(\\d{1,5})");
    private static final Pattern SUBNET = Pattern.compile("(.+)/(\\d{1,3})");

    private record Entry(Predicate<String> covers, int port) {}

    private final List<Entry> entries;

    /** Other programs read the variable too, so an entry in a form of theirs is no error. It matches nothing. */
    DirectHosts(String noProxy) {
        entries = Stream.of(("localhost,127.0.0.0/8,::1,0.0.0.0," + noProxy).split("[,\\s]+"))
                .map(DirectHosts::entry)
                .toList();
    }

    boolean include(String host, int port) {
        String name = plain(host);
        return entries.stream()
                .anyMatch(entry -> (entry.port() == ANY_PORT || entry.port() == port)
                        && entry.covers().test(name));
    }

    private static Entry entry(String text) {
        Matcher parts = WITH_PORT.matcher(text);
        return parts.matches()
                ? new Entry(hostsOf(plain(parts.group(1))), Integer.parseInt(parts.group(2)))
                : new Entry(hostsOf(plain(text)), ANY_PORT);
    }

    private static Predicate<String> hostsOf(String pattern) {
        if (pattern.equals("*")) {
            return host -> true;
        }
        Matcher subnet = SUBNET.matcher(pattern);
        InetAddress base = literal(subnet.matches() ? subnet.group(1) : pattern);
        if (base == null) {
            String domain = pattern.replaceFirst("^\\*?\\.", "");
            return host -> literal(host) == null && (host.equals(domain) || host.endsWith("." + domain));
        }
        int allBits = Byte.SIZE * base.getAddress().length;
        int bits = subnet.matches() ? Math.min(allBits, Integer.parseInt(subnet.group(2))) : allBits;
        var rule = new IpSubnetFilterRule(base, bits, IpFilterRuleType.ACCEPT);
        return host -> {
            InetAddress address = literal(host);
            return address != null && rule.matches(new InetSocketAddress(address, 0));
        };
    }

    private static @Nullable InetAddress literal(String host) {
        return NetUtil.createInetAddressFromIpAddressString(host);
    }

    private static String plain(String host) {
        return host.toLowerCase(Locale.ROOT).replaceAll("[\\[\\]]|\\.$", "");
    }
}
