package dev.sluice.quota.packing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;

/**
 * The most inputs and tokens that a provider takes in one request to a model, learned from which packs pass.
 *
 * <pre>
 * proven  = the most inputs, and the most tokens, of any request that was answered
 * a trial = a pack beyond that, one at a time: up to 4 × proven, and at most halfway to a size that was too large
 * after n more trials have failed than passed, the next waits for 2ⁿ⁻¹ answers and goes 1 ÷ 2ⁿ as far
 * </pre>
 *
 * A refusal does not say which limit was passed, so a trial stays under both of its numbers, unless one of its own is
 * proven. Once a request has passed with more inputs, only the tokens can have been at fault, and the other way round.
 */
public final class PackLimits {
    /** The most that any provider is known to take. Its own count of tokens may be half as much again as the estimate. */
    private static final PackSize LARGEST = new PackSize(2048, 200_000);

    private static final PackSize FIRST_TRIAL = new PackSize(16, 8192);
    private static final int GROWTH = 4;
    /** The search ends this near a limit: within one part in so many. */
    private static final int PRECISION = 32;

    private static final int MOST_FAILED_TRIALS = 7;
    private static final int MOST_REFUSALS = 16;
    /** Limits get raised, so what was too large is tried again after this many answers. */
    private static final int ANSWERS_OF_A_REFUSAL = 5000;

    private final List<PackSize> tooLarge = new ArrayList<>(0);
    private PackSize proven = PackSize.NONE;
    private int trialsUnderWay;
    private int failedTrials;
    private int answersUntilTrial;
    private int answersSinceRefusal;
    private double tasksARequest = 1;

    public boolean allows(PackSize size) {
        long inputs = reach(proven.inputs(), Math.max(FIRST_TRIAL.inputs(), (long) GROWTH * proven.inputs()));
        long tokens = reach(proven.tokens(), Math.max(FIRST_TRIAL.tokens(), GROWTH * proven.tokens()));
        if (!LARGEST.covers(size) || size.inputs() > inputs || size.tokens() > tokens) {
            return false;
        }
        for (PackSize refused : tooLarge) {
            if (!staysUnder(refused, size)) {
                return false;
            }
        }
        return true;
    }

    private boolean staysUnder(PackSize refused, PackSize size) {
        boolean byInputs = size.inputs() <= under(refused.inputs(), proven.inputs());
        boolean byTokens = size.tokens() <= under(refused.tokens(), proven.tokens());
        if (refused.inputs() <= proven.inputs() || refused.tokens() <= proven.tokens()) {
            return byInputs || byTokens;
        }
        return (byInputs && byTokens) || size.inputs() <= proven.inputs() || size.tokens() <= proven.tokens();
    }

    /** How far one number may go if it is to explain a refusal; 0 if it cannot. */
    private long under(long refused, long passed) {
        if (passed >= refused) {
            return 0;
        }
        return refused - passed <= refused / PRECISION ? passed : reach(passed, (passed + refused) / 2);
    }

    private long reach(long passed, long goal) {
        boolean mayTry = proven.inputs() == 0 || (trialsUnderWay == 0 && answersUntilTrial == 0);
        return mayTry ? goal - (long) ((double) (goal - passed) * (1 - Math.pow(0.5, failedTrials))) : passed;
    }

    /** Returns whether the pack is a trial, which must then be ended with {@link #trialEnded}. */
    public boolean begin(PackSize size) {
        boolean trial = !proven.covers(size);
        trialsUnderWay += trial ? 1 : 0;
        return trial;
    }

    /** Any failure counts, since a provider may meet a large request with a 429, a 500 or too few vectors. */
    public void trialEnded(boolean failed) {
        trialsUnderWay--;
        if (failed) {
            failedTrials = Math.min(MOST_FAILED_TRIALS, failedTrials + 1);
            answersUntilTrial = 1 << (failedTrials - 1);
        }
    }

    /**
     * Notes that a pack of this size was answered.
     *
     * @param slow whether it took so long that a larger request would gain nothing, and might time out
     */
    public void passed(PackSize size, boolean slow) {
        if (!proven.covers(size)) {
            proven = new PackSize(Math.max(proven.inputs(), size.inputs()), Math.max(proven.tokens(), size.tokens()));
            tooLarge.removeIf(proven::covers);
            failedTrials = Math.max(0, failedTrials - 1);
        }
        answersUntilTrial = Math.max(slow ? 1 : 0, answersUntilTrial - 1);
        if (++answersSinceRefusal == ANSWERS_OF_A_REFUSAL) {
            tooLarge.clear();
        }
    }

    /** A pack was refused, and every one of its inputs has since passed in a smaller one. */
    public void tooLarge(PackSize size) {
        if (proven.covers(size)) {
            proven = size.half();
        }
        if (tooLarge.stream().noneMatch(size::covers)) {
            tooLarge.removeIf(earlier -> earlier.covers(size));
            if (tooLarge.size() == MOST_REFUSALS) {
                tooLarge.remove(0);
            }
            tooLarge.add(size);
        }
        answersSinceRefusal = 0;
        excuseFailedTrials();
    }

    /** They are explained: by a limit that is now known, or by trouble at the provider that is over. */
    public void excuseFailedTrials() {
        failedTrials = 0;
        answersUntilTrial = 0;
    }

    /** The provider has slowed down, so trials must prove this size again. */
    public void timedOut(PackSize size) {
        if (proven.covers(size)) {
            proven = size.half();
        }
    }

    /** How many of the backlog's tasks one request can take, for the forecast. */
    public double tasksARequest() {
        return tasksARequest;
    }

    /** Until a trial has failed, packs are expected to grow as large as any provider's. */
    public void expect(PackSize ofSome, int tasks, int mostInputs) {
        PackSize most = tooLarge.isEmpty() && failedTrials == 0 ? LARGEST : proven;
        double byInputs = (double) Math.min(mostInputs, most.inputs()) / ofSome.inputs();
        double byTokens = (double) most.tokens() / (double) Math.max(1, ofSome.tokens());
        tasksARequest = Math.max(1, tasks * Math.min(byInputs, byTokens));
    }

    public void save(ObjectNode saved) {
        if (proven.inputs() > 0) {
            saved.putArray("largestPack").add(proven.inputs()).add(proven.tokens());
            saved.put("tasksARequest", tasksARequest);
            ArrayNode refused = saved.putArray("refusedPacks");
            tooLarge.forEach(size -> refused.addArray().add(size.inputs()).add(size.tokens()));
        }
    }

    public void restore(JsonNode saved) {
        proven = sizeOf(saved.path("largestPack"));
        tasksARequest = saved.path("tasksARequest").asDouble(1);
        saved.path("refusedPacks").forEach(size -> tooLarge.add(sizeOf(size)));
    }

    private static PackSize sizeOf(JsonNode saved) {
        return new PackSize(saved.path(0).asInt(), saved.path(1).asLong());
    }
}
