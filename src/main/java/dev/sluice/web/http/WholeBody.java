package dev.sluice.web.http;

import dev.sluice.support.ApiError;
import dev.sluice.support.Fatal;
import dev.sluice.support.MemoryBudget;
import io.quarkus.arc.Arc;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a body into one array. Once it proves large, the rest waits in the socket until memory is granted. */
final class WholeBody implements SlowClientGuard.Client {
    /** A body of unknown length first claims only this much, so that it does not queue behind large ones. */
    private static final int MEDIUM_BYTES = MemoryBudget.SMALL_CLAIM_BYTES / SlowClientGuard.REQUEST_COPIES;

    private static final byte[] NOTHING = {};

    private final HttpServerRequest request;
    private final Context context = Vertx.currentContext();
    private final int mostBytes;
    private final String subject;
    private @Nullable UniEmitter<? super byte[]> reader;
    private SlowClientGuard.@Nullable Transfer transfer;
    private int allowed = Answers.SMALL_BYTES;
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
                        .exceptionHandler(cut -> {
                            Fatal.exitIfOutOfMemory(cut);
                            body.fail(RequestBody.cutOff());
                        })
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
        if (total > allowed) {
            reserveMemory();
        }
    }

    private void reserveMemory() {
        if (transfer == null) {
            // Looked up here, so that a small body has nothing to do with it.
            transfer = Arc.container().instance(LargeBodies.class).get().admit(request, this);
        }
        boolean declared = request.headers().contains(HttpHeaders.CONTENT_LENGTH);
        allowed = declared || length > MEDIUM_BYTES ? mostBytes : Math.min(mostBytes, MEDIUM_BYTES);
        if (!transfer.hold((long) SlowClientGuard.REQUEST_COPIES * allowed, this::resume)) {
            request.pause();
        }
    }

    private void end() {
        byte[] whole = bytes;
        UniEmitter<? super byte[]> waiting = letGo();
        if (waiting != null) {
            if (transfer != null) {
                transfer.arrived(new ReadingClient(request));
            }
            waiting.complete(whole.length == length ? whole : Arrays.copyOf(whole, length));
        }
    }

    private void fail(ApiError error) {
        UniEmitter<? super byte[]> waiting = letGo();
        if (waiting != null) {
            waiting.fail(error);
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
    public long bytesMoved() {
        return length;
    }

    @Override
    public boolean isBottleneck() {
        return true;
    }

    private void resume() {
        context.runOnContext(now -> {
            if (reader != null) {
                request.resume();
            }
        });
    }

    @Override
    public void refuse(ApiError error) {
        context.runOnContext(now -> fail(error));
    }
}
