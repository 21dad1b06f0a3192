package dev.sluice.job.table.xlsx;

import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.Arrays;
import org.apache.commons.io.IOUtils;

/** A temporary file that is written once and then read anywhere, through a small cache of pages. */
final class ScratchFile implements Closeable {
    private static final int PAGE_BYTES = 4096;
    private static final int PAGES = 256;

    private final FileChannel file =
            FileChannel.open(Files.createTempFile("sluice-strings", null), READ, WRITE, DELETE_ON_CLOSE);
    private final byte[] cache = new byte[PAGES * PAGE_BYTES];
    private final long[] pageInSlot = new long[PAGES];

    /** To be flushed before the first read. */
    final DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));

    ScratchFile() throws IOException {
        Arrays.fill(pageInSlot, -1);
    }

    byte[] read(long position, int length) throws IOException {
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int within = (int) ((position + done) % PAGE_BYTES);
            int part = Math.min(length - done, PAGE_BYTES - within);
            System.arraycopy(cache, load((position + done) / PAGE_BYTES) + within, bytes, done, part);
            done += part;
        }
        return bytes;
    }

    /** Returns where in the cache the page begins. */
    private int load(long page) throws IOException {
        int slot = (int) (page % PAGES);
        if (pageInSlot[slot] != page) {
            IOUtils.read(
                    file.position(page * PAGE_BYTES),
                    ByteBuffer.wrap(cache, slot * PAGE_BYTES, PAGE_BYTES).slice());
            pageInSlot[slot] = page;
        }
        return slot * PAGE_BYTES;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
