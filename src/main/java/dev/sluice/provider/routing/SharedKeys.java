package dev.sluice.provider.routing;

import dev.sluice.quota.facts.Observation.Kind;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Finds the members of one model's pool that are keys of one account, where their governors fail to divide its quota
 * among themselves. No header says so reliably, so it is found by experiment.
 *
 * <pre>
 * round  = at least 10 s and 100 requests
 * usual  = the pace of calm rounds in which work had to wait, and so all that the pool can do
 * storm  = a round with a tenth refused, at two members or more, at 80% of the usual pace; less is an incident
 * trial  = after a storm those members rest, but for the one that answered most
 * shared = within 4 rounds the pool is back at 90% of its usual pace. They then rest for an hour, or else return at once
 * </pre>
 *
 * There is at most one trial an hour, since it slows a pool of separate accounts.
 */
final class SharedKeys {
    private static final long ROUND_MS = 10_000;
    private static final int REQUESTS_A_ROUND = 100;
    private static final double REFUSED_IN_A_STORM = 0.1;
    private static final double PACE_IN_A_STORM = 0.8;
    private static final int ROUNDS_OF_A_TRIAL = 4;
    private static final double PACE_KEPT = 0.9;
    private static final long VERDICT_MS = 3_600_000;

    private final Set<Member> resting = new HashSet<>();
    private final Map<Member, Integer> answers = new LinkedHashMap<>();
    private final Map<Member, Integer> refusals = new LinkedHashMap<>();
    private long roundBegan;
    private long verdictUntil;
    private int roundsLeftOnTrial;
    private boolean workWaited;

    /** Answers a millisecond, fading over a few rounds; 0 while it is unknown. */
    private double usualPace;

    SharedKeys(long now) {
        roundBegan = now;
    }

    boolean rests(Member member, long now) {
        return now < verdictUntil && resting.contains(member);
    }

    void workWaited() {
        workWaited = true;
    }

    void forget(Member member) {
        resting.remove(member);
    }

    void ended(Member member, Kind kind, long now) {
        if (kind == Kind.ANSWERED || kind == Kind.RATE_LIMITED) {
            (kind == Kind.ANSWERED ? answers : refusals).merge(member, 1, Integer::sum);
        }
        if (now - roundBegan >= ROUND_MS && total(answers) + total(refusals) >= REQUESTS_A_ROUND) {
            endRound(now);
            answers.clear();
            refusals.clear();
            workWaited = false;
            roundBegan = now;
        }
    }

    private void endRound(long now) {
        double pace = (double) total(answers) / (now - roundBegan);
        if (roundsLeftOnTrial > 0) {
            if (pace >= PACE_KEPT * usualPace) {
                roundsLeftOnTrial = 0;
            } else if (--roundsLeftOnTrial == 0) {
                resting.clear();
            }
            return;
        }
        if (total(refusals) < REFUSED_IN_A_STORM * (total(answers) + total(refusals))) {
            usualPace = workWaited ? usualPace + (pace - usualPace) / (usualPace == 0 ? 1 : 4) : 0;
        } else if (refusals.size() > 1 && usualPace > 0 && pace >= PACE_IN_A_STORM * usualPace && now >= verdictUntil) {
            resting.clear();
            resting.addAll(refusals.keySet());
            resting.remove(Collections.max(
                    refusals.keySet(), Comparator.comparing(member -> answers.getOrDefault(member, 0))));
            verdictUntil = now + VERDICT_MS;
            roundsLeftOnTrial = ROUNDS_OF_A_TRIAL;
        }
    }

    private static int total(Map<Member, Integer> byMember) {
        return byMember.values().stream().mapToInt(Integer::intValue).sum();
    }
}
