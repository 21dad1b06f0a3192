package dev.sluice.request.prices;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.sluice.model.Price;
import dev.sluice.store.ledger.PriceTable;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.time.Duration;
import java.time.LocalDate;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A price with where it holds and where it comes from, as callers see it. */
@RegisterForReflection
public record SourcedPrice(
        String model,

        @Schema(description = "Null if it holds at every provider.") @Nullable
        String provider,

        PriceSource source,

        @Schema(format = "date", description = "When it was set, its file changed or its list checked.") @Nullable
        String asOf,

        @JsonUnwrapped Price price) {

    /** In the order of precedence. */
    public enum PriceSource {
        API,
        FILE,
        LIST,
        DEMO
    }

    public SourcedPrice at(String appliedAt) {
        return new SourcedPrice(model, appliedAt, source, asOf, price);
    }

    public static SourcedPrice of(PriceTable.Key key, PriceTable.Stored stored) {
        return new SourcedPrice(
                key.model(),
                key.provider().isEmpty() ? null : key.provider(),
                PriceSource.API,
                LocalDate.ofEpochDay(Duration.ofMillis(stored.setAt()).toDays()).toString(),
                stored.price());
    }
}
