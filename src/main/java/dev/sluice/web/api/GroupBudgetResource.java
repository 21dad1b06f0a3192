package dev.sluice.web.api;

import dev.sluice.lifecycle.BudgetSetting;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.JobNames;
import dev.sluice.model.Tenant;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.JsonFields;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** A group's budget, which may be set before the group has tasks and stays when it has none left. */
@Path("/api")
@Tag(ref = "Queues")
public class GroupBudgetResource {
    private static final int MAX_BYTES = 64 << 10;

    private final Store store;
    private final Scheduler loop;

    GroupBudgetResource(Store store, Scheduler loop) {
        this.store = store;
        this.loop = loop;
    }

    @GET
    @RolesAllowed(Caller.READER)
    @Path("/groups/{name}")
    @Operation(summary = "Read a group's budget")
    public Uni<GroupBudget> getGroup(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        BudgetScope group = BudgetScope.ofGroup(Caller.of(request).stored("name", name));
        return store.query(sql -> GroupBudget.of(sql, group, loop.now()));
    }

    @PUT
    @RolesAllowed(Caller.WRITER)
    @Path("/groups/{name}")
    @Operation(summary = "Set or remove a group's budget", description = "It covers the group's tasks in every queue.")
    public Uni<GroupBudget> putGroup(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        JobNames.refuseReserved("name", name);
        BudgetScope group = BudgetScope.ofGroup(Caller.of(request).stored("name", name));
        return RequestBody.parse(request, MAX_BYTES, "A group", GroupBudgetResource::settingsIn)
                .chain(settings -> store.write(tx -> {
                    settings.forEach(setting -> setting.requireRoom(tx, group));
                    settings.forEach(setting -> setting.apply(tx, group));
                    return GroupBudget.of(tx.sql(), group, tx.now());
                }));
    }

    private static List<BudgetSetting> settingsIn(byte[] body) {
        List<BudgetSetting> settings = new ArrayList<>(1);
        JsonFields.readObject(body, 0, body.length, "A group", (field, json) -> {
            switch (field) {
                case BudgetSetting.FIELD -> settings.add(new BudgetSetting(json));
                // A group as it was read back may be sent again.
                case "group" -> {}
                default -> throw JsonFields.unknown(field, "a group");
            }
        });
        return settings;
    }

    @RegisterForReflection
    public record GroupBudget(String group, @Nullable BudgetView budget) {
        static GroupBudget of(Sql sql, BudgetScope group, long now) {
            return new GroupBudget(Tenant.shown(group.name()), BudgetView.of(sql, group, now));
        }
    }
}
