package dev.sluice.dispatch.packing;

import dev.sluice.provider.wire.EmbeddingsRequest.Settings;
import java.util.LinkedHashMap;
import java.util.Map;

/** Keeps the answer to a model's packs to a small part of the heap. A vector's size depends on its width and encoding. */
final class VectorSizes {
    /** 4,096 numbers as indented JSON. */
    private static final long BYTES_OF_AN_UNKNOWN_VECTOR = 96 << 10;
    /** The event loop reads through a whole answer at once. */
    private static final long LARGEST_ANSWER = 16 << 20;

    private static final int MOST_REMEMBERED = 32;

    private final long answerBytes;
    private final Map<Settings, Long> bytesAVector = new LinkedHashMap<>();

    VectorSizes(long largestBody) {
        this.answerBytes = Math.min(LARGEST_ANSWER, largestBody / 8);
    }

    int mostInputs(PackMember.Kind kind) {
        return (int) Math.min(
                kind.mostInputs(),
                answerBytes / bytesAVector.getOrDefault(kind.settings(), BYTES_OF_AN_UNKNOWN_VECTOR));
    }

    void measured(PackMember.Kind kind, long bytes) {
        bytesAVector.remove(kind.settings());
        bytesAVector.put(kind.settings(), Math.max(1, bytes));
        if (bytesAVector.size() > MOST_REMEMBERED) {
            bytesAVector.remove(bytesAVector.keySet().iterator().next());
        }
    }
}
