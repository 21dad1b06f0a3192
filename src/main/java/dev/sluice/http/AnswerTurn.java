package dev.sluice.http;

import dev.sluice.task.Refusal;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.WebServerRequest;
import org.jspecify.annotations.Nullable;

/**
 * One call's turn to hold large stored bodies, which it keeps until its caller has read them. Without turns, many slow
 * readers would fill the heap.
 */
public final class AnswerTurn {
    /** Less than this is loaded without a turn. */
    public static final int SMALL_BYTES = 1 << 20;

    private static final class NoTurn extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final long bytes;

        NoTurn(long bytes) {
            super(null, null, false, false);
            this.bytes = bytes;
        }
    }

    private final BodyRoom room;
    private final HttpServerRequest request;
    private volatile long granted = SMALL_BYTES;
    private volatile BodyRoom.@Nullable Claim claim;
    private boolean endsWithCall;

    AnswerTurn(BodyRoom room, HttpServerRequest request) {
        this.room = room;
        this.request = request;
    }

    /** Gives up the turn of an earlier read, and reads. A read that {@link #require}s more is repeated in its turn. */
    public <T> Uni<T> read(Uni<T> read) {
        return Uni.createFrom().deferred(() -> {
            release();
            return repeating(read);
        });
    }

    /** A read calls this before it loads so many bytes. */
    public void require(long bytes) {
        if (bytes > granted) {
            throw new NoTurn(bytes);
        }
    }

    private <T> Uni<T> repeating(Uni<T> read) {
        return read.onFailure(NoTurn.class)
                .recoverWithUni(lack -> Uni.createFrom()
                        .<Void>emitter(reader -> queue(reader, lack.bytes))
                        .chain(() -> repeating(read)));
    }

    private void queue(UniEmitter<? super Void> reader, long bytes) {
        release();
        // A page may have grown a little by the time it is read again.
        granted = bytes + SMALL_BYTES;
        claim = room.claim(new Reader(reader), bytes);
        if (!endsWithCall) {
            endsWithCall = true;
            ((WebServerRequest) request).routingContext().addEndHandler(end -> release());
        }
        if (request.response().closed()) {
            release();
        }
    }

    private void release() {
        granted = SMALL_BYTES;
        BodyRoom.Claim held = claim;
        if (held != null) {
            held.release();
        }
    }

    private final class Reader implements BodyRoom.Guest {
        private final UniEmitter<? super Void> waiting;
        private final HttpServerResponse response = request.response();

        Reader(UniEmitter<? super Void> waiting) {
            this.waiting = waiting;
        }

        @Override
        public long moved() {
            return response.bytesWritten();
        }

        @Override
        public void admit() {
            waiting.complete(null);
        }

        /** An orderly close would wait for the caller to read what was written. */
        @Override
        public void refuse(Refusal tooSlow) {
            if (request.version() == HttpVersion.HTTP_2) {
                response.reset();
            } else {
                var unused = ((ConnectionBase) request.connection())
                        .channelHandlerContext()
                        .close();
            }
        }
    }
}
