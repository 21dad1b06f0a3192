package dev.sluice.store.notes;

import dev.sluice.model.Tenant;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.notes.NoteTable.Space;
import java.util.List;

/**
 * The index of notes. A note is loose, or else a member of one cell, with a sketch of how it differs from the cell's
 * centre. The centre is made from a few members, its founders, so it and every sketch go when one of those is erased.
 */
public final class CellTable {
    /** The notes of a collection that one model has embedded. */
    public record CollectionSize(String collection, String model, long notes) {}

    /** Stands for the cell of a note that is in none. */
    public static final long LOOSE = 0;

    /** A cell between two changes of its members. */
    public record Version(long cell, long number) {}

    public record Centre(long cell, float[] vector) {}

    public record Member(long task, long cell, boolean founder, byte[] sketch) {}

    public record Sketch(long task, byte[] bytes) {}

    private record Membership(long cell, boolean founder) {}

    private static final String IN_SPACE = "collection = ? AND model = ? AND dimensions = ?";

    private static final KeyedStatement<Long> CENTRES =
            KeyedStatement.byNumber("SELECT id, centre FROM cells WHERE id %s");
    private static final KeyedStatement<Long> EXISTING = KeyedStatement.byNumber("SELECT id FROM cells WHERE id %s");
    private static final KeyedStatement<Long> TOUCH =
            KeyedStatement.byNumber("UPDATE cells SET version = version + 1 WHERE id %s");
    private static final KeyedStatement<Long> DELETE = KeyedStatement.byNumber("DELETE FROM cells WHERE id %s");
    private static final KeyedStatement<Long> MEMBERSHIPS =
            KeyedStatement.byNumber("SELECT cell, founder FROM cell_members WHERE task %s");
    private static final KeyedStatement<Long> DELETE_MEMBER =
            KeyedStatement.byNumber("DELETE FROM cell_members WHERE task %s");
    private static final KeyedStatement<Long> LOOSEN =
            KeyedStatement.byNumber("UPDATE cell_members SET cell = 0, founder = 0, sketch = NULL WHERE cell %s");
    private static final BulkStatement<Member> MOVE = BulkStatement.<Member>of()
            .number("cell", Member::cell)
            .number("founder", member -> member.founder() ? 1 : 0)
            .bytes("sketch", Member::sketch)
            .where("task", Member::task)
            .update("cell_members");

    private CellTable() {}

    public static List<Version> versions(Sql sql, Space space) {
        return sql.list(
                "SELECT id, version FROM cells WHERE " + IN_SPACE,
                row -> new Version(row.getLong(1), row.getLong(2)),
                space.collection(),
                space.model(),
                space.dimensions());
    }

    /** The models that have embedded the collection's notes. */
    public static List<String> models(Sql sql, String collection) {
        return sql.list("""
                SELECT model FROM cells WHERE collection = ? AND EXISTS (SELECT 1 FROM cell_members WHERE cell = cells.id)
                UNION SELECT model FROM cell_members WHERE cell = 0 AND collection = ?
                ORDER BY model""", row -> row.getString(1), collection, collection);
    }

    public static List<CollectionSize> collections(Sql sql, Tenant tenant) {
        return sql.list(
                """
                SELECT collection, model, count(*) FROM cell_members WHERE collection >= ? AND collection < ?
                GROUP BY collection, model ORDER BY collection, model""",
                row -> new CollectionSize(row.getString(1), row.getString(2), row.getLong(3)),
                tenant.prefix(),
                tenant.end());
    }

    public static List<Centre> centres(Sql sql, List<Long> cells) {
        return sql.lookUp(CENTRES, cells, row -> new Centre(row.getLong(1), NoteTable.floats(row.getBytes(2))));
    }

    /** The tasks whose notes are in a cell, or {@link #LOOSE}. */
    public static List<Long> tasks(Sql sql, Space space, long cell) {
        return sql.list(
                "SELECT task FROM cell_members WHERE cell = ? AND " + IN_SPACE,
                row -> row.getLong(1),
                cell,
                space.collection(),
                space.model(),
                space.dimensions());
    }

    public static long size(Sql sql, long cell) {
        return sql.number("SELECT count(*) FROM cell_members WHERE cell = ?", cell);
    }

    public static List<Sketch> sketches(Sql sql, long cell) {
        return sql.list(
                "SELECT task, sketch FROM cell_members WHERE cell = ?",
                row -> new Sketch(row.getLong(1), row.getBytes(2)),
                cell);
    }

    static void addLoose(Sql sql, Space space, long task) {
        sql.update(
                "INSERT INTO cell_members (task, collection, model, dimensions) VALUES (?, ?, ?, ?)",
                task,
                space.collection(),
                space.model(),
                space.dimensions());
    }

    /** Puts loose notes into cells. It does nothing, and says so, if a note or a cell has moved or gone meanwhile. */
    public static boolean join(Sql sql, List<Member> members) {
        List<Long> cells = members.stream().map(Member::cell).distinct().toList();
        if (!areIn(sql, LOOSE, members)
                || sql.lookUp(EXISTING, cells, row -> true).size() < cells.size()) {
            return false;
        }
        sql.each(TOUCH, cells);
        sql.each(MOVE, members);
        return true;
    }

    /** Makes new cells of a cell's notes, or of loose ones. It does nothing, and says so, if one has moved or gone. */
    public static boolean regroup(Sql sql, Space space, long from, List<Centre> centres, List<Member> members) {
        if (!areIn(sql, from, members)) {
            return false;
        }
        for (Centre centre : centres) {
            sql.update(
                    "INSERT INTO cells (id, version, collection, model, dimensions, centre) VALUES (?, 0, ?, ?, ?, ?)",
                    centre.cell(),
                    space.collection(),
                    space.model(),
                    space.dimensions(),
                    NoteTable.bytes(centre.vector()));
        }
        sql.each(MOVE, members);
        if (from != LOOSE) {
            dissolve(sql, List.of(from));
        }
        return true;
    }

    /** Erases all that was made from these tasks' notes. */
    public static void erase(Sql sql, List<Long> tasks) {
        List<Membership> memberships = memberships(sql, tasks);
        sql.each(DELETE_MEMBER, memberships.isEmpty() ? List.of() : tasks);
        sql.each(TOUCH, memberships.stream().map(Membership::cell).distinct().toList());
        dissolve(
                sql,
                memberships.stream()
                        .filter(Membership::founder)
                        .map(Membership::cell)
                        .distinct()
                        .toList());
    }

    private static void dissolve(Sql sql, List<Long> cells) {
        sql.each(LOOSEN, cells);
        sql.each(DELETE, cells);
    }

    private static boolean areIn(Sql sql, long cell, List<Member> members) {
        List<Membership> memberships =
                memberships(sql, members.stream().map(Member::task).toList());
        return memberships.size() == members.size()
                && memberships.stream().allMatch(membership -> membership.cell() == cell);
    }

    private static List<Membership> memberships(Sql sql, List<Long> tasks) {
        return sql.lookUp(MEMBERSHIPS, tasks, row -> new Membership(row.getLong(1), row.getInt(2) == 1));
    }
}
