package dev.sluice.model;

import dev.sluice.support.ApiError;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Every tenant and its keys, as of one commit.
 *
 * @param revision changes with any of them, and is 0 until the first tenant is made
 */
public record Tenants(long revision, Map<Tenant, TenantSettings> settings, Map<String, TenantKey> keysByHash) {
    private static final TenantSettings USUAL = TenantSettings.open(Tenant.DEFAULT);

    public static final Tenants NONE = new Tenants(0, Map.of(Tenant.DEFAULT, USUAL), Map.of());

    /** Whether the store may hold anything that is not {@code default}'s. */
    public boolean any() {
        return revision != 0;
    }

    /** Null for one that does not exist, or is being erased. */
    public @Nullable TenantSettings find(Tenant tenant) {
        TenantSettings found = settings.get(tenant);
        return found == null || found.deleted() ? null : found;
    }

    /** For a write on a tenant's behalf, which may have been on its way while the tenant was deleted. */
    public TenantSettings require(Tenant tenant) {
        TenantSettings found = find(tenant);
        if (found == null) {
            throw new ApiError(404, "There is no tenant named \"" + tenant.name() + "\".");
        }
        return found;
    }

    /** Whether its tenant may still use its queue, and the model that it would go on with. */
    public boolean allowRetryOf(Task task) {
        TenantSettings granted = find(task.spec().tenant());
        return granted != null
                && granted.mayUseQueue(task.spec().queue())
                && (task.spec().type().hasSteps()
                        || granted.mayUseModel(task.next().model()));
    }

    public long weightOf(Tenant tenant) {
        return settings.getOrDefault(tenant, USUAL).weight();
    }

    /** Oldest first. */
    public List<TenantKey> keysOf(Tenant tenant) {
        return keysByHash.values().stream()
                .filter(key -> key.tenant().equals(tenant))
                .sorted(Comparator.comparing(TenantKey::id))
                .toList();
    }
}
