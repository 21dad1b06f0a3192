package dev.sluice.quota.announced;

import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;
import dev.sluice.quota.facts.TokenCount;
import dev.sluice.quota.facts.TokenHabits;
import dev.sluice.quota.facts.TrackedRequest;
import java.util.ArrayList;
import java.util.List;

/**
 * One way in which a provider may charge a request against a limit.
 *
 * @param tokenized whether the prompt is counted by the model's tokenizer, not estimated from its characters
 */
public record Tariff(Rule rule, boolean tokenized) {
    public static final Tariff PER_REQUEST = new Tariff(Rule.ONE, false);

    /** Some providers count each input of an embeddings request as a request. */
    static final List<Tariff> FOR_REQUESTS = List.of(PER_REQUEST, new Tariff(Rule.EACH_INPUT, false));

    /** Every way of charging tokens. The most expensive is first, and is assumed until another fits better. */
    static final List<Tariff> FOR_TOKENS = forTokens();

    public static final Tariff TOTAL = new Tariff(Rule.PROMPT_AND_OUTPUT, true);

    /** Those that are worth trying on a limit that no header announces. */
    public static final List<Tariff> LIKELY_FOR_TOKENS =
            List.of(TOTAL, new Tariff(Rule.PROMPT, true), new Tariff(Rule.PROMPT_AND_CAP, true));

    /** The cap is {@code max_tokens} or its like. */
    public enum Rule {
        PROMPT_AND_CAP,
        LARGER_OF_PROMPT_AND_CAP,
        PROMPT_AND_OUTPUT,
        PROMPT,
        /** Anthropic leaves out what is read from its cache. */
        UNCACHED_PROMPT,
        UNCACHED_PROMPT_AND_OUTPUT,
        OUTPUT,
        ONE,
        EACH_INPUT
    }

    private static List<Tariff> forTokens() {
        List<Tariff> all = new ArrayList<>();
        for (Rule rule :
                List.of(Rule.PROMPT_AND_CAP, Rule.LARGER_OF_PROMPT_AND_CAP, Rule.PROMPT_AND_OUTPUT, Rule.PROMPT)) {
            all.add(new Tariff(rule, true));
            all.add(new Tariff(rule, false));
        }
        all.add(new Tariff(Rule.UNCACHED_PROMPT_AND_OUTPUT, true));
        all.add(new Tariff(Rule.UNCACHED_PROMPT, true));
        all.add(new Tariff(Rule.OUTPUT, true));
        return List.copyOf(all);
    }

    public boolean countsTokens() {
        return rule != Rule.ONE && rule != Rule.EACH_INPUT;
    }

    public TokenCount count(TokenHabits habits) {
        return (demand, usage) -> usage == null ? price(demand, habits) : price(demand, usage);
    }

    /** What a request costs if it is accepted: by its usage, once that is known. */
    public double cost(TrackedRequest request, TokenHabits habits) {
        return request.usage == null ? price(request.demand, habits) : price(request.demand, request.usage);
    }

    public double price(TokenDemand demand, TokenHabits habits) {
        return price(demand, habits.input(demand), habits.uncachedInput(demand), habits.likelyOutput(demand));
    }

    /** What a request turned out to cost. */
    double price(TokenDemand demand, Usage usage) {
        double input = (double) usage.inputTokens();
        return price(demand, input, input - (double) usage.cachedTokens(), (double) usage.outputTokens());
    }

    private double price(TokenDemand demand, double input, double uncached, double output) {
        double prompt = tokenized ? input : demand.promptTokens();
        int cap = demand.outputCap();
        return switch (rule) {
            case PROMPT_AND_CAP -> prompt + (demand.uncapped() ? output : cap);
            case LARGER_OF_PROMPT_AND_CAP -> Math.max(prompt, cap);
            case PROMPT_AND_OUTPUT -> prompt + output;
            case PROMPT -> prompt;
            case UNCACHED_PROMPT -> uncached;
            case UNCACHED_PROMPT_AND_OUTPUT -> uncached + output;
            case OUTPUT -> output;
            case ONE, EACH_INPUT -> 1;
        };
    }

    double price(TokenDemand demand, int inputs, TokenHabits habits) {
        return rule == Rule.EACH_INPUT ? inputs : price(demand, habits);
    }

    /** What a request has cost so far. Providers count a refused request, though not its tokens. */
    double charged(TrackedRequest request, TokenHabits habits) {
        if (request.refused) {
            return countsTokens() ? 0 : 1;
        }
        if (request.refunded) {
            return 0;
        }
        if (request.usage == null || !countsTokens()) {
            return price(request.demand, request.inputs, habits);
        }
        // Answers that differ widely would pass for use by others, if each were taken to be of the usual length.
        TokenDemand demand = request.demand;
        return price(demand, habits.input(demand), habits.uncachedInput(demand), (double) request.usage.outputTokens());
    }
}
