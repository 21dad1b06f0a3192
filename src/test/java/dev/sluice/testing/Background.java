package dev.sluice.testing;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Blocking calls made beside the test. Each gets a thread, since the common pool may have only one. */
public final class Background {
    private Background() {}

    public static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, work -> new Thread(work).start());
    }
}
