package dev.sluice.provider.routing;

import dev.sluice.config.ProviderSettings;
import dev.sluice.model.Endpoint;
import dev.sluice.model.ModelPattern;
import dev.sluice.model.Tier;
import dev.sluice.provider.transport.Network;
import dev.sluice.provider.transport.Provider;
import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the providers of a model. Any thread may ask. */
public final class Providers {
    private record Listing(ModelPattern pattern, Pool pool) {}

    final int mostSockets;

    private final List<Provider> all;

    /** The closest patterns first. */
    private final List<Listing> listings = new ArrayList<>();

    public Providers(List<ProviderSettings> settings, Network network) {
        this.mostSockets = network.mostSockets();
        this.all = settings.stream().map(each -> new Provider(each, network)).toList();
        Map<String, List<Provider>> byPattern = new LinkedHashMap<>();
        for (Provider provider : all) {
            for (String pattern : provider.settings().models()) {
                byPattern.computeIfAbsent(pattern, first -> new ArrayList<>()).add(provider);
            }
        }
        byPattern.forEach((pattern, members) -> listings.add(new Listing(ModelPattern.of(pattern), Pool.of(members))));
        listings.sort(Comparator.comparingInt(listing -> -listing.pattern.specificity()));
    }

    public List<Provider> all() {
        return all;
    }

    /** Those that list the closest pattern. If they are all standbys, they stand by for those of the next closest. */
    public @Nullable Pool pool(String model) {
        Pool found = null;
        for (Listing listing : listings) {
            if (listing.pattern.matches(model)) {
                found = found == null ? listing.pool : found.with(listing.pool);
                if (!found.first().settings().standby()) {
                    break;
                }
            }
        }
        return found;
    }

    /** The first member of the model's pool. */
    public @Nullable Provider find(String model) {
        Pool pool = pool(model);
        return pool == null ? null : pool.first();
    }

    /** {@code field} names the model's field in the refusal. */
    public Provider require(String model, String field) {
        return requirePool(model, field).first();
    }

    public Pool requirePool(String model, String field) {
        Pool pool = pool(model);
        if (pool == null) {
            throw ApiError.badField(field, "\"" + model + "\" is not among any provider's models");
        }
        return pool;
    }

    /** Whether the model's requests can go at this tier. The endpoint is null for those of steps. */
    public boolean offers(Tier tier, @Nullable Endpoint endpoint, String model) {
        Pool pool = pool(model);
        return switch (tier) {
            case STANDARD -> true;
            case FLEX -> endpoint != Endpoint.MESSAGES && endpoint != Endpoint.EMBEDDINGS;
            case BATCH -> endpoint != Endpoint.MESSAGES && pool != null && pool.batchMember() != null;
        };
    }

    public void requireOffer(Tier tier, @Nullable Endpoint endpoint, String model) {
        if (!offers(tier, endpoint, model)) {
            throw ApiError.badField(
                    "tier",
                    endpoint != null && (tier == Tier.FLEX || endpoint == Endpoint.MESSAGES)
                            ? "cannot be " + tier.wireName() + " for requests to " + endpoint.path()
                            : "cannot be batch: no provider of \"" + model + "\" has a Batch API (its setting batch)");
        }
    }

    public Provider named(String name) {
        Provider provider = findNamed(name);
        if (provider == null) {
            throw new ApiError(404, "There is no provider named \"" + name + "\".");
        }
        return provider;
    }

    public @Nullable Provider findNamed(@Nullable String name) {
        return all.stream()
                .filter(provider -> provider.name().equals(name))
                .findFirst()
                .orElse(null);
    }
}
