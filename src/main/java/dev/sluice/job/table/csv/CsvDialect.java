package dev.sluice.job.table.csv;

/**
 * How a text file marks its cells.
 *
 * @param quoted false where a quote is a character like any other, as in the TSV that databases write
 * @param spaced true where a space follows each separator, as people type it
 */
record CsvDialect(char separator, boolean quoted, boolean spaced) {
    /** Each line is one cell. */
    static final char NO_SEPARATOR = TextFile.NOT_TEXT;
}
