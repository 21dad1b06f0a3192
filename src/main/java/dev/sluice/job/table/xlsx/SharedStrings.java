package dev.sluice.job.table.xlsx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.commons.io.IOUtils;

/** The texts that a workbook's cells point to. They are most of a large workbook, so they are kept on disk. */
final class SharedStrings implements Closeable {
    private final ScratchFile texts = new ScratchFile();
    /** Where each text begins, and where the last one ends. */
    private final ScratchFile offsets = new ScratchFile();

    private long count;

    SharedStrings() throws IOException {}

    void load(XmlPart xml) throws IOException {
        long offset = 0;
        offsets.out.writeLong(offset);
        while (xml.nextElement()) {
            if (xml.is("si")) {
                byte[] text = xml.richText().getBytes(UTF_8);
                texts.out.write(text);
                offset += text.length;
                offsets.out.writeLong(offset);
                count++;
            }
        }
        texts.out.flush();
        offsets.out.flush();
    }

    String get(int index) throws IOException {
        if (index < 0 || index >= count) {
            throw XlsxArchive.damaged("a cell points to a text that is missing");
        }
        ByteBuffer bounds = ByteBuffer.wrap(offsets.read((long) index * Long.BYTES, 2 * Long.BYTES));
        long start = bounds.getLong();
        return new String(texts.read(start, (int) (bounds.getLong() - start)), UTF_8);
    }

    @Override
    public void close() throws IOException {
        IOUtils.close(texts, offsets);
    }
}
