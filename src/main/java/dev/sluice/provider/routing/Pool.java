package dev.sluice.provider.routing;

import dev.sluice.model.RequestEstimate;
import dev.sluice.provider.transport.Provider;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The providers that serve one model.
 *
 * @param members at least one, with the standbys last
 */
public record Pool(List<Provider> members) {
    static Pool of(List<Provider> providers) {
        // The default provider was there before the pool was, and so holds the older files and responses.
        return new Pool(providers.stream()
                .distinct()
                .sorted(Comparator.<Provider, Boolean>comparing(
                                provider -> provider.settings().standby())
                        .thenComparing(provider -> !provider.name().equals("default"))
                        .thenComparing(Provider::name))
                .toList());
    }

    Pool with(Pool other) {
        return of(Stream.concat(members.stream(), other.members.stream()).toList());
    }

    public Provider first() {
        return members.get(0);
    }

    Provider namedOrFirst(@Nullable String name) {
        return members.stream()
                .filter(member -> member.name().equals(name))
                .findFirst()
                .orElse(first());
    }

    /** The member that takes the model's batches. A standby takes none, since no hold would ever call on it. */
    public @Nullable Provider batchMember() {
        return members.stream()
                .filter(member -> member.settings().hasBatchApi() && !isStandby(member))
                .findFirst()
                .orElse(null);
    }

    /** Whether there is a choice to make. */
    public boolean hasSeveral() {
        return members.size() > 1;
    }

    /** Standbys with nobody to stand by for work like any member. */
    public boolean isStandby(Provider member) {
        return member.settings().standby() && !first().settings().standby();
    }

    /** Whether the member may ever take this request. A standby's alias is another model, with other vectors. */
    public boolean admits(Provider member, RequestEstimate request) {
        return !(request.embeds() && isStandby(member) && member.settings().renames(request.model()));
    }
}
