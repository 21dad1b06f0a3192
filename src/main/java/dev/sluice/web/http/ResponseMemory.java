package dev.sluice.web.http;

import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import org.jspecify.annotations.Nullable;

/**
 * The memory in which one call holds stored bodies until its client has read them. It comes from the budget, since many
 * slow readers would otherwise fill the heap.
 */
public final class ResponseMemory {
    /** As they were read, and as JSON. */
    private static final int COPIES = 2;

    private static final class NoMemory extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final long bytes;

        NoMemory(long bytes) {
            super(null, null, false, false);
            this.bytes = bytes;
        }
    }

    private final SlowClientGuard guard;
    private final MemoryBudget budget;
    private final HttpServerRequest request;
    private volatile SlowClientGuard.@Nullable Transfer transfer;
    private volatile long granted;

    ResponseMemory(SlowClientGuard guard, MemoryBudget budget, HttpServerRequest request) {
        this.guard = guard;
        this.budget = budget;
        this.request = request;
    }

    /**
     * Runs a read whose data replaces that of the last. If it {@link #require}s more memory than is free, it is
     * abandoned, and run again once that is granted.
     */
    public <T> Uni<T> read(Uni<T> read) {
        return Uni.createFrom().deferred(() -> {
            // Memory is given back between pages so that readers take turns, unless those who wait are stuck anyway.
            SlowClientGuard.Transfer held = transfer;
            if (held != null && !budget.congested(Use.RESPONSES)) {
                giveUp(held);
            }
            return repeating(read);
        });
    }

    /** A read calls this before it loads so many bytes. */
    public void require(long bytes) {
        // A page may be a little larger than the one before, or have grown by the time it is read again.
        if (bytes > Math.max(Answers.SMALL_BYTES, granted + granted / 4)) {
            if (!transfer().tryHold(COPIES * bytes)) {
                throw new NoMemory(bytes);
            }
            granted = bytes;
        }
    }

    private void giveUp(SlowClientGuard.Transfer held) {
        granted = 0;
        held.tryHold(0);
    }

    private <T> Uni<T> repeating(Uni<T> read) {
        return read.onFailure(NoMemory.class)
                .recoverWithUni(lack -> Uni.createFrom()
                        .<Void>emitter(reader -> {
                            giveUp(transfer());
                            if (transfer().hold(COPIES * lack.bytes, () -> reader.complete(null))) {
                                reader.complete(null);
                            }
                        })
                        .invoke(() -> granted = lack.bytes)
                        .chain(() -> repeating(read)));
    }

    private SlowClientGuard.Transfer transfer() {
        SlowClientGuard.Transfer held = transfer;
        if (held == null) {
            held = guard.watch(new ReadingClient(request), budget.claim(Use.RESPONSES), Long.MAX_VALUE);
            transfer = held;
            LargeBodies.endWithCall(request, held::end, held::end);
        }
        return held;
    }
}
