package dev.sluice.store.remote;

import dev.sluice.model.Earmark;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.model.TokenDemand;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.support.json.Json;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows and bodies of the requests for providers' batches. */
public final class RemoteLineTable {
    /** The most lines to change in one commit. */
    public static final int CHUNK = 1000;

    /** A new line, under the id of its ledger row. */
    public record Added(long id, long task, RemoteLine.Content content, byte[] body) {}

    public record Answer(long line, int status, byte[] body) {}

    /** Waiting lines that may share a file, and the first of them. */
    public record Pile(String key, RemoteLine first) {}

    /**
     * A group's part in a batch.
     *
     * @param unwanted the lines whose task has finished or is erased
     * @param standardAfter the earliest among its lines, or 0
     */
    public record Part(String group, long unwanted, long standardAfter) {}

    private record Placed(long line, long batch, int place) {}

    private static final String SELECT = """
            SELECT id, task, batch, place, http_status, attempt, name, fingerprint, priority, standard_after,
              embedding_inputs, endpoint, asked_model, prompt_tokens, output_cap, body_bytes, step, provider, model,
              key_name, queue, grp, sent_at, reserved, reserved_for, budget_cap, pile FROM remote_lines""";
    private static final String UNWANTED = "coalesce((SELECT status FROM tasks WHERE seq = remote_lines.task), 2) >= 2";

    private static final KeyedStatement<Long> BY_ID = KeyedStatement.byNumber(SELECT + " WHERE id %s");
    private static final KeyedStatement<Long> BY_TASK = KeyedStatement.byNumber(SELECT + " WHERE task %s");
    private static final KeyedStatement<Long> AWAITING =
            KeyedStatement.byNumber("SELECT DISTINCT task FROM remote_lines WHERE task %s AND batch + 1 > 0");
    private static final KeyedStatement<Long> WITH_LINES =
            KeyedStatement.byNumber("SELECT DISTINCT task FROM remote_lines WHERE task %s");
    private static final KeyedStatement<Long> BODIES =
            KeyedStatement.byNumber("SELECT line, body FROM remote_bodies WHERE line %s");
    private static final KeyedStatement<Long> DELETE = KeyedStatement.byNumber("DELETE FROM remote_lines WHERE id %s");
    private static final KeyedStatement<Long> DELETE_BODY =
            KeyedStatement.byNumber("DELETE FROM remote_bodies WHERE line %s");
    private static final KeyedStatement<Long> RELEASE =
            KeyedStatement.byNumber("UPDATE remote_lines SET batch = 0 WHERE id %s");
    private static final KeyedStatement<Long> ERASE_NAME =
            KeyedStatement.byNumber("UPDATE remote_lines SET name = '\"\"', fingerprint = 0 WHERE id %s");

    private static final BulkStatement<Added> INSERT = BulkStatement.<Added>of()
            .number("id", Added::id)
            .number("task", Added::task)
            .number("attempt", row -> row.content.attempt())
            .text("name", row -> Sql.quote(row.content.name()))
            .number("fingerprint", row -> row.content.fingerprint())
            .text("pile", row -> pileOf(row.content))
            .number("priority", row -> row.content.priority())
            .number("standard_after", row -> row.content.standardAfter())
            .number("body_bytes", row -> row.body.length)
            .number("embedding_inputs", row -> row.content.embeddingInputs())
            .text("endpoint", row -> row.content.endpoint().name())
            .text("asked_model", row -> row.content.estimate().model())
            .number("prompt_tokens", row -> row.content.estimate().demand().promptTokens())
            .number("output_cap", row -> row.content.estimate().demand().outputCap())
            .text("step", row -> row.content.entry().step())
            .text("provider", row -> row.content.entry().provider())
            .text("model", row -> row.content.entry().model())
            .text("key_name", row -> row.content.entry().keyName())
            .text("queue", row -> row.content.entry().queue())
            .text("grp", row -> row.content.entry().group())
            .number("sent_at", row -> row.content.entry().sentAt())
            .number("reserved", row -> row.content.entry().reserved())
            .number("reserved_for", Added::task)
            .number("budget_cap", row -> row.content.cap())
            .insertInto("remote_lines");
    private static final BulkStatement<Added> INSERT_BODY = BulkStatement.<Added>of()
            .number("line", Added::id)
            .bytes("body", Added::body)
            .insertInto("remote_bodies");
    private static final BulkStatement<Placed> PLACE = BulkStatement.<Placed>of()
            .number("batch", Placed::batch)
            .number("place", Placed::place)
            .where("id", Placed::line)
            .update("remote_lines");
    private static final BulkStatement<Answer> ANSWER = BulkStatement.<Answer>of()
            .number("http_status", Answer::status)
            .number("body_bytes", row -> row.body.length)
            .where("id", Answer::line)
            .update("remote_lines", "batch = " + RemoteLine.ANSWERED);
    private static final BulkStatement<Answer> ANSWER_BODY = BulkStatement.<Answer>of()
            .bytes("body", Answer::body)
            .where("line", Answer::line)
            .update("remote_bodies");

