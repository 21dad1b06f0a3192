package dev.sluice.web.api;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.store.StoreReader;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.store.ledger.UsageTable.Dimension;
import dev.sluice.store.ledger.UsageTable.Total;
import dev.sluice.support.ApiError;
import dev.sluice.web.http.Answers;
import dev.sluice.web.http.Params;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.io.IOException;
import java.time.LocalDate;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** What the requests have cost. */
@Path("/api")
public class UsageResource {
    private final StoreReader store;
    private final Scopes scopes;

    UsageResource(StoreReader store, Scopes scopes) {
        this.store = store;
        this.scopes = scopes;
    }

    @GET
    @Path("/usage")
    public Uni<RestResponse<byte[]>> usage(
            @RestQuery @Nullable String by,
            @RestQuery @Nullable String from,
            @RestQuery @Nullable String to,
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            HttpServerRequest request) {
        // A filter that is ignored would pass off everyone's cost as one caller's.
        Params.only(request, "by", "from", "to", "queue", "group");
        Set<Dimension> split = by == null
                ? Set.of()
                : Arrays.stream(by.split(",", -1)).map(UsageResource::dimension).collect(Collectors.toSet());
        LocalDate first = day("from", from, LocalDate.MIN);
        LocalDate last = day("to", to, LocalDate.MAX);
        if (first.isAfter(last)) {
            throw ApiError.badField("from", "must not be after to");
        }
        return scopes.of(queue, group)
                .chain(scope -> store.query(sql -> UsageTable.totals(sql, split, scope, first, last)))
                .map(totals -> Answers.items(totals, UsageResource::write));
    }

    private static String nameOf(Dimension dimension) {
        return dimension.name().toLowerCase(Locale.ROOT);
    }

    private static Dimension dimension(String name) {
        return Arrays.stream(Dimension.values())
                .filter(dimension -> nameOf(dimension).equals(name.strip()))
                .findFirst()
                .orElseThrow(() -> ApiError.badField("by", "must list some of key, model, queue, group and day"));
    }

    private static LocalDate day(String field, @Nullable String value, LocalDate otherwise) {
        try {
            return value == null ? otherwise : LocalDate.parse(value);
        } catch (DateTimeParseException e) {
            throw ApiError.badField(field, "must be a date such as 2027-01-31, with no time: usage is kept by UTC day");
        }
    }

    private static void write(JsonGenerator json, Total total) throws IOException {
        json.writeStartObject();
        for (Map.Entry<Dimension, String> label : total.labels().entrySet()) {
            json.writeStringField(nameOf(label.getKey()), label.getValue().isEmpty() ? null : label.getValue());
        }
        json.writeNumberField("requests", total.requests());
        json.writeNumberField("inputTokens", total.usage().inputTokens());
        json.writeNumberField("outputTokens", total.usage().outputTokens());
        json.writeEndObject();
    }
}
