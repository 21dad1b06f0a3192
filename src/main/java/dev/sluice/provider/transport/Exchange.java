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

    /** A provider that ends a connection in good order refuses the streams that were on their way. */
    private static final int MOST_REFUSED_STREAMS = 3;

    private record Errand(
            Provider provider, String model, byte[] body, Runnable onSent, Consumer<List<Meter>> onStream) {}

    private final Endpoint endpoint;
    private final Scheduler loop;
    private final AnswerBody answerBody;
    private final @Nullable Streamer streamer;
    private @Nullable UniEmitter<? super Answer> caller;
    private Scheduler.@Nullable Timer deadline;

    /** Null unless the request has left. */
    private @Nullable Carrier carrier;

    private @Nullable HttpClientResponse response;
    private @Nullable Answer ending;
    private long began;
    private int refusedStreams;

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
            connect(new Errand(provider, model, body, onSent, onStream));
        });
    }

    /** Whether {@link #send} has tried to connect. */
    public boolean begun() {
        return caller != null;
    }

    /** Ends the request now, so that the provider can tell. Before {@link #send}, it keeps the request from leaving. */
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

    private void connect(Errand errand) {
        errand.provider
                .open(endpoint, errand.model, streamer, () -> ending == null)
                .onComplete(opened -> guarded(() -> write(errand, opened)), cause -> broken(errand.provider, cause));
    }

    private void write(Errand errand, Carrier opened) {
        Handler<Throwable> failed = cause -> failed(errand, opened, cause);
        opened.request().exceptionHandler(failed);
        if (ending != null) {
            opened.discard();
            return;
        }
        byte[] sent = streamer == null ? errand.body : streamer.bodyFor(errand.provider, errand.body);
        carrier = opened;
        if (refusedStreams == 0) {
            errand.onSent.run();
        }
        opened.request().response().onComplete(answer -> guarded(() -> read(errand, opened, answer, sent)), failed);
        opened.send(sent).onFailure(failed);
    }

    /** A request that the provider has not begun on counts as one that never left, and goes again. */
    private void failed(Errand errand, Carrier on, Throwable cause) {
        if (!on.equals(carrier) || ending != null) {
            return;
        }
        if (response == null && on.refused(cause)) {
            carrier = null;
            on.release();
            if (++refusedStreams < MOST_REFUSED_STREAMS) {
                connect(errand);
            } else {
                broken(errand.provider, new IOException("it refuses every stream of HTTP/2"));
            }
        } else {
            broken(errand.provider, cause);
        }
    }

    private void read(Errand errand, Carrier on, HttpClientResponse answer, byte[] sent) {
        Provider provider = errand.provider;
        answer.exceptionHandler(cause -> broken(provider, cause));
        if (ending != null) {
            return;
        }
        if (answer.statusCode() == ConnectionFailure.PROXY_LOGIN_REQUIRED) {
            // Only the proxy has seen the request, so it counts as one that never left.
            carrier = null;
            broken(provider, new IOException(ConnectionFailure.PROXY_LOGIN_REFUSED));
            on.cutOff(false);
            return;
        }
        response = answer;
        provider.secrets().removeFrom(answer.headers());
        if (streamer != null) {
            List<Meter> meters = WireFormat.of(endpoint).meters(answer.headers(), loop.now());
            Future<Verdict> stream = streamer.stream(provider, answer, meters);
            if (stream != null) {
                errand.onStream.accept(meters);
                stream.onComplete(verdict -> conclude(verdict, NO_BODY), cause -> broken(provider, cause));
                return;
            }
        }
        answerBody.read(
                answer,
                on,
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
        String what = carrier == null ? "No connection to " : "The connection broke with ";
        cut(Kind.UNAVAILABLE, "connection", what + "provider " + provider.name() + ": " + cause.getMessage());
    }

    private void cut(Kind kind, String code, String message) {
        if (ending == null) {
            answerBody.abandon();
            end(new Verdict(Observation.of(kind), code, message, null), NO_BODY, carrier != null);
            if (carrier != null) {
                carrier.cutOff(code.equals(TIMEOUT));
            }
        }
    }

    private void conclude(Verdict verdict, byte[] body) {
        if (ending == null && carrier != null) {
            carrier.release();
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
                carrier != null,
                maybeProcessed);
        if (caller != null) {
            caller.complete(ending);
        }
    }
}
