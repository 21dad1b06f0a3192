package dev.sluice.store.budgets;

import dev.sluice.model.Budget.Amounts;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;

/** What requests in flight hold of their budgets. */
public final class ReservationTable {
    /** The holder of a reservation whose replica has died. It counts as spent, unless an answer is reported after all. */
    static final long WRITTEN_OFF = -1;

    record ReservationId(long request, long task) {}

    record Row(ReservationId id, String queue, String group, long day, Amounts amounts, long holder) {}

    private static final String SELECT =
            "SELECT request, task, queue, grp, day, tokens, money, holder FROM reservations";
    private static final KeyedStatement<Long> OF_REQUESTS = KeyedStatement.byNumber(SELECT + " WHERE request %s");

    private static final BulkStatement<Row> INSERT = BulkStatement.<Row>of()
            .number("request", row -> row.id().request())
            .number("task", row -> row.id().task())
            .text("queue", Row::queue)
            .text("grp", Row::group)
            .number("day", Row::day)
            .number("tokens", row -> row.amounts().tokens())
            .number("money", row -> row.amounts().money())
            .number("holder", Row::holder)
            .insertInto("reservations");

    private static final BulkStatement<ReservationId> DELETE = BulkStatement.<ReservationId>of()
            .number("request", ReservationId::request)
            .number("task", ReservationId::task)
            .statement("DELETE FROM reservations WHERE request = ? AND task = ?", """
                    DELETE FROM reservations USING unnest(?::bigint[], ?::bigint[]) AS given(old_request, old_task)
                    WHERE request = ANY(ARRAY[old_request]) AND task = ANY(ARRAY[old_task])""");

    private ReservationTable() {}

    /** The replicas that await an answer under a budget. */
    public static List<Long> holders(Sql sql) {
        return sql.list("SELECT DISTINCT holder FROM reservations WHERE holder > 0", row -> row.getLong(1));
    }

    static void insert(Sql sql, List<Row> rows) {
        sql.each(INSERT, rows);
    }

    static List<Row> ofRequests(Sql sql, List<Long> requests) {
        return sql.lookUp(OF_REQUESTS, requests, ReservationTable::read);
    }

    static void delete(Sql sql, List<ReservationId> ids) {
        sql.each(DELETE, ids);
    }

    /** Returns the rows as they were. */
    static List<Row> writeOff(Sql sql, long holder) {
        String held = " WHERE holder > 0 AND holder = ?";
        List<Row> rows = sql.list(SELECT + held, ReservationTable::read, holder);
        sql.run("UPDATE reservations SET holder = ?" + held, WRITTEN_OFF, holder);
        return rows;
    }

    private static Row read(ResultSet row) throws SQLException {
        return new Row(
                new ReservationId(row.getLong(1), row.getLong(2)),
                row.getString(3),
                row.getString(4),
                row.getLong(5),
                new Amounts(row.getLong(6), row.getLong(7)),
                row.getLong(8));
    }
}
