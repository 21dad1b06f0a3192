package dev.sluice.openai;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.sluice.http.Streams;
import dev.sluice.provider.Chunk;
import dev.sluice.provider.Exchange;
import dev.sluice.provider.Provider;
import dev.sluice.provider.ReplyReader;
import dev.sluice.provider.Verdict;
import dev.sluice.quota.Meter;
import dev.sluice.quota.Observation;
import dev.sluice.task.Usage;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Passes a streamed answer on line by line, no faster than the caller reads, and notes its usage and any error. */
final class RelayStream implements Exchange.Streamer {
    private static final byte[] DATA = "data:".getBytes(US_ASCII);
    private static final int LONGEST_LINE = 32 << 20;

    private final Provider provider;
    private final HttpServerResponse caller;
    private final Promise<Verdict> end = Promise.promise();
    private Buffer unfinishedLine = Buffer.buffer();
    private @Nullable Usage usage;
    private @Nullable Verdict failure;

    RelayStream(Provider provider, HttpServerResponse caller) {
        this.provider = provider;
        this.caller = caller;
    }

    @Override
    public @Nullable Future<Verdict> stream(HttpClientResponse answer, List<Meter> meters) {
        String type = answer.getHeader(HttpHeaders.CONTENT_TYPE);
        if (answer.statusCode() != 200 || type == null || !type.startsWith(Streams.EVENT_STREAM)) {
            return null;
        }
        Relay.passHeaders(answer.headers(), caller);
        Streams.unbuffered(caller).setChunked(true).putHeader(HttpHeaders.CONTENT_TYPE, type);
        answer.handler(part -> forward(answer, part));
        answer.endHandler(finished -> {
            pass(unfinishedLine.getBytes());
            var answered = new Observation(Observation.Kind.ANSWERED, meters, Observation.NO_HINT, usage);
            end.tryComplete(
                    failure == null ? new Verdict(answered, null, null, answer.getHeader("x-request-id")) : failure);
        });
        return end.future();
    }

    private void forward(HttpClientResponse answer, Buffer part) {
        int whole = part.length();
        while (whole > 0 && !endsLine(part.getByte(whole - 1))) {
            whole--;
        }
        if (whole > 0) {
            byte[] lines = unfinishedLine.appendBuffer(part, 0, whole).getBytes();
            unfinishedLine = Buffer.buffer();
            answer.pause();
            pass(lines).onSuccess(written -> answer.resume());
        }
        if (unfinishedLine.appendBuffer(part, whole, part.length() - whole).length() > LONGEST_LINE) {
            end.tryFail("a line of its stream is longer than " + (LONGEST_LINE >> 20) + " MB");
        }
    }

    private Future<Void> pass(byte[] lines) {
        byte[] clean = provider.secrets().removedFrom(lines, false);
        for (int from = 0, to = 0; from < clean.length; from = ++to) {
            while (to < clean.length && !endsLine(clean[to])) {
                to++;
            }
            if (to - from > DATA.length && Arrays.equals(clean, from, from + DATA.length, DATA, 0, DATA.length)) {
                Chunk chunk = ReplyReader.readChunk(Arrays.copyOfRange(clean, from + DATA.length, to));
                usage = chunk.usage() == null ? usage : chunk.usage();
                failure = failure == null ? chunk.failure() : failure;
            }
        }
        return caller.closed() || caller.ended() ? Future.succeededFuture() : caller.write(Buffer.buffer(clean));
    }

    /** Whether the provider ended its stream in good order, even if with an error event. */
    boolean endedInOrder() {
        return end.future().succeeded();
    }

    private static boolean endsLine(byte next) {
        return next == '\n' || next == '\r';
    }
}
