package dev.sluice.store.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.model.Budget;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Counts;
import dev.sluice.model.JobNames;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.model.TierChoice;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import java.net.URLEncoder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Jobs' own rows. Each change is one short write, which leaves the rest to {@link JobCleanup} or to the run's start. */
public final class JobTable {
    private static final String SELECT = """
            SELECT id, name, grp, queue, plan, content, row_count, revision, has_run, has_spares, stale_tasks,
              old_content, run_left, run_after, key_name, created_at, updated_at, asks_once, has_new_rows,
              tier, standard_after FROM jobs""";

    /** The condition of the index {@code jobs_unsettled}. */
    private static final String UNSETTLED = "has_spares + stale_tasks + old_content + run_left > 0";

    private JobTable() {}

    public static @Nullable StoredJob named(Sql sql, String name) {
        return sql.first(SELECT + " WHERE name = ?", JobTable::read, name);
    }

    public static StoredJob require(Sql sql, String name) {
        StoredJob job = named(sql, name);
        if (job == null) {
            throw new ApiError(404, "There is no job named \"" + name + "\".");
        }
        return job;
    }

    public static @Nullable StoredJob byId(Sql sql, long id) {
        return sql.first(SELECT + " WHERE id = ?", JobTable::read, id);
    }

    /** One tenant's, in the order of their names. {@code after} is a stored name of that tenant. */
    public static List<StoredJob> page(Sql sql, String after, int limit) {
        return sql.list(
                SELECT + " WHERE name > ? AND name < ? ORDER BY name LIMIT ?",
                JobTable::read,
                after,
                Tenant.of(after).end(),
                limit);
    }

    public static List<StoredJob> unsettled(Sql sql) {
        return sql.list(SELECT + " WHERE " + UNSETTLED + " ORDER BY id", JobTable::read);
    }

    static List<StoredJob> unchangedSince(Sql sql, long time, long afterId) {
        return sql.list(
                SELECT + " WHERE id > ? AND name IS NOT NULL AND updated_at < ? ORDER BY id",
                JobTable::read,
                afterId,
                time);
    }

    /** The groups whose tasks are being cleared away, and must not be queued again. */
    public static List<String> closedGroups(Sql sql) {
        return sql.list(
                "SELECT grp FROM jobs WHERE " + UNSETTLED + " AND stale_tasks + old_content > 0",
                row -> row.getString(1));
    }

    /** The tasks that belong to the job's present steps. */
    public static Counts tasks(Sql sql, StoredJob job) {
        return job.staleTasks()
                ? Counts.NONE
                : CountTable.covered(sql, job.scope(), 0).counts();
    }

    public static boolean running(Sql sql, StoredJob job) {
        return job.starting() || tasks(sql, job).active() > 0;
    }

    /** Refuses a change, which this transaction has yet to write. */
    public static void requireIdle(Tx tx, StoredJob job) {
        tx.counts().write(tx.lastEvent());
        requireIdle(tx.sql(), job);
    }

    public static void requireIdle(Sql sql, StoredJob job) {
        if (running(sql, job)) {
            throw new ApiError(
                    409,
                    "The job is running. Wait for it, or stop it with POST /api/queue/cancel?running=true&group="
                            + URLEncoder.encode(Tenant.shown(job.group()), UTF_8));
        }
        if (job.clearing()) {
            throw changedMeanwhile();
        }
    }

    public static ApiError changedMeanwhile() {
        return new ApiError(409, "Another call has just changed the job or run it; send this one again.");
    }

    /** The steps of a plan, or the columns of a table. Null once they are replaced. */
    public static byte @Nullable [] document(Sql sql, long id) {
        return sql.first("SELECT body FROM job_documents WHERE id = ?", row -> row.getBytes(1), id);
    }

    public static StoredJob create(Tx tx, String name) {
        tx.controls().tenants().require(Tenant.of(name));
        long id = tx.nextSeq();
        tx.sql()
                .run(
                        "INSERT INTO jobs (id, name, grp, queue, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?)",
                        id,
                        name,
                        JobNames.group(name, id),
                        QueueSettings.BULK,
                        tx.now(),
                        tx.now());
        return Objects.requireNonNull(byId(tx.sql(), id));
    }

