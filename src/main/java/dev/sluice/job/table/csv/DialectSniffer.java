package dev.sluice.job.table.csv;

import dev.sluice.job.table.cells.CellRow;
import dev.sluice.job.table.cells.HeaderFinder;
import dev.sluice.support.ApiError;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Tells a file's separator by reading its start with each: the one wins under which most rows fit the header. */
final class DialectSniffer {
    static final int SAMPLE_CHARACTERS = 128 << 10;

    private static final String SEPARATORS = ",;\t|";

    /**
     * Under the wrong separator the true header can pass for a title, so of those that mostly fit, the earliest header
     * wins. A tab is seldom part of a cell, so it wins among equals.
     */
    private static final Comparator<Reading> BEST_FIRST = Comparator.comparing((Reading reading) -> reading.fit() > 0.5)
            .thenComparingLong(reading -> -reading.rows().get(0).line())
            .thenComparingDouble(Reading::fit)
            .thenComparing(reading -> reading.dialect().separator() == '\t')
            .thenComparingInt(Reading::width)
            .reversed();

    /** The sample under one dialect. {@code rows} begin with the header, and end where a quote {@code broke} them. */
    private record Reading(CsvDialect dialect, List<CellRow> rows, boolean broke) {
        int width() {
            return rows.isEmpty() ? 0 : rows.get(0).width();
        }

        double fit() {
            int named = rows.isEmpty() ? 0 : rows.get(0).extent();
            long fitting = rows.stream()
                    .filter(row -> row.width() >= named && row.extent() <= named)
                    .count();
            return (double) fitting / Math.max(1, rows.size() + (broke ? 1 : 0));
        }

        /** A space belongs to the separator where it follows each in the header, and most in the rows. */
        CsvDialect settled() {
            boolean spaced = width() > 1
                    && spacedShare(rows.subList(0, 1)) == 1
                    && spacedShare(rows.subList(1, rows.size())) >= 0.5;
            return new CsvDialect(dialect.separator(), dialect.quoted(), spaced);
        }

        private static double spacedShare(List<CellRow> rows) {
            return rows.stream()
                    .flatMap(row -> row.cells().stream().skip(1))
                    .filter(cell -> !cell.isEmpty())
                    .mapToInt(cell -> cell.startsWith(" ") ? 1 : 0)
                    .average()
                    .orElse(0);
        }
    }

    private final String sample;
    private final int linesBefore;
    private final boolean headerIsFirst;

    DialectSniffer(String sample, int linesBefore, boolean headerIsFirst) {
        this.sample = sample;
        this.linesBefore = linesBefore;
        this.headerIsFirst = headerIsFirst;
    }

    CsvDialect withSeparator(char separator) throws IOException {
        return readWith(separator).settled();
    }

    CsvDialect sniff() throws IOException {
        List<Reading> readings = new ArrayList<>();
        for (int i = 0; i < SEPARATORS.length(); i++) {
            Reading reading = readWith(SEPARATORS.charAt(i));
            if (reading.rows().isEmpty() && !reading.broke() && !sample.isBlank()) {
                // Nothing but this separator.
                return reading.dialect();
            }
            readings.add(reading);
        }
        List<Reading> tables = readings.stream()
                .filter(reading -> reading.width() > 1)
                .sorted(BEST_FIRST)
                .toList();
        if (tables.isEmpty()) {
            readings.forEach(this::refuseTableBelowOneCell);
            return withSeparator(CsvDialect.NO_SEPARATOR);
        }
        Reading best = tables.get(0);
        if (tables.size() > 1 && BEST_FIRST.compare(best, tables.get(1)) == 0) {
            throw ApiError.ofLine(
                    400,
                    best.rows().get(0).line(),
                    "Both \"" + best.dialect().separator() + "\" and \""
                            + tables.get(1).dialect().separator()
                            + "\" could separate the cells. Say which with ?separator=comma, semicolon or pipe.");
        }
        return best.settled();
    }

    private void refuseTableBelowOneCell(Reading reading) {
        List<CellRow> rows = reading.rows();
        int width = CellRow.usualWidth(rows);
        if (!headerIsFirst && width > 1) {
            long first = rows.get(0).line();
            long wide = rows.stream()
                    .filter(row -> row.width() == width)
                    .findFirst()
                    .orElseThrow()
                    .line();
            throw ApiError.ofLine(
                    400,
                    first,
                    "This is one cell, but most lines below it have " + width + ". Send ?header=" + first
                            + " if it names the only column, or ?header=" + wide + " if it is a title.");
        }
    }

    /** Where cells need no quotes, one that breaks the rules of quoting shows that none are meant. */
    private Reading readWith(char separator) throws IOException {
        Reading quoted = read(new CsvDialect(separator, true, false));
        if (quoted.broke() && (separator == '\t' || separator == CsvDialect.NO_SEPARATOR)) {
            Reading plain = read(new CsvDialect(separator, false, false));
            if (plain.fit() == 1 && !plain.rows().get(0).cell(0).startsWith("\"")) {
                return plain;
            }
        }
        return quoted;
    }

    private Reading read(CsvDialect dialect) throws IOException {
        boolean cutOff = sample.length() == SAMPLE_CHARACTERS;
        List<CellRow> rows = new ArrayList<>();
        boolean broke = false;
        try (var cells = new CsvCells(new StringReader(sample), dialect, linesBefore, cutOff)) {
            cells.sampleInto(rows);
        } catch (ApiError underThisDialect) {
            if (underThisDialect.status() != 400 && rows.isEmpty()) {
                throw underThisDialect;
            }
            broke = true;
        }
        if (cutOff && !broke && rows.size() > 2) {
            rows.remove(rows.size() - 1);
        }
        return new Reading(dialect, rows.subList(headerIsFirst ? 0 : HeaderFinder.indexIn(rows), rows.size()), broke);
    }
}
