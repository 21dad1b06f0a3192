package dev.sluice.pipeline.digest;

import dev.sluice.support.Caches;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How many tokens of a document to send to a model at once. A part that was too large may mean a small context or
 * only a dense document, so the smaller size binds that document alone until a second one needs it too. Even then no
 * model is sent less than it has been seen to read.
 */
final class PartSizes {
    private static final int REMEMBERED = 1024;

    /** One document in this many tries the full size again, in case both witnesses were dense. */
    private static final int TRIAL_EVERY = 16;

    /** A document, known by its hash, and the model that reads it. */
    record Reading(String model, int document) {}

    private static final class Evidence {
        int largestRead;
        int agreedSize = Integer.MAX_VALUE;

        @Nullable
        Reading witness;

        int witnessedSize;
    }

    private final int configured;
    private final Map<Reading, Integer> halved = Caches.leastRecentlyUsed(REMEMBERED);
    private final Map<String, Evidence> models = Caches.leastRecentlyUsed(REMEMBERED);

    PartSizes(int configured) {
        this.configured = configured;
    }

    synchronized int of(Reading reading) {
        Evidence model = models.get(reading.model());
        boolean trial = reading.document() % TRIAL_EVERY == 0;
        int usual = model == null || trial ? configured : Math.max(model.agreedSize, model.largestRead);
        return Math.min(configured, halved.getOrDefault(reading, usual));
    }

    synchronized void tooLarge(Reading reading, int tokens) {
        halved.put(reading, tokens / 2);
    }

    /** Smaller parts did not help, so size was not the trouble. */
    synchronized void forget(Reading reading) {
        halved.remove(reading);
    }

    synchronized void answered(Reading reading, int tokens) {
        Evidence model = models.computeIfAbsent(reading.model(), name -> new Evidence());
        model.largestRead = Math.max(model.largestRead, tokens);
        Integer size = halved.get(reading);
        if (size != null) {
            if (model.witness != null && !model.witness.equals(reading)) {
                model.agreedSize = Math.max(size, model.witnessedSize);
            }
            model.witness = reading;
            model.witnessedSize = size;
        }
    }
}
