package dev.sluice.batch;

import dev.sluice.intake.Staging;
import dev.sluice.model.Tenant;
import dev.sluice.store.Store;
import dev.sluice.store.batches.FileParts;
import dev.sluice.store.batches.FileParts.Part;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.batches.FileTable.StoredFile;
import dev.sluice.store.write.Tx;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Writes a new file's parts, a megabyte a commit. Closing it deletes them unless the file was published. It blocks. */
public final class FileSink implements AutoCloseable {
    private static final int COMMIT_BYTES = 1 << 20;
    private static final int COMMIT_PARTS = 500;

    private final Staging staging;
    private List<Part> parts = new ArrayList<>();
    private long unwritten;
    private long count;
    private long bytes;

    public FileSink(Store store) {
        this.staging = new Staging(store);
    }

    /** {@code task} is the task whose line this is, or 0. */
    public void add(long task, byte[] body) {
        parts.add(new Part(staging.id(), ++count, task, body));
        bytes += body.length;
        unwritten += body.length;
        if (unwritten >= COMMIT_BYTES || parts.size() == COMMIT_PARTS) {
            staging.send(takeParts());
        }
    }

    long count() {
        return count;
    }

    /** Writes what is left, and returns the write that makes it a file. */
    public Function<Tx, StoredFile> finish(Tenant tenant, String filename, String purpose, long keepMs) {
        long upload = staging.write(takeParts());
        return tx -> FileTable.publish(tx, tenant, upload, filename, purpose, bytes, keepMs);
    }

    private Function<Tx, Long> takeParts() {
        List<Part> taken = parts;
        long upload = staging.id();
        parts = new ArrayList<>();
        unwritten = 0;
        return tx -> {
            FileParts.insert(tx.sql(), taken);
            return upload;
        };
    }

    @Override
    public void close() {
        staging.close();
    }
}
