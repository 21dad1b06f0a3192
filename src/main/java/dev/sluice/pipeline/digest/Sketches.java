package dev.sluice.pipeline.digest;

import dev.sluice.store.NoteTable.Point;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/**
 * The vectors of one space at two bits a dimension, enough to tell which few deserve an exact look.
 *
 * <p>With a centre c, a note x = c + r and a query q have q·x = q·c + c·r + (q − c)·r. Only the last term is
 * estimated, so a direction that all of a model's vectors share costs no precision. Both of its sides are rotated and
 * rounded to odd whole numbers, kept as planes of bits, which makes their dot product a few population counts.
 */
final class Sketches {
    /** A note whose similarity to the query is unlikely to pass {@code bound}. */
    record Lead(long id, float bound) {}

    private static final Comparator<Lead> WEAKEST_FIRST =
            Comparator.comparingDouble(Lead::bound).thenComparingLong(Lead::id);

    private static final int BLOCK = 256;
    private static final int NOTE_BITS = 2;
    private static final int QUERY_BITS = 3;

    /** The even steps that round a normal variable with the least error, in standard deviations. */
    private static final float NOTE_STEP = 0.996f;

    private static final float QUERY_STEP = 0.586f;

    /** The deviation that the two roundings give an estimate for unit vectors, times the root of the width. */
    private static final float ERROR = 0.42f;

    /** How many such deviations a bound lies above the estimate: more finds more, and reads more from the store. */
    private static final float MARGIN = 1.5f;

    /** Rounded coordinates whose dot product with another vector, times {@code scale}, estimates the true one. */
    private record Rounded(long[] planes, float scale, float length) {}

    /** Notes are held in blocks, so that growing never copies them. */
    private final class Block {
        final long[] ids = new long[BLOCK];
        final long[] planes = new long[BLOCK * words * NOTE_BITS];
        final float[] offsets = new float[BLOCK];
        final float[] scales = new float[BLOCK];
        final float[] lengths = new float[BLOCK];
    }

    private final float[] centre;
    private final int words;
    private final Rotation rotation;
    private final List<Block> blocks = new ArrayList<>();
    private int size;
    private long lastId;

    /** An empty set, centred on the mean of a sample. */
    Sketches(List<Point> sample) {
        centre = new float[sample.get(0).vector().length];
        sample.forEach(point -> Vectors.add(centre, point.vector(), 1f / sample.size()));
        words = words(centre.length);
        rotation = new Rotation(words * Long.SIZE);
    }

    private static int words(int dimensions) {
        return (dimensions + Long.SIZE - 1) / Long.SIZE;
    }

    static long bytesFor(int notes, int dimensions) {
        return notes * (((long) words(dimensions) * NOTE_BITS + 1) * Long.BYTES + 3 * Float.BYTES);
    }

    long bytes() {
        return bytesFor(blocks.size() * BLOCK, centre.length);
    }

    int size() {
        return size;
    }

    /** The highest id ever added. */
    long lastId() {
        return lastId;
    }

    void add(Point point) {
        float[] residual = residual(point.vector());
        Rounded rounded = round(residual, NOTE_BITS, NOTE_STEP);
        if (size == blocks.size() * BLOCK) {
            blocks.add(new Block());
        }
        Block block = blocks.get(size / BLOCK);
        int slot = size++ % BLOCK;
        block.ids[slot] = point.id();
        block.offsets[slot] = Vectors.dot(centre, residual);
        block.scales[slot] = rounded.scale();
        block.lengths[slot] = rounded.length();
        System.arraycopy(rounded.planes(), 0, block.planes, slot * words * NOTE_BITS, words * NOTE_BITS);
        lastId = point.id();
    }

