package dev.sluice.job.table.xlsx;

import dev.sluice.job.table.cells.CellRow;
import dev.sluice.job.table.cells.CellSource;
import dev.sluice.job.table.cells.TableLimits;
import dev.sluice.job.table.numfmt.CellFormat;
import dev.sluice.job.table.numfmt.SerialDates;
import dev.sluice.support.ApiError;
import java.io.IOException;
import java.io.InputStream;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The cells of one sheet of an xlsx workbook, each as the text that a spreadsheet shows for it. */
public final class SheetCells implements CellSource {
    private final XlsxArchive archive;
    private final SharedStrings strings;
    private final CellStyles styles = new CellStyles();
    private final boolean from1904;
    private final XmlPart sheet;
    private final int firstLine;
    private long line;
    private long unfolded;
    private boolean ended;

    private SheetCells(XlsxArchive archive, SharedStrings strings, @Nullable String sheetName, int firstLine)
            throws IOException {
        this.archive = archive;
        this.strings = strings;
        this.firstLine = firstLine;
        var workbook = new WorkbookIndex(archive);
        this.from1904 = workbook.from1904();
        this.sheet = archive.part(workbook.sheetPart(sheetName));
        Optional<String> stylesPart = workbook.part("styles").filter(archive::has);
        if (stylesPart.isPresent()) {
            try (XmlPart xml = archive.part(stylesPart.get())) {
                styles.load(xml);
            }
        }
        Optional<String> stringsPart = workbook.part("sharedStrings").filter(archive::has);
        if (stringsPart.isPresent()) {
            try (XmlPart xml = archive.part(stringsPart.get())) {
                strings.load(xml);
            }
        }
    }

    /** Reads the whole body first. Rows above {@code firstLine} are left out. */
    public static SheetCells open(InputStream body, @Nullable String sheetName, int firstLine) throws IOException {
        XlsxArchive archive = XlsxArchive.copyOf(body);
        SharedStrings strings = null;
        try {
            strings = new SharedStrings();
            return new SheetCells(archive, strings, sheetName, firstLine);
        } catch (IOException | RuntimeException e) {
            IOUtils.closeQuietly(strings, archive);
            throw e;
        }
    }

    @Override
    public @Nullable CellRow next() throws IOException {
        while (!ended && sheet.nextElement()) {
            if (sheet.is("row")) {
                int number = sheet.number("r", 0);
                line = number > 0 ? number : line + 1;
                if (line >= firstLine) {
                    return new CellRow(line, line, readCells());
                }
            }
        }
        ended = true;
        return null;
    }

    private List<String> readCells() throws IOException {
        List<String> cells = new ArrayList<>();
        long characters = 0;
        int position = -1;
        for (int row = sheet.depth(); sheet.nextWithin(row); ) {
            if (sheet.is("c")) {
                position = positionOf(sheet.attribute("r"), position + 1);
                String shown = readCell(position);
                characters += shown.length();
                TableLimits.checkRowSize(characters, line);
                if (!shown.isEmpty()) {
                    while (cells.size() <= position) {
                        cells.add("");
                    }
                    cells.set(position, shown);
                }
            }
        }
        unfolded += characters + cells.size();
        TableLimits.checkGrowth(unfolded, archive.size());
        return cells;
    }

    private static int positionOf(String reference, int ifAbsent) {
        int column = 0;
        for (int i = 0; i < Math.min(4, reference.length()) && reference.charAt(i) >= 'A'; i++) {
            column = column * 26 + Character.toUpperCase(reference.charAt(i)) - 'A' + 1;
        }
        int position = column > 0 ? column - 1 : ifAbsent;
        if (position >= CellRow.SHEET_COLUMNS) {
            throw XlsxArchive.damaged("a cell lies beyond the last column");
        }
        return position;
    }

    private String readCell(int position) throws IOException {
        String type = sheet.attribute("t");
        CellFormat format = styles.format(sheet.number("s", 0));
        String value = null;
        boolean formula = false;
        for (int cell = sheet.depth(); sheet.nextWithin(cell); ) {
            if (sheet.is("v")) {
                value = CellEscapes.unescape(sheet.text());
            } else if (sheet.is("is")) {
                value = sheet.richText();
            } else {
                formula |= sheet.is("f");
            }
        }
        if (formula && (value == null || (value.isEmpty() && !type.equals("str")))) {
            throw fault(position, "is a formula with no saved value. Open the file in a spreadsheet and save it.");
        } else if (value == null || value.isEmpty()) {
            return "";
        }
        try {
            return switch (type) {
                case "s" -> format.show(strings.get(XmlPart.wholeNumber(value)));
                case "str", "inlineStr" -> format.show(value);
                case "e" -> value;
                case "b" -> value.equals("0") || value.equals("false") ? "FALSE" : "TRUE";
                case "d" -> format.isDate() ? format.show(SerialDates.of(value, from1904), from1904) : value;
                default -> format.show(Double.parseDouble(value), from1904);
            };
        } catch (NumberFormatException | DateTimeParseException e) {
            throw fault(position, "is marked as a number or a date, but holds none.");
        }
    }

    private ApiError fault(int position, String complaint) {
        return ApiError.ofLine(400, line, "Cell " + CellRow.letters(position) + line + " " + complaint);
    }

    @Override
    public boolean writesBlankCells() {
        return false;
    }

    @Override
    public void close() throws IOException {
        IOUtils.close(sheet, strings, archive);
    }
}
