package dev.sluice.job.table.cells;

import dev.sluice.support.ApiError;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Finds the header below a title. It is the first row of several cells that is wide enough for most rows after it,
 * provided that what stands above it is plainly no part of the table. In any doubt the first row is the header, so
 * that rows which do not fit it are reported and none is dropped unseen.
 */
public final class HeaderFinder {
    private static final int MOST_TITLE_ROWS = 20;
    private static final Pattern NUMBER = Pattern.compile("\\s*+[-+]?\\d[\\d.,:/-]*+\\s*+");

    /** Up to three words, and no sentence. */
    private static final Pattern NAME =
            Pattern.compile("\\s*+\\p{L}[\\p{L}\\p{N}_-]{0,30}+( [\\p{L}\\p{N}_-]{1,30}+){0,2}\\s*+");

    private HeaderFinder() {}

    /** Takes the first filled rows of a file. */
    public static int indexIn(List<CellRow> rows) {
        for (int index = 0; index < Math.min(rows.size() - 1, MOST_TITLE_ROWS + 1); index++) {
            CellRow candidate = rows.get(index);
            List<CellRow> below = rows.subList(index + 1, rows.size());
            if (!isLone(candidate) && atLeastHalf(below, row -> row.extent() <= candidate.extent())) {
                return index > 0 && isTitle(rows.subList(0, index), candidate, below) ? index : 0;
            }
        }
        return 0;
    }

    /**
     * In one column a title has the shape of a header. So it is a 400 where what could be a name follows comments, or
     * follows the only blank row.
     */
    public static void refuseTitleOverOneColumn(List<CellRow> rows) {
        int comments = (int) rows.stream().takeWhile(HeaderFinder::isComment).count();
        List<Integer> afterGaps = IntStream.range(1, rows.size())
                .filter(index -> isGap(rows.get(index - 1), rows.get(index)))
                .boxed()
                .toList();
        int other = comments > 0 ? comments : afterGaps.equals(List.of(1)) ? 1 : 0;
        if (other == 0 || other >= rows.size() - 1 || !rows.stream().allMatch(HeaderFinder::isLone)) {
            return;
        }
        long first = rows.get(0).line();
        if (rows.get(other).filled().allMatch(NAME.asMatchPredicate())) {
            throw ApiError.ofLine(
                    400,
                    first,
                    "This may be the header or a title. Send ?header=" + first + " if it names the column, or ?header="
                            + rows.get(other).line() + " if that line does.");
        }
    }

    private static boolean isTitle(List<CellRow> above, CellRow header, List<CellRow> below) {
        if (header.filled().allMatch(NUMBER.asMatchPredicate())) {
            return false;
        }
        boolean setApart = isGap(above.get(above.size() - 1), header);
        boolean onlyCaptions = above.stream().allMatch(row -> isCaption(row, header));
        if (setApart) {
            return onlyCaptions || header.filled().noneMatch(NUMBER.asMatchPredicate());
        }
        // One column of sentences, cut at their commas, also looks like a table below a title.
        boolean prose = above.get(0).width() == 1 && header.cell(1).startsWith(" ");
        return onlyCaptions && !prose && atLeastHalf(below, row -> !isLone(row));
    }

    /** A lone cell further right may be the one name beside an index column. */
    private static boolean isCaption(CellRow row, CellRow header) {
        return (isLone(row) && row.start() <= header.start()) || isComment(row);
    }

    private static boolean isComment(CellRow row) {
        return row.cell(0).startsWith("# ");
    }

    private static boolean isGap(CellRow upper, CellRow lower) {
        return lower.line() > upper.lastLine() + 1;
    }

    private static boolean isLone(CellRow row) {
        return row.extent() - row.start() == 1;
    }

    private static boolean atLeastHalf(List<CellRow> rows, Predicate<CellRow> test) {
        return 2 * rows.stream().filter(test).count() >= rows.size();
    }
}
