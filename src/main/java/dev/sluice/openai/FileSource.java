package dev.sluice.openai;

import dev.sluice.store.FileParts;
import dev.sluice.store.FileParts.Part;
import dev.sluice.store.FileTable;
import dev.sluice.store.FileTable.StoredFile;
import dev.sluice.store.Sql;
import dev.sluice.store.Store;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.Enumeration;

/** Reads a stored file from start to end, a page at a time. One that is deleted meanwhile fails rather than ends. */
final class FileSource {
    private final StoredFile file;
    private long place;

    FileSource(StoredFile file) {
        this.file = file;
    }

    /** Empty at the end. */
    byte[] next(Sql sql) {
        FileTable.require(sql, file.id());
        var page = new ByteArrayOutputStream();
        for (Part part : FileParts.after(sql, file.content(), place)) {
            page.writeBytes(part.body());
            place = part.place();
        }
        return page.toByteArray();
    }

    /** For a thread that may block. */
    @SuppressWarnings("JdkObsolete") // SequenceInputStream takes nothing else.
    InputStream stream(Store store) {
        return new SequenceInputStream(new Enumeration<InputStream>() {
            private boolean more = true;

            @Override
            public boolean hasMoreElements() {
                return more;
            }

            @Override
            public InputStream nextElement() {
                byte[] page = store.read(FileSource.this::next);
                more = page.length > 0;
                return new ByteArrayInputStream(page);
            }
        });
    }
}
