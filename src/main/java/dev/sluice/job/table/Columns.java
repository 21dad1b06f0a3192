package dev.sluice.job.table;

import dev.sluice.job.table.cells.TableLimits;
import dev.sluice.model.ColumnNames;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A table's columns, each under the spelling in which it was first met. */
final class Columns {
    static final class Column {
        final String name;
        /** The name as a JSON string. */
        final byte[] quoted;

        private long lastRow;

        private Column(String name) {
            this.name = name;
            this.quoted = Json.write(json -> json.writeString(name));
        }
    }

    private final Map<String, Column> byFoldedName = new LinkedHashMap<>();
    /** Spares each key of each JSON row the folding. */
    private final Map<String, Column> bySpelling = new HashMap<>();

    private long spelledCharacters;
    private long row;

    /** Begins a header or an object, in which no column may be named twice. */
    void beginRow() {
        row++;
    }

    Column named(String spelling, long line) {
        Column column = bySpelling.get(spelling);
        if (column == null) {
            spelledCharacters += spelling.length();
            TableLimits.checkNames(spelledCharacters, line);
            column = byFoldedName.computeIfAbsent(
                    ColumnNames.fold(spelling), folded -> new Column(ColumnNames.tidy(spelling)));
            TableLimits.checkColumnCount(byFoldedName.size(), line);
            bySpelling.put(spelling, column);
        }
        if (column.lastRow == row) {
            throw ApiError.ofLine(
                    400,
                    line,
                    "Two columns are named \"" + column.name + "\", letter case and spaces aside; rename one.");
        }
        column.lastRow = row;
        return column;
    }

    List<String> names() {
        return byFoldedName.values().stream().map(column -> column.name).toList();
    }
}