    private RemoteLineTable() {}

    /**
     * A file has one model, endpoint and tenant. It has one queue, which can be paused, and one hour of
     * {@code standardAfter}, since that cancels the whole batch.
     */
    private static String pileOf(RemoteLine.Content line) {
        Ledger.Entry entry = line.entry();
        return Json.MAPPER
                .createArrayNode()
                .add(entry.model())
                .add(line.endpoint().name())
                .add(Tenant.of(entry.group()).name())
                .add(entry.queue())
                .add(Duration.ofMillis(line.standardAfter()).toHours())
                .toString();
    }

    public static void insert(Sql sql, List<Added> lines) {
        sql.each(INSERT, lines);
        sql.each(INSERT_BODY, lines);
    }

    public static List<RemoteLine> byIds(Sql sql, List<Long> ids) {
        return sql.lookUp(BY_ID, ids, RemoteLineTable::read);
    }

    public static List<RemoteLine> ofTasks(Sql sql, List<Long> tasks) {
        return sql.lookUp(BY_TASK, tasks, RemoteLineTable::read);
    }

    /** Those of these tasks that have an unanswered line. The sum in its query keeps the planner on the index by task. */
    public static Set<Long> awaiting(Sql sql, List<Long> tasks) {
        return Set.copyOf(sql.lookUp(AWAITING, tasks, row -> row.getLong(1)));
    }

    /** Those of these tasks that have any line. */
    public static Set<Long> withLines(Sql sql, List<Long> tasks) {
        return Set.copyOf(sql.lookUp(WITH_LINES, tasks, row -> row.getLong(1)));
    }

    /** Whether the group has an unanswered line. */
    public static boolean anyOpenIn(Sql sql, String group) {
        return sql.number("SELECT 1 FROM remote_lines WHERE batch >= 0 AND grp = ? LIMIT 1", group) > 0;
    }

    /** By line. Those of erased tasks are missing. */
    public static Map<Long, byte[]> bodies(Sql sql, List<RemoteLine> lines) {
        Map<Long, byte[]> bodies = new HashMap<>();
        sql.lookUp(BODIES, idsOf(lines), row -> Map.entry(row.getLong(1), row.getBytes(2)))
                .forEach(body -> bodies.put(body.getKey(), body.getValue()));
        return bodies;
    }

    /** Found by skipping along the index. */
    public static List<Pile> piles(Sql sql, String provider) {
        List<Pile> piles = new ArrayList<>();
        for (String after = ""; ; after = piles.get(piles.size() - 1).key) {
            Pile next = sql.first(
                    SELECT + " WHERE batch = 0 AND provider = ? AND pile > ? ORDER BY pile, priority DESC, id LIMIT 1",
                    row -> new Pile(row.getString("pile"), read(row)),
                    provider,
                    after);
            if (next == null) {
                return piles;
            }
            piles.add(next);
        }
    }

    /** A chunk from the top of the pile. */
    public static List<RemoteLine> topOf(Sql sql, Pile pile) {
        return sql.list(
                SELECT + " WHERE batch = 0 AND provider = ? AND pile = ? ORDER BY priority DESC, id LIMIT ?",
                RemoteLineTable::read,
                pile.first.content().entry().provider(),
                pile.key,
                CHUNK);
    }

    /** A chunk of the batch's unanswered lines, in the order of its file. */
    public static List<RemoteLine> inBatch(Sql sql, long batch, int afterPlace) {
        return sql.list(
                SELECT + " WHERE batch > 0 AND batch = ? AND place > ? ORDER BY place LIMIT ?",
                RemoteLineTable::read,
                batch,
                afterPlace,
                CHUNK);
    }

