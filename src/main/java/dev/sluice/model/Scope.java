package dev.sluice.model;

import org.jspecify.annotations.Nullable;

/** A filter on tasks. Null matches any tenant, queue or group. The group is a stored name. */
public record Scope(
        @Nullable Tenant tenant,
        @Nullable String queue,
        @Nullable String group) {
    public static final Scope ALL = new Scope(null, null);

    /** A group is its tenant's. With none this covers every tenant, so it is never the scope of a tenant's call. */
    public Scope(@Nullable String queue, @Nullable String group) {
        this(group == null ? null : Tenant.of(group), queue, group);
    }

    /** All of one tenant's tasks. */
    public static Scope of(Tenant tenant) {
        return new Scope(tenant, null, null);
    }

    /** A text that sorts after every stored name of its tenant, or of all. */
    public String end() {
        return tenant == null ? Tenant.MARK + Tenant.MARK : tenant.end();
    }

    public boolean overlaps(Scope other) {
        return (tenant == null || other.tenant == null || tenant.equals(other.tenant))
                && (queue == null || other.queue == null || queue.equals(other.queue))
                && (group == null || other.group == null || group.equals(other.group));
    }

    public boolean covers(String taskQueue, String taskGroup) {
        return (queue == null || queue.equals(taskQueue))
                && (group == null ? tenant == null || tenant.owns(taskGroup) : group.equals(taskGroup));
    }
}
