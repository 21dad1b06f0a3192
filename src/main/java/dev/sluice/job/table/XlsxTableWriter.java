package dev.sluice.job.table;

import dev.sluice.job.table.xlsx.CellEscapes;
import dev.sluice.support.ApiError;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.dhatim.fastexcel.RichText;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;
import org.jspecify.annotations.Nullable;

/** Writes texts into their cells, because the usual table of shared strings would be held in the heap to the end. */
final class XlsxTableWriter implements TableWriter {
    private static final int CELL_CHARACTERS = 32_767;
    private static final int EXACT_DIGITS = 15;
    private static final int COLUMN_WIDTH = 20;
    private static final int FLUSH_CHARACTERS = 256 << 10;
    /** About what a cell's objects weigh. */
    private static final int CELL_OVERHEAD = 32;

    /** Well within a double's range. */
    private static final Pattern MODEST_NUMBER = Pattern.compile("-?[\\d.]{1,40}([eE][-+]?\\d{1,2})?");

    private final OutputStream out;
    private final Workbook workbook;
    private final Worksheet sheet;
    private int row;
    private long unflushed;

    XlsxTableWriter(List<String> columns, OutputStream out) {
        if (columns.size() > Worksheet.MAX_COLS) {
            throw tooLarge("16,384 columns");
        }
        this.out = out;
        this.workbook = new Workbook(out, "Sluice", null);
        this.sheet = workbook.newWorksheet("Results");
        sheet.freezePane(0, 1);
        for (int column = 0; column < columns.size(); column++) {
            sheet.width(column, COLUMN_WIDTH);
            writeText(column, columns.get(column));
            sheet.style(0, column).bold().set();
        }
    }

    @Override
    public void write(List<byte @Nullable []> values) throws IOException {
        if (++row >= Worksheet.MAX_ROWS) {
            throw tooLarge("1,048,576 rows");
        }
        for (int column = 0; column < values.size(); column++) {
            CellValue value = CellValue.of(values.get(column));
            String text = value.text();
            if (value.kind().isBoolean()) {
                sheet.value(row, column, Boolean.valueOf(text));
            } else if (value.kind().isNumeric() && staysExact(text)) {
                sheet.value(row, column, new BigDecimal(text));
            } else if (!text.isEmpty()) {
                writeText(column, text);
            }
            unflushed += text.length() + CELL_OVERHEAD;
        }
        if (unflushed > FLUSH_CHARACTERS) {
            sheet.flush();
            unflushed = 0;
        }
    }

    /** A spreadsheet would round any other number, so it is written as text. */
    private static boolean staysExact(String number) {
        return MODEST_NUMBER.matcher(number).matches() && new BigDecimal(number).precision() <= EXACT_DIGITS;
    }

    private void writeText(int column, String text) {
        String escaped = CellEscapes.escape(fitted(text));
        if (escaped.strip().length() == escaped.length()) {
            sheet.inlineString(row, column, escaped);
        } else {
            // The library marks white space as significant only in rich text, and Excel trims it otherwise.
            sheet.inlineString(
                    row, column, RichText.builder().run(escaped).end().build());
        }
    }

    private static String fitted(String text) {
        if (text.length() <= CELL_CHARACTERS) {
            return text;
        }
        String notice = String.format(
                Locale.ROOT, "[Cut to fit this cell. CSV and JSON Lines have all %,d characters.] ", text.length());
        int end = CELL_CHARACTERS - notice.length();
        return notice + text.substring(0, Character.isLowSurrogate(text.charAt(end)) ? end - 1 : end);
    }

    private static ApiError tooLarge(String limit) {
        return new ApiError(400, "An xlsx sheet holds at most " + limit + "; ask for CSV or JSON Lines.");
    }

    @Override
    public void finish() throws IOException {
        workbook.finish();
        out.flush();
    }
}