    public static @Nullable RemoteLine at(Sql sql, long batch, int place) {
        return sql.first(SELECT + " WHERE batch > 0 AND batch = ? AND place = ?", RemoteLineTable::read, batch, place);
    }

    /** It reads all the batch's lines, so it is not for the writer. */
    public static List<Part> partsOf(Sql sql, long batch) {
        return sql.list(
                "SELECT grp, sum(CASE WHEN " + UNWANTED + " THEN 1 ELSE 0 END), min(nullif(standard_after, 0))"
                        + " FROM remote_lines WHERE batch > 0 AND batch = ? GROUP BY grp",
                row -> new Part(row.getString(1), row.getLong(2), row.getLong(3)),
                batch);
    }

    /** A chunk of the waiting lines whose task has finished or is erased. It may read them all, so it is not for the writer. */
    public static List<Long> unwanted(Sql sql, String provider, long after) {
        return sql.list(
                "SELECT id FROM remote_lines WHERE id > ? AND batch + 0 = 0 AND provider = ? AND " + UNWANTED
                        + " ORDER BY id LIMIT ?",
                row -> row.getLong(1),
                after,
                provider,
                CHUNK);
    }

    /** A chunk of the waiting lines whose {@code standardAfter} has come. */
    public static List<RemoteLine> turningStandard(Sql sql, String provider, long now) {
        return sql.list(
                SELECT + " WHERE batch = 0 AND standard_after > 0 AND provider = ? AND standard_after <= ?"
                        + " ORDER BY standard_after LIMIT ?",
                RemoteLineTable::read,
                provider,
                now,
                CHUNK);
    }

    static void place(Sql sql, List<RemoteLine> lines, long batch, int firstPlace) {
        sql.each(
                PLACE,
                IntStream.range(0, lines.size())
                        .mapToObj(i -> new Placed(lines.get(i).id(), batch, firstPlace + i))
                        .toList());
    }

    /** Puts them back on their piles. */
    static void release(Sql sql, List<RemoteLine> lines) {
        sql.each(RELEASE, idsOf(lines));
    }

    static void answer(Sql sql, List<Answer> answers) {
        sql.each(ANSWER, answers);
        sql.each(ANSWER_BODY, answers);
    }

    /** The lines of one task become another's, and leave their batches at this time unless it is 0. */
    static void handOver(Sql sql, long from, long to, long standardAfter) {
        sql.run(
                "UPDATE remote_lines SET task = ?, attempt = 0, standard_after = ? WHERE task = ?",
                to,
                standardAfter,
                from);
    }

    public static void delete(Sql sql, List<Long> ids) {
        sql.each(DELETE, ids);
        sql.each(DELETE_BODY, ids);
    }

    /** An unanswered line keeps its numbers, since the provider may yet bill it. */
    public static void erase(Sql sql, List<Long> tasks) {
        List<RemoteLine> lines = ofTasks(sql, tasks);
        List<Long> open = idsOf(lines.stream().filter(line -> !line.answered()).toList());
        delete(sql, idsOf(lines.stream().filter(RemoteLine::answered).toList()));
        sql.each(DELETE_BODY, open);
        sql.each(ERASE_NAME, open);
    }

    static List<Long> idsOf(List<RemoteLine> lines) {
        return lines.stream().map(RemoteLine::id).toList();
    }

    private static RemoteLine read(ResultSet row) throws SQLException {
        var estimate = new RequestEstimate(
                row.getString(13), new TokenDemand(row.getInt(14), row.getInt(15), Tier.BATCH), row.getInt(16));
        var entry = new Ledger.Entry(
                row.getString(17),
                row.getString(18),
                row.getString(19),
                row.getString(20),
                row.getString(21),
                row.getString(22),
                row.getLong(23),
                row.getLong(24),
                Earmark.storedFor(row.getLong(25)));
        var content = new RemoteLine.Content(
                row.getInt(6),
                Objects.requireNonNull(Sql.unquote(row.getString(7))),
                row.getInt(8),
                row.getInt(9),
                row.getLong(10),
                row.getInt(11),
                row.getLong(26),
                Endpoint.valueOf(row.getString(12)),
                estimate,
                entry);
        return new RemoteLine(row.getLong(1), row.getLong(2), row.getLong(3), row.getInt(4), row.getInt(5), content);
    }
}
