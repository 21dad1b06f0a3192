package dev.sluice.job.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.sluice.intake.RecordReader;
import dev.sluice.job.table.Columns.Column;
import dev.sluice.job.table.cells.TableLimits;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/** The objects of JSON Lines or of one array. Values are copied and never decoded, so each number keeps its digits. */
final class JsonRows implements RowSource {
    private final RecordReader records;
    private final Columns columns;
    private long line;

    JsonRows(Reader text, Columns columns) throws IOException {
        var utf8 = ReaderInputStream.builder().setReader(text).setCharset(UTF_8).get();
        this.records = new RecordReader(utf8, TableLimits.ROW_BYTES, "A row");
        this.columns = columns;
    }

    @Override
    public byte @Nullable [] next() throws IOException {
        RecordReader.Slice record = records.next();
        if (record == null) {
            return null;
        }
        line = record.line();
        List<Column> keys = new ArrayList<>();
        columns.beginRow();
        try {
            JsonFields.readObject(
                    record.bytes(),
                    record.offset(),
                    record.length(),
                    "A row",
                    (key, value) -> keys.add(columns.named(key, 0)));
        } catch (ApiError fault) {
            String item = record.item() == 0 ? "" : " (item " + record.item() + " of the array)";
            throw ApiError.ofLine(fault.status(), line, fault.detail() + item);
        }
        return compact(record, keys.iterator());
    }

    /** Copies a well-formed object without its white space, and with its keys as the columns spell them. */
    private static byte[] compact(RecordReader.Slice record, Iterator<Column> keys) {
        byte[] json = record.bytes();
        var row = new ByteArrayBuilder(Math.min(record.length(), 1 << 16));
        int depth = 0;
        byte previous = 0;
        for (int at = record.offset(); at < record.offset() + record.length(); at++) {
            byte next = json[at];
            if (next == '"') {
                int start = at++;
                while (json[at] != '"') {
                    at += json[at] == '\\' ? 2 : 1;
                }
                if (depth == 1 && previous != ':') {
                    row.write(keys.next().quoted);
                } else {
                    row.write(json, start, at + 1 - start);
                }
            } else if (next > ' ') {
                depth += next == '{' || next == '[' ? 1 : next == '}' || next == ']' ? -1 : 0;
                previous = next;
                row.append(next);
            }
        }
        return row.toByteArray();
    }

    @Override
    public long line() {
        return line;
    }

    @Override
    public void close() {}
}