    /** Wipes every note whose id is not in the sorted array. */
    void retain(long[] ids) {
        int stride = words * NOTE_BITS;
        for (int at = size - 1; at >= 0; at--) {
            Block block = blocks.get(at / BLOCK);
            int slot = at % BLOCK;
            if (Arrays.binarySearch(ids, block.ids[slot]) < 0) {
                Block last = blocks.get(--size / BLOCK);
                int lastSlot = size % BLOCK;
                block.ids[slot] = last.ids[lastSlot];
                block.offsets[slot] = last.offsets[lastSlot];
                block.scales[slot] = last.scales[lastSlot];
                block.lengths[slot] = last.lengths[lastSlot];
                System.arraycopy(last.planes, lastSlot * stride, block.planes, slot * stride, stride);
                Arrays.fill(last.planes, lastSlot * stride, (lastSlot + 1) * stride, 0);
            }
        }
        blocks.subList((size + BLOCK - 1) / BLOCK, blocks.size()).clear();
    }

    /** The most promising notes for a query, best first. */
    List<Lead> leads(float[] query, int count) {
        Rounded rounded = round(residual(query), QUERY_BITS, QUERY_STEP);
        float common = Vectors.dot(query, centre);
        float margin = MARGIN * ERROR * rounded.length() / (float) Math.sqrt(words * (double) Long.SIZE);
        var best = new PriorityQueue<>(WEAKEST_FIRST);
        float floor = Float.NEGATIVE_INFINITY;
        for (int at = 0; at < size; at++) {
            Block block = blocks.get(at / BLOCK);
            int slot = at % BLOCK;
            float estimate = dot(rounded.planes(), block.planes, slot) * rounded.scale() * block.scales[slot];
            float bound = common + block.offsets[slot] + estimate + margin * block.lengths[slot];
            if (bound > floor) {
                best.add(new Lead(block.ids[slot], bound));
                if (best.size() > count) {
                    floor = best.remove().bound();
                }
            }
        }
        return best.stream().sorted(WEAKEST_FIRST.reversed()).toList();
    }

    /** A plane's bits stand for plus or minus its weight, so two planes multiply by counting where they differ. */
    private int dot(long[] query, long[] notes, int slot) {
        int differences = 0;
        for (int q = 0, n = slot * words * NOTE_BITS; q < query.length; q += QUERY_BITS, n += NOTE_BITS) {
            long low = notes[n];
            long high = notes[n + 1];
            differences += Long.bitCount(query[q] ^ low)
                    + 2 * (Long.bitCount(query[q + 1] ^ low) + Long.bitCount(query[q] ^ high))
                    + 4 * (Long.bitCount(query[q + 2] ^ low) + Long.bitCount(query[q + 1] ^ high))
                    + 8 * Long.bitCount(query[q + 2] ^ high);
        }
        return highest(QUERY_BITS) * highest(NOTE_BITS) * words * Long.SIZE - 2 * differences;
    }

    private static int highest(int bits) {
        return (1 << bits) - 1;
    }

    private float[] residual(float[] vector) {
        float[] residual = vector.clone();
        Vectors.add(residual, centre, -1);
        return residual;
    }

    private Rounded round(float[] residual, int bits, float step) {
        float[] rotated = rotation.apply(residual);
        float squared = Vectors.dot(rotated, rotated);
        long[] planes = new long[words * bits];
        if (squared < Float.MIN_NORMAL) {
            return new Rounded(planes, 0, 0);
        }
        float stepsPerUnit = (float) (Math.sqrt(rotated.length / (double) squared) / step);
        float agreement = 0;
        for (int i = 0; i < rotated.length; i++) {
            int level = Math.max(0, Math.min(highest(bits), (int) (rotated[i] * stepsPerUnit + (1 << (bits - 1)))));
            agreement += rotated[i] * (2 * level - highest(bits));
            for (int bit = 0; bit < bits; bit++) {
                planes[i / Long.SIZE * bits + bit] |= ((level >> bit) & 1L) << (i % Long.SIZE);
            }
        }
        return new Rounded(planes, squared / agreement, (float) Math.sqrt(squared));
    }
}
