package dev.sluice.store.ledger;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.sluice.model.Slice;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The shares of requests that several tasks made together. Amounts are stored once, and sliced when they are read. */
public final class PackShares {
    /** {@code entry} is what the task would have entered for a request of its own. */
    public record Part(Ledger.Entry entry, Ledger.Share share, Slice slice) {}

    record Row(long request, Part part) {}

    static final BulkStatement<Row> INSERT = BulkStatement.<Row>of()
            .number("task", row -> row.part.share.task())
            .number("attempt", row -> row.part.share.attempt())
            .number("request", Row::request)
            .number("slice_from", row -> row.part.slice.from())
            .number("slice_to", row -> row.part.slice.to())
            .number("slice_whole", row -> row.part.slice.whole())
            .number("shared_by", row -> row.part.slice.sharedBy())
            .text("own_step", row -> row.part.entry.step())
            .number("own_reserved", row -> row.part.entry.reserved())
            .insertInto("request_shares");

    private static final KeyedStatement<Long> PACKS_OF_TASK =
            KeyedStatement.byNumber("SELECT request FROM request_shares WHERE task %s AND shared_by IS NOT NULL");

    private PackShares() {}

    /** Null for a request of one task. */
    static @Nullable Slice sliceOf(ResultSet row) throws SQLException {
        return row.getObject("shared_by") == null
                ? null
                : new Slice(
                        row.getLong("slice_from"),
                        row.getLong("slice_to"),
                        row.getLong("slice_whole"),
                        row.getInt("shared_by"));
    }

    /** Counts off the shares of these tasks, which are about to be deleted. */
    public static void countOff(Sql sql, List<Long> tasks) {
        sql.lookUp(PACKS_OF_TASK, tasks, row -> row.getLong(1)).stream()
                .collect(groupingBy(pack -> pack, counting()))
                .forEach((pack, shares) ->
                        sql.run("UPDATE requests SET shares_left = shares_left - ? WHERE id = ?", shares, pack));
    }
}
