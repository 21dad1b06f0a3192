package dev.sluice.store.db;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The unused middle of the pages that hold SQLite's rows, between the cell pointers and the first cell. When SQLite
 * repacks a page it can leave old copies of rows there, which {@code secure_delete} does not reach when those rows are
 * deleted later. SQLite never reads these bytes, and only a {@code VACUUM} of the whole file would clear them.
 *
 * <p>The layout is that of "B-tree Pages" in SQLite's file format, which is stable.
 */
public final class DatabaseFile implements Closeable {
    private static final int TABLE_LEAF = 0x0D;
    private static final int HEADER_BYTES = 8;
    /**
     * Pages that are no part of a tree begin with a zero or a page number. Below this many pages, which is 890 GB, the
     * first byte of that cannot be mistaken for a leaf's.
     */
    private static final long MOST_PAGES = (long) TABLE_LEAF << 24;

    private record Gap(int from, int to) {}

    /** Stays open as long as the store: closing any handle on a file drops all of the process's locks on it. */
    private final RandomAccessFile file;

    private final Path path;
    private final int pageSize;
    private final byte[] zeros;

    DatabaseFile(Path path, int pageSize) throws IOException {
        this.file = new RandomAccessFile(path.toFile(), "rw");
        this.path = path;
        this.pageSize = pageSize;
        this.zeros = new byte[pageSize];
    }

    public long bytes() {
        return path.toFile().length();
    }

    /** The offsets of the pages in a stretch of the file whose gaps are not blank. It may run beside a checkpoint. */
    public List<Long> findLeftovers(long offset, byte[] buffer) throws IOException {
        int length = (int) Math.min(buffer.length, bytes() - offset);
        file.seek(offset);
        file.readFully(buffer, 0, length);
        List<Long> pages = new ArrayList<>();
        for (int page = 0; page + pageSize <= length; page += pageSize) {
            Gap gap = gapOf(buffer, page);
            if (!Arrays.equals(buffer, page + gap.from(), page + gap.to(), zeros, gap.from(), gap.to())) {
                pages.add(offset + page);
            }
        }
        return pages;
    }

    /** Blanks the gaps as the pages are now. The write-ahead log must be empty and stay so, so that nobody else writes. */
    public void wipe(List<Long> pages) throws IOException {
        if (bytes() / pageSize >= MOST_PAGES) {
            throw new IOException("the file is too large to tell its pages apart");
        }
        byte[] page = new byte[pageSize];
        for (long offset : pages) {
            file.seek(offset);
            file.readFully(page);
            Gap gap = gapOf(page, 0);
            file.seek(offset + gap.from());
            file.write(zeros, 0, gap.to() - gap.from());
        }
    }

    public void sync() throws IOException {
        file.getFD().sync();
    }

    private Gap gapOf(byte[] bytes, int page) {
        ByteBuffer header = ByteBuffer.wrap(bytes);
        int pointersEnd = HEADER_BYTES + 2 * header.getChar(page + 3);
        int firstCell = header.getChar(page + 5);
        return bytes[page] == TABLE_LEAF && pointersEnd < firstCell && firstCell <= pageSize
                ? new Gap(pointersEnd, firstCell)
                : new Gap(0, 0);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
