package dev.sluice.provider.transport;

import dev.sluice.model.Endpoint;
import dev.sluice.model.Usage;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import dev.sluice.request.Outcome;
import dev.sluice.request.ProviderFailure;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.support.Fatal;
import dev.sluice.support.Logs;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import java.util.List;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * One request to a provider, from its pass to the settlement for its ledger row. It is the only way out, and it always
 * ends in an {@link Outcome}. Lives on the event loop.
 */
public final class Exchange {
    /** Takes over an answer that is passed on as it comes. */
    public interface Streamer {
        /** Returns null to leave the answer to be read whole, or else the verdict at its end. */
        @Nullable
        Future<Verdict> stream(HttpClientResponse response, List<Meter> meters);
    }

    /** The outcome of a request whose ledger row was written, and which then stayed here. */
    public static final String NOT_SENT = "not_sent";

    private static final Logger LOG = Logger.getLogger(Exchange.class);
    private static final byte[] NO_BODY = {};

    private final QuotaPermit pass;
    private final Ledger.Entry entry;
    private final Scheduler loop;
    private final AnswerBody answerBody;
    private Runnable onSent = () -> {};
    private @Nullable Streamer streamer;
    private @Nullable UniEmitter<? super Outcome> caller;
    private Scheduler.@Nullable Timer deadline;
    private @Nullable HttpClientRequest request;
    private @Nullable HttpClientResponse response;
    private @Nullable Outcome outcome;
    private long began;
    private @Nullable Endpoint called;
    private @Nullable String taskId;
    private @Nullable String traceparent;

    /** The answer is counted in {@code answerMemory}, which the caller releases once it has let go of the outcome. */
    public Exchange(QuotaPermit pass, Ledger.Entry entry, Scheduler loop, MemoryBudget.Claim answerMemory) {
        this.answerBody = new AnswerBody(answerMemory, loop);
        this.pass = pass;
        this.entry = entry;
        this.loop = loop;
        this.began = loop.now();
    }

    public Exchange onSent(Runnable action) {
        onSent = action;
        return this;
    }

    /** Whose request it is, for those who watch. A relayed call has no task. */
    public Exchange onBehalfOf(@Nullable String task, @Nullable String trace) {
        taskId = task;
        traceparent = trace;
        return this;
    }

    public Exchange streamingTo(@Nullable Streamer taker) {
        streamer = taker;
        return this;
    }

    /** Sends the request, whose ledger row must be on disk. The time-out covers all but Sluice's own pauses. */
    public Uni<Outcome> send(Endpoint endpoint, byte[] body, long timeoutMs) {
        return Uni.createFrom().emitter(emitter -> {
            if (outcome != null) {
                emitter.complete(outcome);
                return;
            }
            caller = emitter;
            called = endpoint;
            began = loop.now();
            watchDeadline(timeoutMs);
            pass.provider()
                    .open(endpoint, entry.model())
                    .onComplete(opened -> guarded(() -> write(opened, endpoint, body)), this::broken);
        });
    }

    /** Ends the request now and closes its connection. Before {@link #send}, it keeps the request from leaving. */
    public void abort(String code) {
        cut(Kind.ABANDONED, code, "The request was abandoned.");
    }

    private void watchDeadline(long timeoutMs) {
        long left = began + timeoutMs + answerBody.pausedMs() - loop.now();
        if (left <= 0) {
            cut(Kind.UNAVAILABLE, "timeout", "No whole answer came within " + timeoutMs / 1000.0 + " s.");
        } else {
            deadline = loop.at(loop.now() + left, () -> watchDeadline(timeoutMs));
        }
    }

    private void write(HttpClientRequest opened, Endpoint endpoint, byte[] body) {
        opened.exceptionHandler(this::broken);
        if (outcome != null) {
            opened.reset();
            return;
        }
        request = opened;
        pass.sent();
        onSent.run();
        opened.response().onComplete(answer -> guarded(() -> read(answer, endpoint, body)), this::broken);
        (body.length == 0 ? opened.end() : opened.end(Buffer.buffer(body))).onFailure(this::broken);
    }

