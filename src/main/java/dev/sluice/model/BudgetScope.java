package dev.sluice.model;

import java.util.List;
import java.util.Locale;

/** The requests that a budget covers. A job's are those of its group, whose name is given as it is stored. */
public record BudgetScope(Kind kind, String name) {
    public enum Kind {
        QUEUE,
        GROUP,
        TENANT
    }

    public static BudgetScope ofQueue(String queue) {
        return new BudgetScope(Kind.QUEUE, queue);
    }

    public static BudgetScope ofGroup(String group) {
        return new BudgetScope(Kind.GROUP, group);
    }

    public static BudgetScope of(Tenant tenant) {
        return new BudgetScope(Kind.TENANT, tenant.name());
    }

    /** Every scope that a request of this queue and group is in, widest first. */
    public static List<BudgetScope> around(String queue, String group) {
        return List.of(ofQueue(queue), of(Tenant.of(group)), ofGroup(group));
    }

    /** As its owner knows it: "queue bulk". */
    public String shown() {
        return kind.name().toLowerCase(Locale.ROOT) + " " + Tenant.shown(name);
    }
}
