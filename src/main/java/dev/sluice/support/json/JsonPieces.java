package dev.sluice.support.json;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** Collects written JSON, and keeps a large stored value as the array that it is already. */
final class JsonPieces extends OutputStream {
    private static final int LARGE_BYTES = 256 << 10;

    private final List<byte[]> pieces = new ArrayList<>(1);
    private final ByteArrayBuilder open = new ByteArrayBuilder();

    @Override
    public void write(int oneByte) {
        open.write(oneByte);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        open.write(bytes, offset, length);
    }

    /** Only {@link RawJson} writes a whole array, and never changes it afterwards. */
    @Override
    public void write(byte[] value) {
        if (value.length < LARGE_BYTES) {
            open.write(value);
        } else {
            cut();
            pieces.add(value);
        }
    }

    List<byte[]> finish() {
        cut();
        return pieces;
    }

    private void cut() {
        pieces.add(open.toByteArray());
        open.reset();
    }
}
