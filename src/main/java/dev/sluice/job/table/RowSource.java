package dev.sluice.job.table;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The rows of one format, as JSON objects. */
interface RowSource extends Closeable {
    byte @Nullable [] next() throws IOException;

    /** Where the row that was last returned begins. */
    long line();
}
