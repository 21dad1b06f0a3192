package dev.sluice.http;

import dev.sluice.task.Refusal;
import io.quarkus.arc.Arc;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a body into one array. Once it proves large, the rest waits in the socket for the {@link BodyRoom}. */
final class WholeBody implements BodyRoom.Guest {
    /** About what a connection's buffers hold anyway. */
    private static final int SMALL_BYTES = 256 << 10;

    private static final byte[] NOTHING = {};

    private final HttpServerRequest request;
    private final Context context = Vertx.currentContext();
    private final int mostBytes;
    private final String subject;
    private @Nullable UniEmitter<? super byte[]> reader;
    private BodyRoom.@Nullable Claim claim;
    private byte[] bytes = NOTHING;
    private volatile int length;

    private WholeBody(HttpServerRequest request, int mostBytes, String subject, UniEmitter<? super byte[]> reader) {
        this.request = request;
        this.mostBytes = mostBytes;
        this.subject = subject;
        this.reader = reader;
    }

    /** {@code mostBytes} is the declared length or, without one, the limit. */
    static Uni<byte[]> read(HttpServerRequest request, int mostBytes, String subject) {
        return Uni.createFrom().emitter(reader -> {
            var body = new WholeBody(request, mostBytes, subject, reader);
            if (request.isEnded()) {
                body.end();
            } else {
                request.handler(body::receive)
                        .exceptionHandler(cut -> body.fail(RequestBody.cutOff()))
                        .endHandler(end -> body.end())
                        .resume();
            }
        });
    }

    private void receive(Buffer part) {
        int total = length + part.length();
        if (total > mostBytes) {
            fail(RequestBody.tooLarge(mostBytes, subject));
        }
        if (reader == null) {
            return;
        }
        if (total > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.min(mostBytes, Math.max(total, 2 * bytes.length)));
        }
        part.getBytes(bytes, length);
        length = total;
        if (total > SMALL_BYTES && claim == null) {
            request.pause();
            // Looked up here, so that a small body has nothing to do with it.
            claim = Arc.container().instance(LargeBodies.class).get().claimRoom(request, this, mostBytes);
        }
    }

    private void end() {
        byte[] whole = bytes;
        UniEmitter<? super byte[]> waiting = letGo();
        if (waiting != null) {
            if (claim != null) {
                claim.arrived();
            }
            waiting.complete(whole.length == length ? whole : Arrays.copyOf(whole, length));
        }
    }

    private void fail(Refusal refusal) {
        UniEmitter<? super byte[]> waiting = letGo();
        if (waiting != null) {
            waiting.fail(refusal);
        }
    }

    /** The request keeps its handlers, and so this object, for as long as the call lasts. */
    private @Nullable UniEmitter<? super byte[]> letGo() {
        UniEmitter<? super byte[]> waiting = reader;
        reader = null;
        bytes = NOTHING;
        return waiting;
    }

    @Override
    public long moved() {
        return length;
    }

    @Override
    public void admit() {
        context.runOnContext(now -> {
            if (reader != null) {
                request.resume();
            }
        });
    }

    @Override
    public void refuse(Refusal refusal) {
        context.runOnContext(now -> fail(refusal));
    }
}
