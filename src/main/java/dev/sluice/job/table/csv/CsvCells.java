package dev.sluice.job.table.csv;

import de.siegmar.fastcsv.reader.AbstractBaseCsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import dev.sluice.job.table.cells.CellRow;
import dev.sluice.job.table.cells.CellSource;
import dev.sluice.job.table.cells.TableLimits;
import dev.sluice.support.ApiError;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The cells of a CSV or TSV file. */
public final class CsvCells implements CellSource {
    /** Excel's way to name the separator. Excel pads this line too when it saves it as a row. */
    private static final Pattern SEP_LINE = Pattern.compile("(?i)\"?sep=([^\"\\r\\n])\"?[,;\\t ]*+[\\r\\n]");

    /** FastCSV wants some quote character, and this one is reserved never to be text. */
    private static final char NO_QUOTE = 0xFFFF;

    private final Handler handler = new Handler();
    private final Iterator<CellRow> rows;
    private final int linesBefore;
    private final boolean spaced;

    CsvCells(Reader text, CsvDialect dialect, int linesBefore, boolean cutOff) {
        this.linesBefore = linesBefore;
        this.spaced = dialect.spaced();
        this.rows = CsvReader.builder()
                .fieldSeparator(dialect.separator())
                .quoteCharacter(dialect.quoted() ? '"' : NO_QUOTE)
                .trimWhitespacesAroundQuotes(dialect.separator() > ' ')
                .allowUnclosedQuote(cutOff)
                .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
                .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
                .maxBufferSize(TableLimits.ROW_BYTES)
                .build(handler, text)
                .iterator();
    }

    /** Starts at {@code headerLine}, unless that is 0. */
    public static CsvCells open(TextFile text, @Nullable Character separator, int headerLine) throws IOException {
        Matcher sepLine = SEP_LINE.matcher(text.peek(DialectSniffer.SAMPLE_CHARACTERS));
        boolean declared = sepLine.lookingAt();
        int linesBefore = Math.max(declared ? 1 : 0, headerLine - 1);
        text.skipLines(linesBefore);
        var sniffer = new DialectSniffer(text.peek(DialectSniffer.SAMPLE_CHARACTERS), linesBefore, headerLine > 0);
        CsvDialect dialect = separator != null
                ? sniffer.withSeparator(separator)
                : declared ? sniffer.withSeparator(sepLine.group(1).charAt(0)) : sniffer.sniff();
        return new CsvCells(text, dialect, linesBefore, false);
    }

    @Override
    public @Nullable CellRow next() throws IOException {
        try {
            return rows.hasNext() ? rows.next() : null;
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (CsvParseException e) {
            throw explained(e);
        }
    }

    /** FastCSV wraps whatever is thrown below it, and tells its own faults apart only in words. */
    private RuntimeException explained(CsvParseException wrapper) {
        Throwable cause = wrapper.getCause();
        if (cause instanceof Error fatal) {
            throw fatal;
        } else if (!(cause instanceof CsvParseException)) {
            return cause instanceof RuntimeException other ? other : wrapper;
        }
        String reason = String.valueOf(cause.getMessage());
        if (reason.contains("buffer size")) {
            return ApiError.ofLine(
                    413, handler.line(), "A row may have at most 20 MB. A quote that opens here may never be closed.");
        }
        return ApiError.ofLine(
                400,
                handler.line(),
                reason.startsWith("Unclosed")
                        ? "A quote that opens in this row is never closed; the file may be cut off."
                        : "A cell in this row goes on after its closing quote. Write a quote within a cell as \"\".");
    }

    @Override
    public boolean writesBlankCells() {
        return true;
    }

    @Override
    public void close() {}

    private final class Handler extends AbstractBaseCsvCallbackHandler<CellRow> {
        private List<String> cells = new ArrayList<>();
        private long characters;
        private int lineBreaks;

        long line() {
            return linesBefore + getStartingLineNumber();
        }

        @Override
        protected void handleField(int position, char[] buffer, int offset, int length, boolean quoted) {
            characters += length;
            TableLimits.checkRowSize(characters, line());
            // Blank cells beyond the last possible column are a spreadsheet's padding.
            if (length > 0 || position > CellRow.SHEET_COLUMNS) {
                TableLimits.checkColumnCount(position + 1, line());
            }
            for (int at = offset; quoted && at < offset + length; at++) {
                lineBreaks += buffer[at] == '\n' ? 1 : 0;
            }
            int space = spaced && !quoted && position > 0 && length > 0 && buffer[offset] == ' ' ? 1 : 0;
            cells.add(new String(buffer, offset + space, length - space));
        }

        @Override
        protected CellRow buildRecord() {
            var row = new CellRow(line(), line() + lineBreaks, cells);
            cells = new ArrayList<>(cells.size());
            characters = 0;
            lineBreaks = 0;
            return row;
        }
    }
}
