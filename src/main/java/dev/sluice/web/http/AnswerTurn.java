package dev.sluice.web.http;

import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import org.jspecify.annotations.Nullable;

/**
 * One call's turn to hold stored bodies, which it keeps until its caller has read them. Without turns, many slow
 * readers would fill the heap.
 */
public final class AnswerTurn {
    /** As they were read, and as JSON. */
    private static final int COPIES = 2;

    private static final class NoTurn extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final long bytes;

        NoTurn(long bytes) {
            super(null, null, false, false);
            this.bytes = bytes;
        }
    }

    private final BodyRoom room;
    private final MemoryBudget memory;
    private final HttpServerRequest request;
    private volatile BodyRoom.@Nullable Stay stay;
    private volatile long granted;

    AnswerTurn(BodyRoom room, MemoryBudget memory, HttpServerRequest request) {
        this.room = room;
        this.memory = memory;
        this.request = request;
    }

    /** Reads in place of any earlier read. A read that {@link #require}s more than is free is repeated in its turn. */
    public <T> Uni<T> read(Uni<T> read) {
        return Uni.createFrom().deferred(() -> {
            // Readers take turns page by page, but one that moves does not make way for a line that stands still.
            BodyRoom.Stay held = stay;
            if (held != null && !memory.congested(Use.RESPONSES)) {
                giveUp(held);
            }
            return repeating(read);
        });
    }

    /** A read calls this before it loads so many bytes. */
    public void require(long bytes) {
        // A page may be a little larger than the one before, or have grown by the time it is read again.
        if (bytes > Math.max(Answers.SMALL_BYTES, granted + granted / 4)) {
            if (!stay().tryHold(COPIES * bytes)) {
                throw new NoTurn(bytes);
            }
            granted = bytes;
        }
    }

    private void giveUp(BodyRoom.Stay held) {
        granted = 0;
        held.tryHold(0);
    }

    private <T> Uni<T> repeating(Uni<T> read) {
        return read.onFailure(NoTurn.class)
                .recoverWithUni(lack -> Uni.createFrom()
                        .<Void>emitter(reader -> {
                            giveUp(stay());
                            if (stay().hold(COPIES * lack.bytes, () -> reader.complete(null))) {
                                reader.complete(null);
                            }
                        })
                        .invoke(() -> granted = lack.bytes)
                        .chain(() -> repeating(read)));
    }

    private BodyRoom.Stay stay() {
        BodyRoom.Stay held = stay;
        if (held == null) {
            held = room.enter(new Recipient(request), memory.claim(Use.RESPONSES), Long.MAX_VALUE);
            stay = held;
            LargeBodies.endWithCall(request, held::end, held::end);
        }
        return held;
    }
}
