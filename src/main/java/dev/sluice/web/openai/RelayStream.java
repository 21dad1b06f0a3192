package dev.sluice.web.openai;

import static dev.sluice.provider.transport.StreamedAnswer.endsLine;

import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.transport.StreamedAnswer;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.web.http.Streams;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Passes a streamed answer on line by line, no faster than the caller reads. */
final class RelayStream implements Exchange.Streamer {
    private static final int LONGEST_LINE = 32 << 20;

    private final StreamedAnswer events;
    private final HttpServerResponse caller;
    private final Promise<Verdict> end = Promise.promise();
    private Buffer unfinishedLine = Buffer.buffer();

    RelayStream(Provider provider, HttpServerResponse caller) {
        this.events = new StreamedAnswer(provider.secrets());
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
            var answered = new Observation(Observation.Kind.ANSWERED, meters, Observation.NO_HINT, events.usage());
            Verdict failure = events.failure();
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
        Buffer clean = events.read(lines);
        return caller.closed() || caller.ended() ? Future.succeededFuture() : caller.write(clean);
    }

    /** Whether the provider ended its stream in good order, even if with an error event. */
    boolean endedInOrder() {
        return end.future().succeeded();
    }
}
