package dev.sluice.job.table;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.sluice.job.table.cells.CellRow;
import dev.sluice.job.table.cells.CellSource;
import dev.sluice.job.table.cells.HeaderFinder;
import dev.sluice.job.table.cells.TableLimits;
import dev.sluice.model.ColumnNames;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.commons.io.output.ThresholdingOutputStream;
import org.jspecify.annotations.Nullable;

/** Makes objects of the rows of cells that stand below a header. */
final class HeadedRows implements RowSource {
    /** For the index that pandas and R write as a first column with no name. */
    private static final String INDEX_COLUMN = "Column A";

    private final CellSource source;
    private final Columns columns;
    private final Deque<CellRow> readAhead = new ArrayDeque<>();
    /** By position, up to the last that has a name. Null where the header's cell is blank. */
    private final List<@Nullable String> names = new ArrayList<>();

    private final boolean headerIsFirst;
    private boolean begun;
    private long headerLine;
    private int headerWidth;
    private int usualWidth;
    private long line;

    HeadedRows(CellSource source, boolean headerIsFirst, Columns columns) {
        this.source = source;
        this.headerIsFirst = headerIsFirst;
        this.columns = columns;
    }

    @Override
    public byte @Nullable [] next() throws IOException {
        if (!begun) {
            begun = true;
            readHeader();
        }
        CellRow row = readAhead.isEmpty() ? source.nextFilled() : readAhead.poll();
        if (row == null) {
            return null;
        }
        line = row.line();
        checkShape(row);
        return toJson(row);
    }

    private void readHeader() throws IOException {
        List<CellRow> sample = new ArrayList<>();
        source.sampleInto(sample);
        if (sample.isEmpty()) {
            throw new ApiError(400, "There is no table here: it needs a header that names its columns.");
        }
        int index = 0;
        if (!headerIsFirst) {
            HeaderFinder.refuseTitleOverOneColumn(sample);
            index = HeaderFinder.indexIn(sample);
        }
        CellRow header = sample.get(index);
        List<CellRow> below = sample.subList(index + 1, sample.size());
        readAhead.addAll(below);
        headerLine = header.line();
        headerWidth = header.width();
        usualWidth = CellRow.usualWidth(below);
        columns.beginRow();
        for (int position = 0; position < header.extent(); position++) {
            String name = header.cell(position);
            if (!ColumnNames.tidy(name).isEmpty()) {
                names.add(columns.named(name, headerLine).name);
            } else if (position == 0 && below.stream().anyMatch(row -> row.start() == 0)) {
                names.add(columns.named(INDEX_COLUMN, headerLine).name);
            } else {
                names.add(null);
            }
        }
    }

    /** Blank cells at the end pass only where they are the file's habit: on one row they may be cells pushed right. */
    private void checkShape(CellRow row) {
        int width = row.width();
        boolean habitual = width == names.size() || width == headerWidth || width == usualWidth;
        if (source.writesBlankCells() && (width < names.size() || !habitual || (row.extent() > headerWidth))) {
            throw misfit(
                    "This row has " + width + (width == 1 ? " cell" : " cells") + ", but the header on line "
                            + headerLine + " has " + names.size() + ".",
                    width < names.size()
                            ? "Add the missing cells"
                            : "Put quotes around a cell that holds the separator");
        }
        for (int position = 0; position < width; position++) {
            if ((position >= names.size() || names.get(position) == null) && !row.isBlank(position)) {
                throw misfit(
                        "Column " + CellRow.letters(position) + " has a value, but no name in the header on line "
                                + headerLine + ".",
                        "Name the column");
            }
        }
    }

    private ApiError misfit(String cause, String advice) {
        return ApiError.ofLine(400, line, cause + " " + advice + ", or give the header's line as ?header=.");
    }

    private byte[] toJson(CellRow row) throws IOException {
        var bytes = new ByteArrayBuilder();
        // Escapes can make a row six times its size, so it is stopped while it grows.
        var bounded = new ThresholdingOutputStream(
                TableLimits.ROW_BYTES,
                stream -> {
                    throw TableLimits.rowTooLarge(line);
                },
                stream -> bytes);
        try (JsonGenerator json = Json.FACTORY.createGenerator(bounded)) {
            json.writeStartObject();
            for (int position = 0; position < names.size(); position++) {
                String name = names.get(position);
                if (name != null) {
                    json.writeStringField(name, row.cell(position));
                }
            }
            json.writeEndObject();
        }
        return bytes.toByteArray();
    }

    @Override
    public long line() {
        return line;
    }

    @Override
    public void close() throws IOException {
        source.close();
    }
}
