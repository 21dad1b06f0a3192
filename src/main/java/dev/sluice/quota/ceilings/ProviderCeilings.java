package dev.sluice.quota.ceilings;

import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Obstacle;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Enforces a provider's {@link Ceilings} over all of its models. */
public final class ProviderCeilings {
    private static final int BURST_REQUESTS = 4;
    private static final double BURST_OF_TOKENS = 0.05;

    /** One request's part of the ceilings. */
    public final class Reservation {
        private final RollingCeiling.@Nullable Entry request;
        private final RollingCeiling.@Nullable Entry tokens;

        private Reservation(long tokenCount, long now) {
            request = rpm == null ? null : rpm.reserve(1, now);
            tokens = tpm == null ? null : tpm.reserve(tokenCount, now);
        }

        public void sent(long now) {
            if (request != null) {
                request.sent(now);
            }
            if (tokens != null) {
                tokens.sent(now);
            }
        }

        public boolean hasRoomFor(long tokenCount) {
            return tokens == null || tokens.couldBe(tokenCount, largestPack);
        }

        public void correctTokens(long tokenCount, long now) {
            if (tokens != null) {
                tokens.correct(tokenCount, now);
            }
        }

        public void refund(long now) {
            if (request != null) {
                request.correct(0, now);
            }
            correctTokens(0, now);
        }
    }

    private final @Nullable RollingCeiling rpm;
    private final @Nullable RollingCeiling tpm;
    private final int maxConcurrency;
    /** As a part of a minute's tokens: a burst, or more if the requests are too few to carry them otherwise. */
    private final double largestPack;

    private final Obstacle.Cause full;
    private int inFlight;

    public ProviderCeilings(String provider, Ceilings ceilings) {
        rpm = ceilings.rpm() == 0
                ? null
                : new RollingCeiling(
                        ceilings.rpm(),
                        Math.max(BURST_REQUESTS, ceilings.rpm() / 120.0),
                        provider + ": the configured requests per minute",
                        null);
        tpm = ceilings.tpm() == 0
                ? null
                : new RollingCeiling(
                        ceilings.tpm(),
                        ceilings.tpm() * BURST_OF_TOKENS,
                        provider + ": the configured tokens per minute",
                        ProviderCeilings::tokensOf);
        maxConcurrency = ceilings.maxConcurrency();
        largestPack = Math.max(BURST_OF_TOKENS, rpm == null ? 0 : 1.0 / ceilings.rpm());
        full = new Obstacle.Cause(Waiting.Reason.PROVIDER_CONCURRENCY, provider + ": the configured max-concurrency");
    }

    /** A provider may charge the usage, an estimate of the prompt, or the output cap, so the largest counts. */
    public static long tokensOf(TokenDemand demand, @Nullable Usage usage) {
        return Math.max(usage == null ? 0 : usage.total(), Math.max(demand.promptTokens(), demand.outputCap()));
    }

    public void check(long tokens, boolean live, long now, Obstacle obstacle) {
        if (rpm != null) {
            rpm.check(1, live, now, obstacle);
        }
        if (tpm != null) {
            tpm.check(tokens, live, now, obstacle);
        }
        if (crowded() && !obstacle.found()) {
            obstacle.add(full, Waiting.INDEFINITELY);
        }
    }

    public boolean crowded() {
        return maxConcurrency > 0 && inFlight >= maxConcurrency;
    }

    /** For tasks of this many tokens. */
    public List<Allowance> allowances(double tokens, double tasksARequest) {
        List<Allowance> allowances = new ArrayList<>();
        if (rpm != null) {
            allowances.add(rpm.allowance(1).times(tasksARequest));
        }
        if (tpm != null) {
            allowances.add(tpm.allowance(tokens));
        }
        return allowances;
    }

    public Reservation reserve(long tokens, long now) {
        return new Reservation(tokens, now);
    }

    public void enter() {
        inFlight++;
    }

    public void leave() {
        inFlight--;
    }
}
