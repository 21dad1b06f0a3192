package dev.sluice.job.table;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.ByteOrderMark;
import org.jspecify.annotations.Nullable;

/** CSV as Excel expects it: without the byte-order mark it would read UTF-8 in the computer's old code page. */
final class CsvTableWriter implements TableWriter {
    /** Some spreadsheets skip white space first, and East Asian ones take the full-width signs too. */
    private static final Pattern FORMULA = Pattern.compile("[\\t\\r]|[\\p{Z}\\p{Cc}]*+[-=+@＝＋－＠]");

    private static final Pattern NUMBER_OR_DASH = Pattern.compile(" *+(-|[-+][\\d.,]++([eE][-+]?\\d++)?%?) *+");

    private final CsvWriter csv;

    CsvTableWriter(List<String> columns, OutputStream out) throws IOException {
        out.write(ByteOrderMark.UTF_8.getBytes());
        this.csv = CsvWriter.builder().lineDelimiter(LineDelimiter.CRLF).build(out);
        writeRecord(columns.stream().map(CsvTableWriter::inert).toList());
    }

    @Override
    public void write(List<byte @Nullable []> values) throws IOException {
        List<String> cells = new ArrayList<>(values.size());
        for (byte[] value : values) {
            cells.add(inert(CellValue.of(value).text()));
        }
        writeRecord(cells);
    }

    private void writeRecord(List<String> cells) throws IOException {
        try {
            csv.writeRecord(cells);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private static String inert(String text) {
        boolean formula = FORMULA.matcher(text).lookingAt()
                && !NUMBER_OR_DASH.matcher(text).matches();
        return formula ? "'" + text : text;
    }

    @Override
    public void finish() throws IOException {
        csv.flush();
    }
}
