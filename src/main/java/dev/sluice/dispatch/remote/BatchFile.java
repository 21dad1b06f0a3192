package dev.sluice.dispatch.remote;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sluice.provider.wire.BatchFormat;
import dev.sluice.store.db.Sql;
import dev.sluice.store.remote.ParkedTasks;
import dev.sluice.store.remote.RemoteBatch;
import dev.sluice.store.remote.RemoteBatchTable;
import dev.sluice.store.remote.RemoteLine;
import dev.sluice.store.remote.RemoteLineTable;
import dev.sluice.store.remote.RemoteLineTable.Pile;
import dev.sluice.store.tasks.Chunks;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import io.smallrye.mutiny.Uni;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The input file of a new batch: lines are taken from a pile a chunk a commit, and then read from the store in pieces. */
final class BatchFile {
    private static final int PIECE_BYTES = 512 << 10;

    /** How far the gathering has come. There is no batch until it has a line. */
    private record Gathered(@Nullable RemoteBatch batch, long bytes, long embeddingInputs, boolean more) {}

    private final BatchService service;
    private final Pile pile;
    private final long mostTokens;
    private final int mostLines;
    private final String mark = UUID.randomUUID().toString();

    private volatile Gathered gathered = new Gathered(null, 0, 0, true);
    private final AtomicInteger linesRead = new AtomicInteger();

    BatchFile(BatchService service, Pile pile, long mostTokens, int mostLines) {
        this.service = service;
        this.pile = pile;
        this.mostTokens = mostTokens;
        this.mostLines = mostLines;
    }

    Uni<BatchFile> gather() {
        return Chunks.untilDone(service.closeLines(this::takeChunk).map(now -> {
                    gathered = now;
                    return now.more;
                }))
                .replaceWith(this);
    }

    /** Null if no line was to be sent after all. */
    @Nullable
    RemoteBatch batch() {
        return gathered.batch;
    }

    private Gathered takeChunk(Tx tx, ParkedTasks parked) {
        List<RemoteLine> top = RemoteLineTable.topOf(tx.sql(), pile);
        List<RemoteLine> wanted = parked.sift(top);
        RemoteBatch batch = gathered.batch;
        int before = batch == null ? 0 : batch.lines();
        long tokens = batch == null ? 0 : batch.tokens();
        long bytes = gathered.bytes;
        long inputs = gathered.embeddingInputs;
        int taken = 0;
        for (RemoteLine line : wanted) {
            long size = BatchFormat.lineBytes(line.id(), line.content().endpoint(), line.bytes());
            tokens += line.tokens();
            inputs += line.content().embeddingInputs();
            boolean fits = before + taken < mostLines
                    && tokens <= mostTokens
                    && inputs <= BatchFormat.MOST_EMBEDDING_INPUTS
                    && bytes + size <= BatchFormat.MOST_BYTES;
            if (!fits && before + taken > 0) {
                break;
            }
            bytes += size;
            taken++;
        }
        if (taken > 0) {
            batch = batch == null
                    ? RemoteBatchTable.begin(tx, mark, wanted.get(0).content())
                    : batch;
            batch = RemoteBatchTable.add(tx.sql(), batch, wanted.subList(0, taken));
        }
        return new Gathered(batch, bytes, inputs, taken == wanted.size() && top.size() == RemoteLineTable.CHUNK);
    }

    /** Emits the provider's id for it. */
    Uni<String> upload() {
        RemoteBatch batch = Objects.requireNonNull(gathered.batch);
        return service.api.upload(batch.fileName(), gathered.bytes, service.read(sql -> nextPiece(sql, batch)));
    }

    private byte[] nextPiece(Sql sql, RemoteBatch batch) {
        List<RemoteLine> lines = Chunks.within(
                PIECE_BYTES, RemoteLineTable.inBatch(sql, batch.id(), linesRead.get()), RemoteLine::bytes);
        Map<Long, byte[]> bodies = RemoteLineTable.bodies(sql, lines);
        if (bodies.size() < lines.size() || (lines.isEmpty() && linesRead.get() < batch.lines())) {
            throw new ApiError(503, "A line was erased, or the batch taken over, while its file was being sent.");
        }
        var piece = new ByteArrayOutputStream();
        for (RemoteLine line : lines) {
            piece.writeBytes(BatchFormat.lineStart(line.id(), batch.endpoint()).getBytes(US_ASCII));
            piece.writeBytes(Objects.requireNonNull(bodies.get(line.id())));
            piece.writeBytes(BatchFormat.LINE_END.getBytes(US_ASCII));
        }
        linesRead.addAndGet(lines.size());
        return piece.toByteArray();
    }
}
