package dev.sluice.web.openai;

import static dev.sluice.provider.transport.StreamedAnswer.endsLine;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.model.Endpoint;
import dev.sluice.model.Tenant;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.transport.CallerParts;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.transport.StreamedAnswer;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.quota.facts.Meter;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.Streams;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Passes a streamed answer on line by line, no faster than the caller reads. */
final class RelayStream implements Exchange.Streamer {
    private static final int LONGEST_LINE = 32 << 20;

    private final Endpoint endpoint;
    private final CallerParts parts;
    private final @Nullable UsageQuestion question;
    private final Origins origins;
    private final Tenant tenant;
    private final HttpServerResponse caller;
    private final Promise<Verdict> end = Promise.promise();
    private Buffer unfinishedLine = Buffer.buffer();

    RelayStream(
            Endpoint endpoint,
            CallerParts parts,
            @Nullable UsageQuestion question,
            Origins origins,
            RoutingContext call) {
        this.endpoint = endpoint;
        this.parts = parts;
        this.question = question;
        this.origins = origins;
        this.tenant = Caller.of(call).tenant();
        this.caller = call.response();
    }

    @Override
    public CallerParts parts() {
        return parts;
    }

    @Override
    public byte[] bodyFor(Provider provider, byte[] body) {
        return question == null ? body : question.addedTo(body, provider);
    }

    @Override
    public @Nullable Future<Verdict> stream(Provider provider, HttpClientResponse answer, List<Meter> meters) {
        String type = answer.getHeader(HttpHeaders.CONTENT_TYPE);
        if (answer.statusCode() != 200 || type == null || !type.startsWith(Streams.EVENT_STREAM)) {
            return null;
        }
        Relay.passHeaders(answer.headers(), caller);
        Streams.unbuffered(caller).setChunked(true).putHeader(HttpHeaders.CONTENT_TYPE, type);
        if (question != null) {
            question.streamBegan();
        }
        var events = new StreamedAnswer(
                provider.secrets(),
                WireFormat.of(endpoint),
                chunk -> question != null && question.asked() && UsageQuestion.isOnlyUsage(chunk));
        answer.handler(part -> forward(provider, answer, events, part));
        answer.endHandler(finished -> finish(answer, events, meters));
        return end.future();
    }

    private void finish(HttpClientResponse answer, StreamedAnswer events, List<Meter> meters) {
        pass(events, unfinishedLine.getBytes());
        if (events.unfinished()) {
            end.tryFail("its stream ended before its last event");
        } else if (endpoint.runsModel()) {
            end.tryComplete(Verdict.ofStream(answer.headers(), meters, events.usage(), events.failure()));
        } else {
            // A stored response is only replayed: its usage and its error are not this request's.
            end.tryComplete(Verdict.ofStream(answer.headers(), meters, null, null));
        }
    }

    private void forward(Provider provider, HttpClientResponse answer, StreamedAnswer events, Buffer part) {
        int whole = part.length();
        while (whole > 0 && !endsLine(part.getByte(whole - 1))) {
            whole--;
        }
        if (whole > 0) {
            byte[] lines = unfinishedLine.appendBuffer(part, 0, whole).getBytes();
            unfinishedLine = Buffer.buffer();
            answer.pause();
            if (origins.records(endpoint, tenant)) {
                record(provider, lines)
                        .subscribe()
                        .with(recorded -> pass(events, lines).onSuccess(written -> answer.resume()));
            } else {
                pass(events, lines).onSuccess(written -> answer.resume());
            }
        }
        if (unfinishedLine.appendBuffer(part, whole, part.length() - whole).length() > LONGEST_LINE) {
            end.tryFail("a line of its stream is longer than " + (LONGEST_LINE >> 20) + " MB");
        }
    }

    /** The data of these events, as a sequence of JSON values. */
    private Uni<Void> record(Provider provider, byte[] lines) {
        String data = new String(lines, UTF_8)
                .lines()
                .filter(line -> line.startsWith("data:"))
                .map(line -> line.substring("data:".length()))
                .collect(Collectors.joining("\n"));
        return origins.record(endpoint, provider, tenant, data.getBytes(UTF_8));
    }

    private Future<Void> pass(StreamedAnswer events, byte[] lines) {
        Buffer clean = events.read(lines);
        return clean.length() == 0 || caller.closed() || caller.ended()
                ? Future.succeededFuture()
                : caller.write(clean);
    }

    /** Whether the provider ended its stream in good order, even if with an error event. */
    boolean endedInOrder() {
        return end.future().succeeded();
    }
}
