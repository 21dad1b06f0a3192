package dev.sluice.job.table.cells;

import dev.sluice.intake.TaskLoader;
import dev.sluice.intake.TaskParser;
import dev.sluice.support.ApiError;

/** How large a table may be: what a bulk request may be, and bounds on what a small file may unfold into. */
public final class TableLimits {
    public static final long FILE_BYTES = TaskLoader.MAX_BYTES;
    public static final int ROW_BYTES = TaskParser.MAX_BYTES;

    /** Leaves a sheet room for the results' own columns. */
    private static final int COLUMNS = 10_000;

    private static final int NAME_CHARACTERS = 500_000;
    private static final long UNFOLDED_BYTES = 4L << 30;
    private static final long HARMLESS_BYTES = 128 << 20;
    private static final int GROWTH = 500;

    private TableLimits() {}

    public static void checkFileSize(long bytes) {
        if (bytes > FILE_BYTES) {
            throw new ApiError(413, "A table may have at most 1 GB.");
        }
    }

    public static void checkRowCount(int rows, long line) {
        if (rows > TaskLoader.MAX_TASKS) {
            throw ApiError.ofLine(413, line, "A table may have at most 1,000,000 rows.");
        }
    }

    public static void checkRowSize(long size, long line) {
        if (size > ROW_BYTES) {
            throw rowTooLarge(line);
        }
    }

    public static ApiError rowTooLarge(long line) {
        return ApiError.ofLine(413, line, "A row may have at most 20 MB.");
    }

    public static void checkColumnCount(int columns, long line) {
        if (columns > COLUMNS) {
            throw ApiError.ofLine(413, line, "A table may have at most 10,000 columns.");
        }
    }

    public static void checkNames(long characters, long line) {
        if (characters > NAME_CHARACTERS) {
            throw ApiError.ofLine(413, line, "The columns' names may have at most 500,000 characters in all.");
        }
    }

    /** Each row repeats the columns' names, and any number of a workbook's cells may point to one long text. */
    public static void checkGrowth(long unfoldedBytes, long fileBytes) {
        if (unfoldedBytes > UNFOLDED_BYTES) {
            throw new ApiError(413, "The rows, each with its columns' names, may have at most 4 GB in all.");
        } else if (unfoldedBytes > HARMLESS_BYTES && unfoldedBytes > GROWTH * fileBytes) {
            throw new ApiError(413, "The rows unfold to more than 500 times the size of the file.");
        }
    }
}
