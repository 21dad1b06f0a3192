package dev.sluice.job.table.cells;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One row of a CSV file or a sheet, which begins on {@code line} and ends on {@code lastLine}. */
public record CellRow(long line, long lastLine, List<String> cells) {
    /** The width of a whole sheet. */
    public static final int SHEET_COLUMNS = 16_384;

    private static final int LETTERS = 26;

    public int width() {
        return cells.size();
    }

    public String cell(int position) {
        return position < width() ? cells.get(position) : "";
    }

    public boolean isBlank(int position) {
        return cell(position).isBlank();
    }

    /** The position of the first cell that is filled, or the width if none is. */
    public int start() {
        int position = 0;
        while (position < width() && isBlank(position)) {
            position++;
        }
        return position;
    }

    /** The width without the blank cells at the end. */
    public int extent() {
        int extent = width();
        while (extent > 0 && isBlank(extent - 1)) {
            extent--;
        }
        return extent;
    }

    Stream<String> filled() {
        return cells.stream().filter(cell -> !cell.isBlank());
    }

    /** The width that more than half of the rows have, or 0. */
    public static int usualWidth(List<CellRow> rows) {
        return rows.stream().collect(groupingBy(CellRow::width, counting())).entrySet().stream()
                .filter(width -> 2 * width.getValue() > rows.size())
                .map(Map.Entry::getKey)
                .findAny()
                .orElse(0);
    }

    /** A column as a spreadsheet labels it: A, B, and so on to AA. */
    public static String letters(int position) {
        return (position < LETTERS ? "" : letters(position / LETTERS - 1)) + (char) ('A' + position % LETTERS);
    }
}
