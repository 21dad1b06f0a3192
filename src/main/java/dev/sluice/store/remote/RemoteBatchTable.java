package dev.sluice.store.remote;

import dev.sluice.model.Endpoint;
import dev.sluice.store.db.Sql;
import dev.sluice.store.write.Tx;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of Sluice's batches at providers. */
public final class RemoteBatchTable {
    private static final String SELECT = """
            SELECT id, mark, model, asked_model, endpoint, created_at, line_count, tokens, input_file, remote_id, ended,
              output_file, error_file FROM remote_batches""";

    private RemoteBatchTable() {}

    public static List<RemoteBatch> of(Sql sql, String provider) {
        return sql.list(SELECT + " WHERE provider = ? ORDER BY id", RemoteBatchTable::read, provider);
    }

    /** An empty batch for lines like this one. */
    public static RemoteBatch begin(Tx tx, String mark, RemoteLine.Content like) {
        long id = tx.nextSeq();
        tx.sql()
                .run(
                        "INSERT INTO remote_batches (id, mark, provider, model, asked_model, endpoint, created_at)"
                                + " VALUES (?, ?, ?, ?, ?, ?, ?)",
                        id,
                        mark,
                        like.entry().provider(),
                        like.entry().model(),
                        like.estimate().model(),
                        like.endpoint().name(),
                        tx.now());
        return byId(tx.sql(), id);
    }

    public static RemoteBatch add(Sql sql, RemoteBatch batch, List<RemoteLine> lines) {
        RemoteLineTable.place(sql, lines, batch.id(), batch.lines() + 1);
        sql.run(
                "UPDATE remote_batches SET line_count = line_count + ?, tokens = tokens + ? WHERE id = ?",
                lines.size(),
                lines.stream().mapToLong(RemoteLine::tokens).sum(),
                batch.id());
        return byId(sql, batch.id());
    }

    /** From this write on, the provider may have the batch. */
    public static RemoteBatch uploaded(Sql sql, RemoteBatch batch, String inputFile) {
        sql.run("UPDATE remote_batches SET input_file = ? WHERE id = ?", inputFile, batch.id());
        return byId(sql, batch.id());
    }

    public static RemoteBatch created(Sql sql, RemoteBatch batch, String remoteId) {
        sql.run("UPDATE remote_batches SET remote_id = ? WHERE id = ?", remoteId, batch.id());
        return byId(sql, batch.id());
    }

    /** From this write on, the lines that are left in it may be sent again. */
    public static RemoteBatch end(Sql sql, RemoteBatch batch, @Nullable String outputFile, @Nullable String errorFile) {
        sql.run(
                "UPDATE remote_batches SET ended = 1, output_file = ?, error_file = ? WHERE id = ?",
                outputFile,
                errorFile,
                batch.id());
        return byId(sql, batch.id());
    }

    public static int delete(Sql sql, RemoteBatch batch) {
        return sql.update("DELETE FROM remote_batches WHERE id = ?", batch.id());
    }

    private static RemoteBatch byId(Sql sql, long id) {
        return sql.one(SELECT + " WHERE id = ?", RemoteBatchTable::read, id);
    }

    private static RemoteBatch read(ResultSet row) throws SQLException {
        return new RemoteBatch(
                row.getLong(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                Endpoint.valueOf(row.getString(5)),
                row.getLong(6),
                row.getInt(7),
                row.getLong(8),
                row.getString(9),
                row.getString(10),
                row.getInt(11) > 0,
                Stream.of(row.getString(9), row.getString(12), row.getString(13))
                        .filter(Objects::nonNull)
                        .toList());
    }
}
