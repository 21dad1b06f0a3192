package dev.sluice.request;

import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.wire.Fault;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.health.Blame;
import org.jspecify.annotations.Nullable;

/** A request that brought no usable answer. */
public final class ProviderFailure extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** How far the provider may have got with a request. */
    public enum Exposure {
        UNPROCESSED,
        /** It answered with an error of its own. */
        MAYBE_PROCESSED,
        /** It answered with a 200, or not at all. */
        MAYBE_BILLED;

        static Exposure of(Exchange.Answer answer) {
            return !answer.maybeProcessed() ? UNPROCESSED : answer.status() < 400 ? MAYBE_BILLED : MAYBE_PROCESSED;
        }
    }

    /**
     * What a retry depends on.
     *
     * @param retryable whether the same request could succeed another time
     * @param hintMs when the provider said to return, or a negative number
     */
    public record Grounds(Blame blame, boolean retryable, Exposure exposure, long hintMs) {}

    private final String code;
    private final @Nullable Fault fault;
    private final int status;
    private final byte[] body;
    private final transient Grounds grounds;

    private ProviderFailure(
            String code, @Nullable Fault fault, String message, int status, byte[] body, Grounds grounds) {
        super(message, null, false, false);
        this.code = code;
        this.fault = fault;
        this.status = status;
        this.body = body;
        this.grounds = grounds;
    }

    /** Null if the answer is a good one. A task that {@code movesOn} need not wait as long as this provider says. */
    static @Nullable ProviderFailure of(Exchange.Answer answer, Blame blame, boolean movesOn) {
        Verdict verdict = answer.verdict();
        String code = verdict.errorCode();
        if (code == null) {
            return null;
        }
        Observation seen = verdict.observation();
        var grounds = new Grounds(
                blame,
                seen.kind().retryable(),
                Exposure.of(answer),
                movesOn ? Observation.NO_HINT : seen.retryAfterMs());
        return new ProviderFailure(
                code, verdict.fault(), String.valueOf(verdict.message()), answer.status(), answer.body(), grounds);
    }

    /** An answer that came with a 200 and is of no use, though asking again may help. */
    public static ProviderFailure invalidAnswer(String message) {
        return ofPaidAnswer(Fault.INVALID_ANSWER, message, true);
    }

    /** An answer that came with a 200 and would be no better the next time, such as a refusal. */
    public static ProviderFailure finalAnswer(Fault fault, String message) {
        return ofPaidAnswer(fault, message, false);
    }

    private static ProviderFailure ofPaidAnswer(Fault fault, String message, boolean retryable) {
        var grounds = new Grounds(Blame.TASK, retryable, Exposure.MAYBE_BILLED, Observation.NO_HINT);
        return new ProviderFailure(fault.errorCode(), fault, message, 200, new byte[0], grounds);
    }

    /** The same failure, with a message that first says where it happened. */
    public ProviderFailure prefixed(String place) {
        return new ProviderFailure(code, fault, place + detail(), status, body, grounds);
    }

    /**
     * The failure of a request that so many shared, as each of them gets it. The provider's words are left out, since they
     * may quote another task. What may have been billed costs a retry, and a 429, which may be for the size, costs none.
     */
    ProviderFailure ofPack(int sharedBy) {
        var shared = new Grounds(
                fault == Fault.RATE_LIMITED && grounds.blame == Blame.TASK ? Blame.FREE : grounds.blame,
                grounds.retryable || grounds.exposure == Exposure.MAYBE_BILLED,
                grounds.exposure,
                grounds.hintMs);
        String what = fault == null ? detail() : "HTTP " + status + ".";
        return new ProviderFailure(
                code, fault, what + " The request was shared by " + sharedBy + ".", status, new byte[0], shared);
    }

    /** The task's {@code errorCode}. */
    public String code() {
        return code;
    }

    /** What was wrong with the answer, or null if no whole answer came. */
    public @Nullable Fault fault() {
        return fault;
    }

    public Grounds grounds() {
        return grounds;
    }

    public boolean retryable() {
        return grounds.retryable;
    }

    /** The HTTP status, or 0 if none came. */
    public int status() {
        return status;
    }

    /** What the provider sent, with its key taken out. Empty if nothing whole came. */
    public byte[] body() {
        return body;
    }

    public String detail() {
        return String.valueOf(getMessage());
    }
}
