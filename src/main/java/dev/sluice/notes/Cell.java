package dev.sluice.notes;

import dev.sluice.store.notes.CellTable.Sketch;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * Neighbouring notes at two bits a dimension, enough to tell which few deserve an exact look. All vectors here have
 * been through the {@link Rotation}.
 *
 * <p>With a centre c, a note x = c + r and a query q have q·x = q·c + c·r + (q − c)·r. Only the last term is
 * estimated, so the closer the notes lie, the finer they are told apart. Both of its sides are rounded to odd whole
 * numbers, kept as planes of bits, which makes their dot product a few population counts.
 */
final class Cell {
    private static final int NOTE_BITS = 2;
    private static final int QUERY_BITS = 4;

    /** The even steps that round a normal variable with the least error, in standard deviations. */
    private static final float NOTE_STEP = 0.996f;

    private static final float QUERY_STEP = 0.335f;

    /** The deviation that the two roundings give an estimate for unit vectors, times the root of the width. */
    private static final float ERROR = 0.385f;

    /** How many such deviations a bound lies above the estimate: more finds more, and reads more from the store. */
    private static final float MARGIN = 1.75f;

    /** Rounded coordinates whose dot product with another vector, times {@code scale}, estimates the true one. */
    private record Rounded(long[] planes, float scale, float length) {}

    private final float[] centre;
    private final int stride;
    private final long[] tasks;
    private final float[] offsets;
    private final float[] scales;
    private final float[] lengths;
    private final long[] planes;

    Cell(float[] centre, List<Sketch> sketches) {
        this.centre = centre;
        stride = centre.length / Long.SIZE * NOTE_BITS;
        tasks = sketches.stream().mapToLong(Sketch::task).toArray();
        offsets = new float[tasks.length];
        scales = new float[tasks.length];
        lengths = new float[tasks.length];
        planes = new long[tasks.length * stride];
        for (int i = 0; i < tasks.length; i++) {
            ByteBuffer sketch = ByteBuffer.wrap(sketches.get(i).bytes()).order(ByteOrder.LITTLE_ENDIAN);
            offsets[i] = sketch.getFloat();
            scales[i] = sketch.getFloat();
            lengths[i] = sketch.getFloat();
            sketch.asLongBuffer().get(planes, i * stride, stride);
        }
    }

    /** A note as it is stored for the cell with this centre. */
    static byte[] sketch(float[] centre, float[] vector) {
        float[] residual = Vectors.minus(vector, centre);
        Rounded rounded = round(residual, NOTE_BITS, NOTE_STEP);
        ByteBuffer sketch = ByteBuffer.allocate(3 * Float.BYTES + rounded.planes().length * Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putFloat(Vectors.dot(centre, residual))
                .putFloat(rounded.scale())
                .putFloat(rounded.length());
        sketch.asLongBuffer().put(rounded.planes());
        return sketch.array();
    }

    long bytes() {
        return (long) Long.BYTES * (planes.length + tasks.length) + Float.BYTES * (centre.length + 3L * tasks.length);
    }

    /** Offers each note with a bound that its similarity to the query is unlikely to pass. */
    void scan(float[] query, Ranking leads) {
        Rounded rounded = round(Vectors.minus(query, centre), QUERY_BITS, QUERY_STEP);
        float common = Vectors.dot(query, centre);
        float margin = MARGIN * ERROR * rounded.length() / (float) Math.sqrt(centre.length);
        for (int i = 0; i < tasks.length; i++) {
            float estimate = dot(rounded.planes(), i) * rounded.scale() * scales[i];
            leads.offer(tasks[i], common + offsets[i] + estimate + margin * lengths[i]);
        }
    }

    /** A plane's bits stand for plus or minus its weight, so two planes multiply by counting where they differ. */
    private int dot(long[] query, int note) {
        int differences = 0;
        for (int q = 0, n = note * stride; q < query.length; q += QUERY_BITS, n += NOTE_BITS) {
            long low = planes[n];
            long high = planes[n + 1];
            differences += Long.bitCount(query[q] ^ low)
                    + 2 * (Long.bitCount(query[q + 1] ^ low) + Long.bitCount(query[q] ^ high))
                    + 4 * (Long.bitCount(query[q + 2] ^ low) + Long.bitCount(query[q + 1] ^ high))
                    + 8 * (Long.bitCount(query[q + 3] ^ low) + Long.bitCount(query[q + 2] ^ high))
                    + 16 * Long.bitCount(query[q + 3] ^ high);
        }
        return highest(QUERY_BITS) * highest(NOTE_BITS) * centre.length - 2 * differences;
    }

    private static int highest(int bits) {
        return (1 << bits) - 1;
    }

    private static Rounded round(float[] residual, int bits, float step) {
        float squared = Vectors.dot(residual, residual);
        long[] planes = new long[residual.length / Long.SIZE * bits];
        if (squared < Float.MIN_NORMAL) {
            return new Rounded(planes, 0, 0);
        }
        float stepsPerUnit = (float) (Math.sqrt(residual.length / (double) squared) / step);
        float agreement = 0;
        for (int i = 0; i < residual.length; i++) {
            int level = Math.max(0, Math.min(highest(bits), (int) (residual[i] * stepsPerUnit + (1 << (bits - 1)))));
            agreement += residual[i] * (2 * level - highest(bits));
            for (int bit = 0; bit < bits; bit++) {
                planes[i / Long.SIZE * bits + bit] |= ((level >> bit) & 1L) << (i % Long.SIZE);
            }
        }
        return new Rounded(planes, squared / agreement, (float) Math.sqrt(squared));
    }
}