    public static void setQueue(Tx tx, StoredJob job, String queue) {
        change(tx, job, "queue = ?", queue);
    }

    public static void setTier(Tx tx, StoredJob job, TierChoice tier) {
        change(tx, job, "tier = ?, standard_after = ?", tier.tier().code(), tier.standardAfter());
    }

    public static void setSteps(Tx tx, StoredJob job, byte[] steps, boolean asksOnce) {
        long plan = tx.nextSeq();
        replaceDocument(tx, job.plan(), plan, steps);
        change(tx, job, "plan = ?, asks_once = ?, stale_tasks = has_run, has_spares = has_run", plan, asksOnce ? 1 : 0);
        tx.controlsChanged();
    }

    /** Puts the rows that an upload has staged in the place of the job's table. */
    public static void setTable(Tx tx, StoredJob job, long content, long rows, boolean anyNew, byte[] columns) {
        replaceDocument(tx, job.content(), content, columns);
        change(
                tx,
                job,
                "old_content = content, content = ?, row_count = ?, has_new_rows = ?, has_spares = has_run",
                content,
                rows,
                anyNew ? 1 : 0);
        tx.controlsChanged();
    }

    /** Frees the name at once. */
    public static void delete(Tx tx, StoredJob job) {
        BudgetTable.remove(tx, Budget.Key.money(BudgetScope.ofGroup(job.group())));
        deleteDocument(tx, job.plan());
        deleteDocument(tx, job.content());
        change(tx, job, "name = NULL, stale_tasks = 1, has_spares = 1, old_content = content, content = 0");
        tx.controlsChanged();
    }

    /** Starts from the first row again, and covers no fewer rows than a start that is under way. */
    public static void beginRun(Tx tx, StoredJob job, long limit, String keyName) {
        long promised = job.starting() ? job.runAfter() + job.runLeft() : 0;
        change(
                tx,
                job,
                "has_run = 1, run_after = 0, run_left = ?, key_name = ?",
                Math.min(job.rowCount(), Math.max(limit, promised)),
                keyName);
        // Tells the leader, which goes on with the start if this replica does not.
        tx.controlsChanged();
    }

    public static void advanceRun(Tx tx, StoredJob job, long after, long left) {
        change(tx, job, "run_after = ?, run_left = ?", after, left);
    }

    /** A mass cancel leaves pending the rows that its jobs' runs have yet to queue. */
    public static void stopStarting(Tx tx, Scope scope) {
        for (StoredJob job : unsettled(tx.sql())) {
            if (job.starting() && scope.covers(job.queue(), job.group())) {
                advanceRun(tx, job, 0, 0);
            }
        }
    }

    static void change(Tx tx, StoredJob job, String assignments, @Nullable Object... values) {
        @Nullable Object[] arguments = new Object[values.length + 2];
        System.arraycopy(values, 0, arguments, 0, values.length);
        arguments[values.length] = tx.now();
        arguments[values.length + 1] = job.id();
        tx.sql()
                .run(
                        "UPDATE jobs SET " + assignments + ", revision = revision + 1, updated_at = ? WHERE id = ?",
                        arguments);
    }

    private static void replaceDocument(Tx tx, long old, long id, byte[] body) {
        deleteDocument(tx, old);
        tx.sql().run("INSERT INTO job_documents (id, body) VALUES (?, ?)", id, body);
    }

    private static void deleteDocument(Tx tx, long id) {
        if (id != 0) {
            tx.sql().run("DELETE FROM job_documents WHERE id = ?", id);
            tx.erasedText();
        }
    }

    private static StoredJob read(ResultSet row) throws SQLException {
        return new StoredJob(
                row.getLong(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                row.getLong(5),
                row.getLong(6),
                row.getLong(7),
                row.getLong(8),
                row.getInt(9) > 0,
                row.getInt(10) > 0,
                row.getInt(11) > 0,
                row.getLong(12),
                row.getLong(13),
                row.getLong(14),
                row.getString(15),
                row.getLong(16),
                row.getLong(17),
                row.getInt(18) > 0,
                row.getInt(19) > 0,
                TierChoice.of(Tier.ofCode(row.getInt(20)), row.getLong(21)));
    }
}