    private void read(HttpClientResponse answer, Endpoint endpoint, byte[] sent) {
        response = answer;
        pass.provider().secrets().removeFrom(answer.headers());
        answer.exceptionHandler(this::broken);
        if (streamer != null && outcome == null) {
            List<Meter> meters = WireFormat.OPENAI.meters(answer.headers(), loop.now());
            Future<Verdict> stream = streamer.stream(answer, meters);
            if (stream != null) {
                pass.headers(meters);
                stream.onComplete(verdict -> conclude(verdict, NO_BODY), this::broken);
                return;
            }
        }
        answerBody.read(
                answer,
                body -> guarded(() -> judge(endpoint, sent, answer, body)),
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

    private void judge(Endpoint endpoint, byte[] sent, HttpClientResponse answer, byte[] body) {
        Function<byte[], Verdict> verdictOn = bytes ->
                WireFormat.OPENAI.judge(endpoint, sent, answer.statusCode(), answer.headers(), bytes, loop.now());
        Verdict verdict = verdictOn.apply(body);
        byte[] clean = pass.provider()
                .secrets()
                .removedFrom(body, verdict.observation().kind() != Kind.ANSWERED);
        conclude(clean.length == body.length ? verdict : verdictOn.apply(clean), clean);
    }

    private void broken(Throwable cause) {
        Fatal.exitIfOutOfMemory(cause);
        String what = request == null ? "No connection to " : "The connection broke with ";
        cut(Kind.UNAVAILABLE, "connection", what + "provider " + pass.provider().name() + ": " + cause.getMessage());
    }

    private void cut(Kind kind, String code, String message) {
        if (outcome == null) {
            HttpClientRequest open = request;
            answerBody.abandon();
            finish(new Verdict(Observation.of(kind), code, message, null), NO_BODY, open != null);
            if (open != null) {
                open.connection().close().onFailure(ignored -> {});
            }
            answerCaller();
        }
    }

    private void conclude(Verdict verdict, byte[] body) {
        if (outcome == null) {
            Kind kind = verdict.observation().kind();
            finish(verdict, body, kind == Kind.ANSWERED || kind == Kind.UNAVAILABLE);
            answerCaller();
        }
    }

    private void finish(Verdict verdict, byte[] body, boolean maybeProcessed) {
        if (deadline != null) {
            deadline.cancel();
        }
        Observation observation = verdict.observation();
        Kind kind = observation.kind();
        Blame blame = Blame.NOBODY;
        if (request == null && kind == Kind.ABANDONED) {
            pass.refund();
        } else {
            blame = pass.settle(observation.saying(verdict.message()));
        }
        int status = response == null ? 0 : response.statusCode();
        String code = verdict.errorCode();
        ProviderFailure failure = ProviderFailure.of(verdict, status, body);
        if (failure != null && kind == Kind.ANSWERED) {
            // The governor saw a provider at work. That the answer is of no use is down to the request.
            blame = Blame.TASK;
        }
        // Without a count from the provider, a request that it may have worked on costs all that was reserved.
        Usage usage = observation.usage();
        long charged = usage != null ? usage.total() : maybeProcessed && status < 400 ? entry.reserved() : 0;
        var ending = new Ledger.Ending(
                code == null ? Ledger.Ending.OK : code, loop.now() - began, status, usage, verdict.requestId());
        outcome = new Outcome(
                body,
                response == null ? MultiMap.caseInsensitiveMultiMap() : response.headers(),
                failure,
                blame,
                observation.retryAfterMs(),
                maybeProcessed,
                new Ledger.Settlement(entry, ending, charged),
                verdict.finishReason());
        if (called != null) {
            pass.provider().ended(new EndedRequest(called, entry, ending, began, taskId, traceparent));
        }
    }

    private void answerCaller() {
        if (caller != null) {
            caller.complete(outcome);
        }
    }
}
