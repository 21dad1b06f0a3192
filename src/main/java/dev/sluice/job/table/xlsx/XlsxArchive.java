package dev.sluice.job.table.xlsx;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.support.ApiError;
import dev.sluice.support.TemporaryFiles;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** A workbook's zip archive. Its directory is at its end, so it is first copied to a temporary file. */
final class XlsxArchive implements Closeable {
    private static final long MOST_PART_BYTES = 2L << 30;
    private static final long HARMLESS_PART_BYTES = 32 << 20;
    /** Sheets pack to between a fifth and a fiftieth. Deflate's best is about a thousandth. */
    private static final int MOST_PACKING = 250;

    private static final long MOST_DIRECTORY_BYTES = 8 << 20;
    private static final int END_RECORD = 0x06054B50;
    private static final int ZIP64_LOCATOR = 0x07064B50;
    /** The end record with the longest comment, and the locator before it. */
    private static final int TAIL_BYTES = 66_000;

    private final ZipFile zip;
    private final long size;

    private XlsxArchive(ZipFile zip, long size) {
        this.zip = zip;
        this.size = size;
    }

    static XlsxArchive copyOf(InputStream body) throws IOException {
        Path copy = TemporaryFiles.create();
        try {
            long size;
            try (OutputStream out = Files.newOutputStream(copy)) {
                size = body.transferTo(out);
            }
            return open(copy, size);
        } finally {
            Files.deleteIfExists(copy);
        }
    }

    private static XlsxArchive open(Path copy, long size) throws IOException {
        checkDirectorySize(copy, size);
        try {
            return new XlsxArchive(
                    new ZipFile(copy.toFile(), ZipFile.OPEN_READ | ZipFile.OPEN_DELETE, ISO_8859_1), size);
        } catch (ZipException | EOFException e) {
            throw damaged("it is cut off, or no whole zip archive");
        }
    }

    /** {@link ZipFile} takes as much heap for the directory as the archive's end records ask for. */
    private static void checkDirectorySize(Path copy, long size) throws IOException {
        try (FileChannel file = FileChannel.open(copy)) {
            ByteBuffer tail = read(file, Math.max(0, size - TAIL_BYTES), TAIL_BYTES);
            for (int at = 0; at + 20 <= TAIL_BYTES; at++) {
                long asked = 0;
                if (tail.getInt(at) == END_RECORD) {
                    long directoryBytes = Integer.toUnsignedLong(tail.getInt(at + 12));
                    asked = directoryBytes <= size ? directoryBytes : 0;
                } else if (tail.getInt(at) == ZIP64_LOCATOR && Long.compareUnsigned(tail.getLong(at + 8), size) < 0) {
                    ByteBuffer zip64End = read(file, tail.getLong(at + 8), 56);
                    long entries = zip64End.getLong(32);
                    long directoryBytes = zip64End.getLong(40);
                    asked = Long.compareUnsigned(entries, directoryBytes) > 0 ? entries : directoryBytes;
                }
                if (Long.compareUnsigned(asked, MOST_DIRECTORY_BYTES) > 0) {
                    throw new ApiError(413, "This archive lists far more files than a workbook has.");
                }
            }
        }
    }

    private static ByteBuffer read(FileChannel file, long position, int length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
        IOUtils.read(file.position(position), bytes);
        return bytes;
    }

    long size() {
        return size;
    }

    boolean has(String name) {
        return entry(name) != null;
    }

    /** Judges a part by the size that it declares, to which {@link XmlPart} then holds it. */
    XmlPart part(String name) throws IOException {
        ZipEntry entry = entry(name);
        if (entry == null) {
            throw damaged("one of its parts is missing");
        }
        long unpacked = entry.getSize();
        if (unpacked > HARMLESS_PART_BYTES && unpacked / MOST_PACKING > Math.min(size, entry.getCompressedSize())) {
            throw new ApiError(413, "This workbook unpacks to more than 250 times its size, as a zip bomb does.");
        } else if (unpacked > MOST_PART_BYTES) {
            throw new ApiError(413, "A sheet, and a workbook's text, may each unpack to at most 2 GB.");
        }
        return new XmlPart(zip.getInputStream(entry), entry);
    }

    /** The names of parts are the same in any letter case. */
    private @Nullable ZipEntry entry(String name) {
        return zip.stream()
                .filter(entry -> entry.getName().replace('\\', '/').equalsIgnoreCase(name))
                .findFirst()
                .orElse(null);
    }

    static ApiError damaged(String how) {
        return new ApiError(400, "This workbook is damaged: " + how + ".");
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }
}
