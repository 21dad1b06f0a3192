package dev.sluice.testing;

import java.util.concurrent.CompletableFuture;

/** Holds back answers until a test releases them: see {@link Reply#after(Latch)}. Once open it stays open. */
public final class Latch {
    final CompletableFuture<Void> released = new CompletableFuture<>();

    public void release() {
        released.complete(null);
    }
}
