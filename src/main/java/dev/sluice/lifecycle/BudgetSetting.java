package dev.sluice.lifecycle;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.Budget;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Money;
import dev.sluice.model.Renewal;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The {@code budget} that a caller sent for a queue, a job, a group or a tenant. */
public final class BudgetSetting {
    public static final String FIELD = "budget";

    private static final BigDecimal MOST_DOLLARS = BigDecimal.valueOf(1_000_000);
    private static final int DECIMALS = 12;

    /** Null removes the budget. */
    private @Nullable Money limit;

    private Renewal renewal = Renewal.NEVER;

    /** Reads the value that the parser is at. */
    public BudgetSetting(JsonParser json) throws IOException {
        if (json.currentToken() == JsonToken.VALUE_NULL) {
            return;
        }
        if (json.currentToken() != JsonToken.START_OBJECT) {
            throw ApiError.badField(FIELD, "must be null or an object such as {\"usd\": 20, \"per\": \"day\"}");
        }
        JsonFields.readFields(json, this::read);
        if (limit == null) {
            throw ApiError.badField("budget.usd", "is required");
        }
    }

    private void read(String field, JsonParser json) throws IOException {
        switch (field) {
            case "usd" -> limit = dollars(json);
            case "per" -> renewal = json.currentToken() == JsonToken.VALUE_NULL ? Renewal.NEVER : per(json.getText());
            // A budget as it was read back may be sent again.
            case "spent", "reserved", "renewsAt" -> {}
            default -> throw JsonFields.unknown("budget." + field, "a budget");
        }
    }

    /** Digits past the last that is kept are rounded off, since a caller's floating point leaves them. */
    private static Money dollars(JsonParser json) throws IOException {
        double rough = json.currentToken().isNumeric() ? json.getDoubleValue() : Double.NaN;
        if (!(rough >= 0 && rough <= MOST_DOLLARS.doubleValue())) {
            throw ApiError.badField("budget.usd", "must be a number of dollars from 0 to 1,000,000");
        }
        // Zero is told apart first, since rounding 1e-999999999 would take minutes.
        return rough == 0
                ? Money.ZERO
                : Money.of(new BigDecimal(json.getText()).setScale(DECIMALS, RoundingMode.HALF_EVEN));
    }

    private static Renewal per(String name) {
        return Arrays.stream(Renewal.values())
                .filter(renewal -> name.equals(renewal.per()))
                .findAny()
                .orElseThrow(() -> ApiError.badField("budget.per", "must be day, month or null"));
    }

    public void apply(Tx tx, BudgetScope scope) {
        if (limit == null) {
            BudgetTable.remove(tx, Budget.Key.money(scope));
        } else {
            BudgetTable.set(tx, Budget.Key.money(scope), limit.ceilPicos(), renewal);
        }
    }

    /** Refuses one budget too many of the tenant's groups and jobs. Call it before the first write. */
    public void requireRoom(Tx tx, BudgetScope group) {
        if (limit != null) {
            BudgetTable.requireRoom(tx, group);
        }
    }
}
