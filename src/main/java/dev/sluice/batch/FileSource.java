package dev.sluice.batch;

import dev.sluice.store.StoreReader;
import dev.sluice.store.batches.FileParts;
import dev.sluice.store.batches.FileParts.Part;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.batches.FileTable.StoredFile;
import dev.sluice.store.db.Sql;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Enumeration;
import java.util.List;
import java.util.function.LongConsumer;

/** Reads a stored file from start to end, a page at a time. One that is deleted meanwhile fails rather than ends. */
public final class FileSource {
    private final StoredFile file;
    private long place;

    public FileSource(StoredFile file) {
        this.file = file;
    }

    /** Empty at the end. {@code beforeKeeping} is told the page's size, and may throw to leave it for later. */
    public byte[] next(Sql sql, LongConsumer beforeKeeping) {
        FileTable.require(sql, file.id());
        List<Part> parts = FileParts.after(sql, file.content(), place);
        int bytes = parts.stream().mapToInt(part -> part.body().length).sum();
        beforeKeeping.accept(bytes);
        var page = new ByteArrayOutputStream(bytes);
        for (Part part : parts) {
            page.writeBytes(part.body());
            place = part.place();
        }
        return page.toByteArray();
    }

    /** For a thread that may block. */
    @SuppressWarnings("JdkObsolete") // SequenceInputStream takes nothing else.
    InputStream stream(StoreReader store) {
        return new SequenceInputStream(new Enumeration<InputStream>() {
            private boolean more = true;

            @Override
            public boolean hasMoreElements() {
                return more;
            }

            @Override
            public InputStream nextElement() {
                byte[] page = store.read(sql -> next(sql, bytes -> {}));
                more = page.length > 0;
                return new ByteArrayInputStream(page);
            }
        });
    }
}
