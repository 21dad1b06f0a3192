package dev.sluice.job.table.cells;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows of cells, before anyone knows which is the header. */
public interface CellSource extends Closeable {
    int SAMPLE_ROWS = 100;
    int SAMPLE_CHARACTERS = 256 << 10;

    /** Null at the end. */
    @Nullable
    CellRow next() throws IOException;

    /** Whether a row spells out its blank cells, so that one of another width is a fault. */
    boolean writesBlankCells();

    default @Nullable CellRow nextFilled() throws IOException {
        CellRow row = next();
        while (row != null && row.extent() == 0) {
            row = next();
        }
        return row;
    }

    /** Reads enough filled rows to tell the table's shape. The list keeps those that came before a fault. */
    default void sampleInto(List<CellRow> sample) throws IOException {
        long characters = 0;
        while (sample.size() < SAMPLE_ROWS && characters < SAMPLE_CHARACTERS) {
            CellRow row = nextFilled();
            if (row == null) {
                return;
            }
            sample.add(row);
            characters +=
                    row.cells().stream().mapToLong(cell -> cell.length() + 1L).sum();
        }
    }
}
