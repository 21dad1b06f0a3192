package dev.sluice.dispatch;

import dev.sluice.support.Scheduler;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A look at every model that has a backlog. Among thousands it is kept for a time that grows as its cost does. */
final class Survey<T> implements Supplier<T> {
    private static final int MOST_MODELS_ASKED_AFRESH = 500;
    private static final int MODELS_A_MS = 4;

    private final Scheduler loop;
    private final IntSupplier models;
    private final Supplier<T> look;
    private @Nullable T latest;
    private long madeAt;

    Survey(Scheduler loop, IntSupplier models, Supplier<T> look) {
        this.loop = loop;
        this.models = models;
        this.look = look;
    }

    @Override
    public T get() {
        int count = models.getAsInt();
        if (latest == null
                || count <= MOST_MODELS_ASKED_AFRESH
                || Math.abs(loop.now() - madeAt) > count / MODELS_A_MS) {
            latest = look.get();
            madeAt = loop.now();
        }
        return latest;
    }
}
