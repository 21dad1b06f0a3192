package dev.sluice.testing;

import static dev.sluice.testing.Bodies.object;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the {@link MockProvider} answers a call. Start from a factory and chain the rest; a reply can be reused. */
public final class Reply {

    private final int status;
    private final Function<Call, Stream<String>> chunks;
    private final Map<String, String> headers = new LinkedHashMap<>();
    private @Nullable Latch beforeHeaders;
    private @Nullable Latch afterFirstChunk;
    private Duration delay = Duration.ZERO;
    private Duration pause = Duration.ZERO;
    private Ending ending = Ending.COMPLETE;

    private Reply(int status, Function<Call, Stream<String>> chunks) {
        this.status = status;
        this.chunks = chunks;
    }

    /** A well-formed answer for the endpoint called, streamed if that was asked for: see {@link Echo}. */
    public static Reply echo() {
        return new Reply(200, Echo::chunks);
    }

    /** A chat completion with this content. */
    public static Reply saying(String content) {
        return new Reply(200, call -> Stream.of(Bodies.text(Echo.chat(call, content))));
    }

    public static Reply of(int status, String body) {
        return new Reply(status, call -> Stream.of(body));
    }

    public static Reply of(int status, JsonNode body) {
        return of(status, Bodies.text(body));
    }

    /** An error in OpenAI's shape. */
    public static Reply error(int status, String code, String message) {
        return of(status, object("error", object("message", message, "type", code, "param", null, "code", code)));
    }

    /** A 200 whose body is these pieces, each written once the socket has taken the last. They may never end. */
    public static Reply chunks(Function<Call, Stream<String>> pieces) {
        return new Reply(200, pieces);
    }

    /** An event stream with one {@code data:} frame for each of these. */
    public static Reply events(List<String> data) {
        return chunks(call -> data.stream().map(Echo::frame)).header("content-type", "text/event-stream");
    }

    /** Never sends anything. */
    public static Reply stall() {
        return echo().after(new Latch());
    }

    /** Sends the headers and the start of a body, and nothing more. */
    public static Reply stallMidBody() {
        return of(200, "{\"choices\":[").thenStall();
    }

    /** Closes the connection without an answer. */
    public static Reply reset() {
        return chunks(call -> Stream.empty()).thenReset();
    }

    public int status() {
        return status;
    }

    public Reply header(String name, Object value) {
        headers.put(name, value.toString());
        return this;
    }

    /** Adds OpenAI's six rate-limit headers, with limits that no test reaches. */
    public Reply withAmpleQuota() {
        return header("x-ratelimit-limit-requests", 600_000)
                .header("x-ratelimit-remaining-requests", 599_990)
                .header("x-ratelimit-reset-requests", "1ms")
                .header("x-ratelimit-limit-tokens", 600_000_000)
                .header("x-ratelimit-remaining-tokens", 599_990_000)
                .header("x-ratelimit-reset-tokens", "1ms");
    }

    /** Sends nothing until the latch is released. */
    public Reply after(Latch latch) {
        beforeHeaders = latch;
        return this;
    }

    public Reply after(Duration latency) {
        delay = latency;
        return this;
    }

    /** Sends the headers and the first chunk, and the rest once the latch is released. */
    public Reply restAfter(Latch latch) {
        afterFirstChunk = latch;
        return this;
    }

    /** Waits this long after each chunk. */
    public Reply paced(Duration between) {
        pause = between;
        return this;
    }

    /** Leaves the answer unfinished and the connection open after the last chunk. */
    public Reply thenStall() {
        ending = Ending.STALL;
        return this;
    }

    /** Leaves the answer unfinished and closes the connection after the last chunk. */
    public Reply thenReset() {
        ending = Ending.RESET;
        return this;
    }

    void send(Call call, HttpServerRequest request, Context context) {
        HttpServerResponse response = request.response().setStatusCode(status).setChunked(true);
        response.putHeader("content-type", Echo.streamed(call) ? "text/event-stream" : "application/json");
        headers.forEach(response::putHeader);
        waitFor(beforeHeaders, delay, context)
                .onSuccess(ready -> write(call, chunks.apply(call).iterator(), request, context));
    }

    private void write(Call call, Iterator<String> rest, HttpServerRequest request, Context context) {
        if (call.closedEarly()) {
            return;
        }
        if (rest.hasNext()) {
            request.response()
                    .write(Buffer.buffer(rest.next()))
                    .compose(written -> {
                        call.chunkSent();
                        return waitFor(afterFirstChunk, pause, context);
                    })
                    .onSuccess(ready -> context.runOnContext(later -> write(call, rest, request, context)));
        } else if (ending == Ending.COMPLETE) {
            call.answered();
            request.response().end();
        } else if (ending == Ending.RESET) {
            request.connection().close();
        }
    }

    private static Future<Void> waitFor(@Nullable Latch latch, Duration time, Context context) {
        Future<Void> open =
                latch == null ? Future.succeededFuture() : Future.fromCompletionStage(latch.released, context);
        if (time.isZero()) {
            return open;
        }
        Promise<Void> elapsed = Promise.promise();
        open.onSuccess(opened -> context.owner().setTimer(time.toMillis(), timer -> elapsed.complete()));
        return elapsed.future();
    }
}
