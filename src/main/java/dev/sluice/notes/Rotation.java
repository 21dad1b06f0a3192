package dev.sluice.notes;

import java.util.Arrays;
import java.util.Random;

/**
 * A fixed rotation that keeps lengths and dot products, and spreads any vector evenly over all coordinates, so that
 * one way of rounding suits dense and sparse vectors alike. It is rounds of sign flips and Hadamard transforms.
 * Stored sketches depend on it, so its signs come from the generator whose output Java specifies.
 */
final class Rotation {
    private static final int ROUNDS = 4;
    private static final long SEED = 1;

    private final int width;
    private final int span;
    private final float[][] signs;

    /** Rotates vectors of this many dimensions, padded with zeros to fill whole words of bits. */
    Rotation(int dimensions) {
        this.width = (dimensions + Long.SIZE - 1) / Long.SIZE * Long.SIZE;
        this.span = Integer.highestOneBit(width);
        this.signs = new float[ROUNDS][span];
        var random = new Random(SEED);
        float size = (float) (1 / Math.sqrt(span));
        for (float[] round : signs) {
            for (int i = 0; i < span; i++) {
                round[i] = random.nextBoolean() ? size : -size;
            }
        }
    }

    /** The transform needs a power of two, so rounds take the first and the last such span in turn. */
    float[] apply(float[] vector) {
        float[] rotated = Arrays.copyOf(vector, width);
        for (int round = 0; round < ROUNDS; round++) {
            int from = round % 2 == 0 ? 0 : width - span;
            for (int i = 0; i < span; i++) {
                rotated[from + i] *= signs[round][i];
            }
            hadamard(rotated, from);
            if (span < width) {
                blendHalves(rotated);
            }
        }
        return rotated;
    }

    private void hadamard(float[] values, int from) {
        for (int half = 1; half < span; half *= 2) {
            for (int block = from; block < from + span; block += 2 * half) {
                for (int i = block; i < block + half; i++) {
                    float first = values[i];
                    float second = values[i + half];
                    values[i] = first + second;
                    values[i + half] = first - second;
                }
            }
        }
    }

    /** Carries weight between the two spans, which may barely overlap. */
    private void blendHalves(float[] values) {
        float scale = (float) Math.sqrt(0.5);
        for (int i = 0, j = width / 2; j < width; i++, j++) {
            float first = values[i];
            values[i] = (first + values[j]) * scale;
            values[j] = (first - values[j]) * scale;
        }
    }
}
