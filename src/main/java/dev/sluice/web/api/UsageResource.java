package dev.sluice.web.api;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.sluice.model.Tenant;
import dev.sluice.model.UsageView;
import dev.sluice.store.StoreReader;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.store.ledger.UsageTable.Dimension;
import dev.sluice.store.ledger.UsageTable.Total;
import dev.sluice.support.ApiError;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** What the requests have cost. */
@Path("/api")
@Tag(ref = "Providers")
public class UsageResource {
    private final StoreReader store;
    private final Scopes scopes;

    UsageResource(StoreReader store, Scopes scopes) {
        this.store = store;
        this.scopes = scopes;
    }

    @GET
    @Path("/usage")
    @Operation(
            summary = "Sum requests, tokens and cost",
            description = "Relayed calls are included, with no queue or group.")
    @RolesAllowed(Caller.READER)
    public Uni<UsageSums> getUsage(
            @RestQuery @Nullable String by,
            @RestQuery @Nullable String from,
            @RestQuery @Nullable String to,
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String search,
            @RestQuery @Nullable String order,
            @RestQuery @Nullable String after,
            @RestQuery @Nullable String limit,
            HttpServerRequest request) {
        // A filter that is ignored would pass off everyone's cost as one caller's.
        Params.only(request, "by", "from", "to", "queue", "group", "search", "order", "after", "limit");
        var paging = UsagePaging.parse(search, order, after, limit);
        Set<Dimension> split = by == null
                ? Set.of()
                : Arrays.stream(by.split(",", -1)).map(UsageResource::dimension).collect(Collectors.toSet());
        LocalDate first = day("from", from, LocalDate.MIN);
        LocalDate last = day("to", to, LocalDate.MAX);
        if (first.isAfter(last)) {
            throw ApiError.badField("from", "must not be after to");
        }
        Caller caller = Caller.of(request);
        return scopes.of(request, queue, group)
                .chain(scope -> store.query(sql -> UsageTable.totals(sql, split, caller.overseen(scope), first, last)))
                .map(paging::of)
                .map(page -> new UsageSums(
                        page.totals().stream()
                                .map(total -> UsageSum.of(total, caller))
                                .toList(),
                        page.next()));
    }

    private static String nameOf(Dimension dimension) {
        return dimension.name().toLowerCase(Locale.ROOT);
    }

    private static Dimension dimension(String name) {
        return Arrays.stream(Dimension.values())
                .filter(dimension -> nameOf(dimension).equals(name.strip()))
                .findFirst()
                .orElseThrow(() -> ApiError.badField(
                        "by", "must list some of tenant, key, model, provider, queue, group and day"));
    }

    private static LocalDate day(String field, @Nullable String value, LocalDate otherwise) {
        try {
            return value == null ? otherwise : LocalDate.parse(value);
        } catch (DateTimeParseException e) {
            throw ApiError.badField(field, "must be a date such as 2027-01-31, with no time: usage is kept by UTC day");
        }
    }

    @RegisterForReflection
    public record UsageSums(
            List<UsageSum> items,

            @JsonInclude(NON_NULL)
            @Schema(description = "The `after` of the next page, if `limit` left any out.")
            @Nullable
            String next)
            implements ListView {}

    @RegisterForReflection
    @JsonInclude(NON_NULL)
    @Schema(description = "Has the labels that `by` names. `key` is the name of the caller's key.")
    record UsageSum(
            @Schema(format = "date") @Nullable String day,

            @Schema(description = "Also beside another tenant's `key` or `group`, in an operator's sums.") @Nullable
            String tenant,

            @Schema(ref = "Label") @Nullable JsonNode key,
            @Schema(ref = "Label") @Nullable JsonNode model,
            @Schema(ref = "Label") @Nullable JsonNode provider,
            @Schema(ref = "Label") @Nullable JsonNode queue,
            @Schema(ref = "Label") @Nullable JsonNode group,
            long requests,
            @JsonUnwrapped UsageView usage) {
        static UsageSum of(Total total, Caller caller) {
            Map<Dimension, String> labels = total.labels();
            return new UsageSum(
                    labels.get(Dimension.DAY),
                    tenantOf(labels, caller),
                    label(labels.get(Dimension.KEY)),
                    label(labels.get(Dimension.MODEL)),
                    label(labels.get(Dimension.PROVIDER)),
                    label(labels.get(Dimension.QUEUE)),
                    label(labels.get(Dimension.GROUP)),
                    total.requests(),
                    total.view());
        }

        /** Two tenants may each have a key or a group of one name. */
        private static @Nullable String tenantOf(Map<Dimension, String> labels, Caller caller) {
            String asked = labels.get(Dimension.TENANT);
            Tenant owner = Tenant.of(
                    asked != null
                            ? asked
                            : labels.getOrDefault(Dimension.KEY, labels.getOrDefault(Dimension.GROUP, "")));
            return asked != null || !(owner.isDefault() || owner.equals(caller.tenant())) ? owner.name() : null;
        }

        /** A label that was not asked for is left out, and an empty one is JSON's null. */
        private static @Nullable JsonNode label(@Nullable String text) {
            return text == null
                    ? null
                    : Tenant.shown(text).isEmpty() ? NullNode.instance : new TextNode(Tenant.shown(text));
        }
    }
}
