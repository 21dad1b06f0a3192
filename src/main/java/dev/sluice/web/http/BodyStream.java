package dev.sluice.web.http;

import dev.sluice.support.ApiError;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A request's body for a thread that may block. The socket is read only a little ahead of that thread. */
final class BodyStream extends InputStream {
    private static final int AHEAD_BYTES = 1 << 20;
    private static final int SILENCE_SECONDS = 60;

    private final HttpServerRequest request;
    private final Context context;
    private final long limit;
    private final String subject;
    private final ArrayDeque<Buffer> arrived = new ArrayDeque<>();
    private final BooleanSupplier othersWait;
    private final MinimumRate rate = new MinimumRate(0);
    /** Time spent waiting for the client. Only this counts against the minimum rate. */
    private long waitedNanos;

    private int taken;
    private long ahead;
    private long received;
    private boolean paused;
    private boolean ended;
    private @Nullable ApiError failure;

    /** Call on the request's event loop. */
    BodyStream(HttpServerRequest request, long limit, String subject, BooleanSupplier othersWait) {
        this.othersWait = othersWait;
        this.request = request;
        this.context = Vertx.currentContext();
        this.limit = limit;
        this.subject = subject;
        this.ended = request.isEnded();
        if (!ended) {
            request.handler(this::receive)
                    .exceptionHandler(cut -> fail(RequestBody.cutOff()))
                    .endHandler(end -> end());
            // Until a thread takes the stream up, the body waits in the socket.
            paused = true;
            request.pause();
        }
    }

    private synchronized void receive(Buffer part) {
        received += part.length();
        if (received > limit) {
            fail(RequestBody.tooLarge(limit, subject));
        } else if (part.length() > 0) {
            arrived.add(part);
            ahead += part.length();
            if (ahead > AHEAD_BYTES && !paused) {
                paused = true;
                request.pause();
            }
            notifyAll();
        }
    }

    private synchronized void end() {
        ended = true;
        notifyAll();
    }

    private synchronized void fail(ApiError error) {
        if (!ended && failure == null) {
            failure = error;
            notifyAll();
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public synchronized int read(byte[] into, int offset, int length) throws IOException {
        if (paused && ahead <= AHEAD_BYTES / 2) {
            paused = false;
            context.runOnContext(now -> resume());
        }
        awaitBytes();
        Buffer part = arrived.peek();
        if (part == null) {
            return -1;
        }
        int count = Math.min(length, part.length() - taken);
        part.getBytes(taken, taken + count, into, offset);
        taken += count;
        ahead -= count;
        if (taken == part.length()) {
            arrived.remove();
            taken = 0;
        }
        return count;
    }

    private synchronized void resume() {
        if (!paused && !ended) {
            request.resume();
        }
    }

    private void awaitBytes() throws IOException {
        long silentSince = waitedNanos;
        while (failure == null && arrived.isEmpty() && !ended) {
            if (waitedNanos - silentSince >= TimeUnit.SECONDS.toNanos(SILENCE_SECONDS)) {
                throw new ApiError(408, "No more of the body came for " + SILENCE_SECONDS + " seconds.");
            }
            if (rate.lags(received, TimeUnit.NANOSECONDS.toMillis(waitedNanos)) && othersWait.getAsBoolean()) {
                throw MinimumRate.tooSlow();
            }
            long began = System.nanoTime();
            try {
                TimeUnit.SECONDS.timedWait(this, 1);
                waitedNanos += System.nanoTime() - began;
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IOException(e);
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
