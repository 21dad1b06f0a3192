package dev.sluice.store.ledger;

import dev.sluice.model.Price;
import dev.sluice.model.PriceParser;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.util.Map;
import java.util.stream.Collectors;

/** The prices that were set through the API. Every replica keeps them in its controls. */
public final class PriceTable {
    private static final int MOST = 1000;

    /** The provider is empty for a price that holds at all of them. */
    public record Key(String model, String provider) {}

    public record Stored(Price price, long setAt) {}

    private PriceTable() {}

    public static Map<Key, Stored> all(Sql sql) {
        return sql
                .list(
                        "SELECT model, provider, body, set_at FROM prices",
                        row -> Map.entry(
                                new Key(row.getString(1), row.getString(2)),
                                new Stored(PriceParser.parse(row.getBytes(3)), row.getLong(4))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    public static Stored save(Tx tx, Key key, Price price) {
        Map<Key, Stored> present = tx.controls().prices();
        if (present.size() >= MOST && !present.containsKey(key)) {
            throw new ApiError(409, "There are " + MOST + " prices already. Delete one, or use SLUICE_PRICES_FILE.");
        }
        tx.sql().update("""
                INSERT INTO prices (model, provider, body, set_at) VALUES (?, ?, ?, ?)
                ON CONFLICT (model, provider) DO UPDATE SET body = excluded.body, set_at = excluded.set_at""", key.model(), key.provider(), Json.bytes(price), tx.now());
        tx.controlsChanged();
        return new Stored(price, tx.now());
    }

    /** Returns whether there was one. */
    public static boolean delete(Tx tx, Key key) {
        boolean found =
                tx.sql().update("DELETE FROM prices WHERE model = ? AND provider = ?", key.model(), key.provider()) > 0;
        if (found) {
            tx.controlsChanged();
        }
        return found;
    }
}
