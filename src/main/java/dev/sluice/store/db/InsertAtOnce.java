package dev.sluice.store.db;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.store.db.BulkStatement.Column;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Inserts many rows into SQLite in one run of a statement, since each value and each run is a costly call into its
 * library. A column that is the same in all rows is bound once, and the others go as one JSON text, which holds no bytes.
 */
final class InsertAtOnce<T> {
    private final String table;
    private final List<Column<T>> columns;
    private final String onConflict;
    /** By the places of the columns that go as JSON. */
    private final Map<BitSet, String> texts = new ConcurrentHashMap<>();

    InsertAtOnce(String table, List<Column<T>> columns, String onConflict) {
        this.table = table;
        this.columns = List.copyOf(columns);
        this.onConflict = onConflict;
    }

    void run(Sql sql, List<T> rows) {
        var places = new BitSet();
        for (int i = 0; i < columns.size(); i++) {
            places.set(i, !columns.get(i).isSameIn(rows));
        }
        if (texts.size() >= BulkStatement.MOST_FORMS && !texts.containsKey(places)) {
            places.set(0, columns.size());
        }
        List<@Nullable Object> arguments = new ArrayList<>();
        for (int i = places.nextClearBit(0); i < columns.size(); i = places.nextClearBit(i + 1)) {
            arguments.add(columns.get(i).value().apply(rows.get(0)));
        }
        List<Column<T>> inJson = places.stream().mapToObj(columns::get).toList();
        arguments.add(new String(Json.write(json -> write(rows, inJson, json)), UTF_8));
        sql.run(texts.computeIfAbsent(places, first -> textWith(inJson)), arguments.toArray());
    }

    /** {@code OR FAIL} spares SQLite a journal of the statement, and {@code WHERE} tells an upsert from a join. */
    private String textWith(List<Column<T>> inJson) {
        return "INSERT OR FAIL INTO %s (%s) SELECT %s FROM jsonb_each(?) WHERE true %s"
                .formatted(
                        table,
                        columns.stream().map(Column::name).collect(joining(", ")),
                        columns.stream()
                                .map(column -> inJson.contains(column) ? "value ->> " + inJson.indexOf(column) : "?")
                                .collect(joining(", ")),
                        onConflict);
    }

    private void write(List<T> rows, List<Column<T>> inJson, JsonGenerator json) throws IOException {
        json.writeStartArray();
        for (T row : rows) {
            json.writeStartArray();
            for (Column<T> column : inJson) {
                KeyedStatement.writeValue(column.value().apply(row), json);
            }
            json.writeEndArray();
        }
        json.writeEndArray();
    }
}
