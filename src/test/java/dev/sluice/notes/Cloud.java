package dev.sluice.notes;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Kinds of synthetic unit vectors, each hard for an index in its own way. */
enum Cloud {
    /** 200 topics of unequal size; two notes on one topic have a cosine of about 0.7. */
    CLUSTERED,
    /** Any two have a cosine of about 0.85, and the rest of their weight falls off from the first dimensions. */
    COMMON_MEAN,
    /** 80 words each, drawn by Zipf's law from 50,000 and hashed to dimensions. */
    BAG_OF_WORDS,
    /** No structure, so that the 20th nearest is barely nearer than the 200th. */
    RANDOM,
    /** Ten knots of near copies, with a cosine of about 0.98 within each. */
    NEAR_COPIES,
    /** 200 knots of unequal size, most of them too small for a cell of their own, with a cosine of 0.999 within each. */
    SMALL_KNOTS;

    Supplier<float[]> source(int dimensions, long seed) {
        var random = new SplittableRandom(seed);
        List<float[]> centres =
                Stream.generate(() -> noise(random, dimensions)).limit(200).toList();
        return () -> switch (this) {
            case CLUSTERED -> around(unevenly(random, centres), noise(random, dimensions), 0.65f);
            case COMMON_MEAN -> around(centres.get(0), fading(noise(random, dimensions)), 0.42f);
            case BAG_OF_WORDS -> words(random, dimensions);
            case RANDOM -> noise(random, dimensions);
            case NEAR_COPIES -> around(centres.get(random.nextInt(10)), noise(random, dimensions), 0.14f);
            case SMALL_KNOTS -> around(unevenly(random, centres), noise(random, dimensions), 0.03f);
        };
    }

    private static float[] unevenly(SplittableRandom random, List<float[]> centres) {
        return centres.get((int) (centres.size() * Math.pow(random.nextDouble(), 2)));
    }

    private static float[] noise(SplittableRandom random, int dimensions) {
        float[] vector = new float[dimensions];
        for (int i = 0; i < dimensions; i++) {
            vector[i] = (float) random.nextGaussian();
        }
        return Vectors.unit(vector);
    }

    private static float[] fading(float[] vector) {
        for (int i = 0; i < vector.length; i++) {
            vector[i] /= (float) Math.sqrt(i + 10);
        }
        return Vectors.unit(vector);
    }

    private static float[] around(float[] centre, float[] direction, float distance) {
        float[] vector = centre.clone();
        Vectors.add(vector, direction, distance);
        return Vectors.unit(vector);
    }

    private static float[] words(SplittableRandom random, int dimensions) {
        float[] vector = new float[dimensions];
        for (int i = 0; i < 80; i++) {
            int rank = (int) Math.pow(50_000, random.nextDouble());
            vector[new SplittableRandom(rank).nextInt(dimensions)]++;
        }
        return Vectors.unit(vector);
    }
}
