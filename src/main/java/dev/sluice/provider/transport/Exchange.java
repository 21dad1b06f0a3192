package dev.sluice.provider.transport;

import dev.sluice.model.Endpoint;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.support.Fatal;
import dev.sluice.support.Logs;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** One HTTP request to a provider, and the verdict on its answer. It never fails. Lives on the event loop. */
public final class Exchange {
    /** Stands for the caller of a relayed request. It adds to the request, and takes over an answer that streams. */
    public interface Streamer {
        CallerParts parts();

        /** The body as this provider is to get it. */
        byte[] bodyFor(Provider provider, byte[] body);

        /** Returns null to leave the answer to be read whole, or else the verdict at its end. */
        @Nullable
        Future<Verdict> stream(Provider provider, HttpClientResponse response, List<Meter> meters);
    }

    /**
     * How the exchange ended.
     *
     * @param status 0 if none came
     * @param sent whether the request left
     * @param maybeProcessed whether the provider may have done the work
     */
    public record Answer(
            Verdict verdict,
            int status,
            MultiMap headers,
            byte[] body,
            long durationMs,
            boolean sent,
            boolean maybeProcessed) {}

    public static final String TIMEOUT = "timeout";

    private static final Logger LOG = Logger.getLogger(Exchange.class);
    private static final byte[] NO_BODY = {};

    private final Endpoint endpoint;
    private final Scheduler loop;
    private final AnswerBody answerBody;
    private final @Nullable Streamer streamer;
    private @Nullable UniEmitter<? super Answer> caller;
    private Scheduler.@Nullable Timer deadline;
    private @Nullable HttpClientRequest request;
    private @Nullable HttpClientResponse response;
    private @Nullable Answer ending;
    private long began;

    public Exchange(Endpoint endpoint, Scheduler loop, MemoryBudget.Claim answerMemory, @Nullable Streamer streamer) {
        this.endpoint = endpoint;
        this.loop = loop;
        this.answerBody = new AnswerBody(answerMemory, loop);
        this.streamer = streamer;
    }

    /**
     * The time-out covers all but Sluice's own pauses.
     *
     * @param onStream is given the limits that a streamed answer announces, ahead of its end
     */
    public Uni<Answer> send(
            Provider provider,
            String model,
            byte[] body,
            long timeoutMs,
            Runnable onSent,
            Consumer<List<Meter>> onStream) {
        return Uni.createFrom().emitter(emitter -> {
            if (ending != null) {
                emitter.complete(ending);
                return;
            }
            caller = emitter;
            began = loop.now();
            watchDeadline(timeoutMs);
            provider.open(endpoint, model, streamer == null ? CallerParts.NONE : streamer.parts())
                    .onComplete(
                            opened -> guarded(() -> write(provider, opened, body, onSent, onStream)),
                            cause -> broken(provider, cause));
        });
    }

    /** Whether {@link #send} has tried to connect. */
    public boolean begun() {
        return caller != null;
    }

    /** Ends the request now and closes its connection. Before {@link #send}, it keeps the request from leaving. */
    public void abort(String code) {
        cut(Kind.ABANDONED, code, "The request was abandoned.");
    }

    private void watchDeadline(long timeoutMs) {
        long left = began + timeoutMs + answerBody.pausedMs() - loop.now();
        if (left <= 0) {
            cut(Kind.UNAVAILABLE, TIMEOUT, "No whole answer came within " + timeoutMs / 1000.0 + " s.");
        } else {
            deadline = loop.at(loop.now() + left, () -> watchDeadline(timeoutMs));
        }
    }

    private void write(
            Provider provider, HttpClientRequest opened, byte[] body, Runnable onSent, Consumer<List<Meter>> onStream) {
        Handler<Throwable> broken = cause -> broken(provider, cause);
        opened.exceptionHandler(broken);
        if (ending != null) {
            opened.reset();
            return;
        }
        byte[] sent = streamer == null ? body : streamer.bodyFor(provider, body);
        request = opened;
        onSent.run();
        opened.response().onComplete(answer -> guarded(() -> read(provider, answer, sent, onStream)), broken);
        (sent.length == 0 ? opened.end() : opened.end(Buffer.buffer(sent))).onFailure(broken);
    }

    private void read(Provider provider, HttpClientResponse answer, byte[] sent, Consumer<List<Meter>> onStream) {
        answer.exceptionHandler(cause -> broken(provider, cause));
        if (answer.statusCode() == ConnectionFailure.PROXY_LOGIN_REQUIRED) {
            // Only the proxy has seen the request, so it counts as one that never left.
            request = null;
            broken(provider, new IOException(ConnectionFailure.PROXY_LOGIN_REFUSED));
            answer.request().connection().close().onFailure(ignored -> {});
            return;
        }
        response = answer;
        provider.secrets().removeFrom(answer.headers());
        if (streamer != null && ending == null) {
            List<Meter> meters = WireFormat.of(endpoint).meters(answer.headers(), loop.now());
            Future<Verdict> stream = streamer.stream(provider, answer, meters);
            if (stream != null) {
                onStream.accept(meters);
                stream.onComplete(verdict -> conclude(verdict, NO_BODY), cause -> broken(provider, cause));
                return;
            }
        }
        answerBody.read(
                answer,
                body -> guarded(() -> judge(provider, sent, answer, body)),
                why -> cut(Kind.REJECTED, "answer_too_large", why));
    }

    /** Vert.x would only log a fault in a handler, and the task would wait for its time-out and be paid for again. */
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error fault) {
            Logs.fault(LOG, "A request met a fault in Sluice.", fault);
            cut(Kind.REJECTED, "internal", "Sluice could not handle the request; its log says why.");
        }
    }

    private void judge(Provider provider, byte[] sent, HttpClientResponse answer, byte[] body) {
        Function<byte[], Verdict> verdictOn = bytes ->
                WireFormat.of(endpoint).judge(endpoint, sent, answer.statusCode(), answer.headers(), bytes, loop.now());
        Verdict verdict = verdictOn.apply(body);
        byte[] clean =
                provider.secrets().removedFrom(body, verdict.observation().kind() != Kind.ANSWERED);
        conclude(clean.length == body.length ? verdict : verdictOn.apply(clean), clean);
    }

    private void broken(Provider provider, Throwable cause) {
        Fatal.exitIfOutOfMemory(cause);
        String what = request == null ? "No connection to " : "The connection broke with ";
        cut(Kind.UNAVAILABLE, "connection", what + "provider " + provider.name() + ": " + cause.getMessage());
    }

    private void cut(Kind kind, String code, String message) {
        if (ending == null) {
            answerBody.abandon();
            end(new Verdict(Observation.of(kind), code, message, null), NO_BODY, request != null);
            if (request != null) {
                request.connection().close().onFailure(ignored -> {});
            }
        }
    }

    private void conclude(Verdict verdict, byte[] body) {
        if (ending == null) {
            Kind kind = verdict.observation().kind();
            end(verdict, body, kind == Kind.ANSWERED || kind == Kind.UNAVAILABLE);
        }
    }

    private void end(Verdict verdict, byte[] body, boolean maybeProcessed) {
        if (deadline != null) {
            deadline.cancel();
        }
        ending = new Answer(
                verdict,
                response == null ? 0 : response.statusCode(),
                response == null ? MultiMap.caseInsensitiveMultiMap() : response.headers(),
                body,
                caller == null ? 0 : loop.now() - began,
                request != null,
                maybeProcessed);
        if (caller != null) {
            caller.complete(ending);
        }
    }
}
