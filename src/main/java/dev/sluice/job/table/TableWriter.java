package dev.sluice.job.table;

import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonMembers;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes a table row by row, holding about a megabyte at most. Calls block while the stream does.
 *
 * <pre>
 * TableWriter table = TableWriter.xlsx(columns, out);
 * for (each row) {
 *     table.write(values);
 * }
 * table.finish();
 * </pre>
 *
 * <p>There is nothing to close, and the stream is left open. After a failure, abort the response and do not call
 * {@link #finish}, so that part of a table is not taken for the whole.
 */
public interface TableWriter {
    String CSV_MEDIA_TYPE = "text/csv; charset=utf-8";
    String XLSX_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

    /** CSV for spreadsheets. Text that one would run as a formula gets an apostrophe before it. */
    static TableWriter csv(List<String> columns, OutputStream out) throws IOException {
        return new CsvTableWriter(columns, out);
    }

    /**
     * A workbook of one sheet, whose limits are never passed silently. More than 16,384 columns are a {@link ApiError}
     * from this call, before any byte is written. A text of more than 32,767 characters is cut, and its cell begins by
     * saying so. {@link #write} refuses row 1,048,576, which no table from a {@link TableReader} has.
     */
    static TableWriter xlsx(List<String> columns, OutputStream out) throws IOException {
        return new XlsxTableWriter(columns, out);
    }

    /**
     * Takes one well-formed JSON value in UTF-8 for each column, as {@link JsonMembers#value} gives them, so that no
     * number is rounded on the way. Java's null and JSON's are an empty cell. An array or an object appears as its JSON.
     */
    void write(List<byte @Nullable []> values) throws IOException;

    /** Ends the file and flushes the stream. */
    void finish() throws IOException;
}
