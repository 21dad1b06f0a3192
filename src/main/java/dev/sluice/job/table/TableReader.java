package dev.sluice.job.table;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.intake.OtherFile;
import dev.sluice.job.table.cells.TableLimits;
import dev.sluice.job.table.csv.CsvCells;
import dev.sluice.job.table.csv.TextFile;
import dev.sluice.job.table.xlsx.SheetCells;
import dev.sluice.model.ColumnNames;
import dev.sluice.support.ApiError;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table row by row: CSV, TSV, xlsx, JSON Lines or a JSON array, told apart by their content.
 *
 * <pre>
 * try (TableReader table = TableReader.open(body, TableOptions.parse(sheet, charset, separator, header))) {
 *     for (byte[] row = table.next(); row != null; row = table.next()) {
 *         stage(row);
 *     }
 *     publish(table.columns());
 * }
 * </pre>
 *
 * <p>Every call blocks. Any fault of the file is a {@link ApiError}, 400 or 413, which may come as late as the last
 * row. What the stream itself throws passes through. Only the row at hand and about a megabyte are held in the heap; a
 * workbook waits in temporary files until {@link #close}, which leaves the stream open.
 */
public final class TableReader implements Closeable {
    /** The largest file, for a caller that can refuse one by its declared length. */
    public static final long MAX_BYTES = TableLimits.FILE_BYTES;

    /** A header such as {@code [id],[name]} is not JSON. JSON below a comment is, and gets its error as such. */
    private static final Pattern JSON =
            Pattern.compile("\\s*+((//|/\\*|#).*+\\s*+){0,20}(\\{|\\[\\s*+([\\[\\]{\"]|-?[\\d.]++\\s*+,|$))");

    private static final Pattern MARKUP = Pattern.compile("(?i)\\s*+<(\\?xml|!doctype|html|table)\\b");

    private final CountedBody body;
    private final Columns columns = new Columns();
    private final RowSource rows;
    private int rowCount;
    private long rowBytes;

    private TableReader(InputStream file, TableOptions options) throws IOException {
        this.body = new CountedBody(file);
        this.rows = rowsOf(new BufferedInputStream(body), options, columns);
    }

    public static TableReader open(InputStream file, TableOptions options) throws IOException {
        return new TableReader(file, options);
    }

    /**
     * The next row as one compact JSON object in UTF-8, or null after the last. Its keys are spelled exactly as in
     * {@link #columns}. A row of CSV or xlsx has every column, each a string. A row of JSON has only the keys that it
     * came with, and their values unchanged.
     */
    public byte @Nullable [] next() throws IOException {
        byte[] row = rows.next();
        if (row != null) {
            TableLimits.checkRowCount(++rowCount, rows.line());
            TableLimits.checkRowSize(row.length, rows.line());
            rowBytes += row.length;
            TableLimits.checkGrowth(rowBytes, body.count);
        }
        return row;
    }

    /**
     * The names in order, no two equal under {@link ColumnNames#fold}. They are final once {@link #next} has returned
     * null, since any row of JSON may bring a new one.
     */
    public List<String> columns() {
        return columns.names();
    }

    @Override
    public void close() throws IOException {
        rows.close();
    }

    private static RowSource rowsOf(BufferedInputStream file, TableOptions options, Columns columns)
            throws IOException {
        file.mark(OtherFile.HEAD_BYTES);
        byte[] head = file.readNBytes(OtherFile.HEAD_BYTES);
        file.reset();
        if (new String(head, ISO_8859_1).startsWith("PK\3\4")) {
            var sheet = SheetCells.open(file, options.sheet(), options.headerLine());
            return new HeadedRows(sheet, options.headerLine() > 0, columns);
        }
        refuseOtherFile(head);
        var text = new TextFile(file, options.charset());
        String start = text.peek(OtherFile.HEAD_BYTES);
        if (JSON.matcher(start).lookingAt()) {
            return new JsonRows(text, columns);
        } else if (MARKUP.matcher(start).lookingAt()) {
            throw notATable("an HTML or XML document", "open it in a spreadsheet and save it as xlsx or CSV");
        } else if (start.stripLeading().startsWith("```")) {
            throw notATable("a Markdown code block", "remove its first and last line, the ones with ```");
        }
        var csv = CsvCells.open(text, options.separator(), options.headerLine());
        return new HeadedRows(csv, options.headerLine() > 0, columns);
    }

    private static void refuseOtherFile(byte[] head) {
        OtherFile kind = OtherFile.startingWith(head);
        if (kind == null) {
            return;
        }
        switch (kind) {
            case WORKBOOK ->
                throw notATable("an old .xls workbook, or one with a password", "save it as plain xlsx or CSV");
            case GZIP, ARCHIVE -> throw notATable(kind.what(), "unpack it, and send the table that it holds");
            case PARQUET, PDF -> throw notATable(kind.what(), "send the table as CSV, xlsx or JSON Lines");
            case FORM -> throw notATable(kind.what(), "send the file itself as the body, as curl -T does");
            default -> {}
        }
    }

    private static ApiError notATable(String what, String advice) {
        return new ApiError(400, "This is " + what + "; " + advice + ".");
    }

    private static final class CountedBody extends ProxyInputStream {
        private long count;

        CountedBody(InputStream file) {
            super(file);
        }

        @Override
        protected void afterRead(int bytes) {
            count += Math.max(0, bytes);
            TableLimits.checkFileSize(count);
        }
    }
}
