package dev.sluice.notes;

import java.util.List;

/** Arithmetic on vectors of equal length. */
public final class Vectors {
    private Vectors() {}

    /** Sums four ways at once, since one running sum would make each addition wait for the last. */
    static float dot(float[] a, float[] b) {
        float first = 0;
        float second = 0;
        float third = 0;
        float fourth = 0;
        int i = 0;
        for (; i + 3 < a.length; i += 4) {
            first += a[i] * b[i];
            second += a[i + 1] * b[i + 1];
            third += a[i + 2] * b[i + 2];
            fourth += a[i + 3] * b[i + 3];
        }
        for (; i < a.length; i++) {
            first += a[i] * b[i];
        }
        return first + second + third + fourth;
    }

    public static void add(float[] sum, float[] vector, float weight) {
        for (int i = 0; i < vector.length; i++) {
            sum[i] += weight * vector[i];
        }
    }

    static float[] minus(float[] a, float[] b) {
        float[] difference = a.clone();
        add(difference, b, -1);
        return difference;
    }

    static float[] mean(List<float[]> vectors) {
        float[] mean = new float[vectors.get(0).length];
        vectors.forEach(vector -> add(mean, vector, 1f / vectors.size()));
        return mean;
    }

    /** The vector scaled to length 1, or zeros if it has no direction. */
    public static float[] unit(float[] vector) {
        float[] unit = new float[vector.length];
        float length = (float) Math.sqrt(dot(vector, vector));
        if (length > 0) {
            add(unit, vector, 1 / length);
        }
        return unit;
    }
}
