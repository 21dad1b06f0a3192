package dev.sluice.pipeline.estimate;

import dev.sluice.model.Money;
import dev.sluice.model.Price;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tier;
import dev.sluice.model.TierChoice;
import dev.sluice.model.TokenDemand;
import dev.sluice.pipeline.estimate.RequestHabits.Likely;
import dev.sluice.provider.routing.Pool;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Provider;
import dev.sluice.request.budget.Quotes;
import dev.sluice.support.ApiError;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Adds up what the tasks of a dry run would ask, and prices it. Its sums are estimates, and so not exact. */
public final class Tally {
    /** What a model is taken to write while nothing shows it. */
    public static final double GUESSED_OUTPUT = 512;

    private static final int MOST_MODELS = 1000;

    /** What one model or one queue would have to get through. */
    public static final class Load {
        private double tasks;
        private double requests;
        private double promptTokens;
        private double inputTokens;
        private double outputTokens;
        private double seconds;
        private int outputCap;

        public double tasks() {
            return tasks;
        }

        public double requests() {
            return requests;
        }

        public double inputTokens() {
            return inputTokens;
        }

        public double outputTokens() {
            return outputTokens;
        }

        /** The time that its requests take, added up. 0 without a trial. */
        public double seconds() {
            return seconds;
        }

        public TokenDemand meanDemand() {
            return new TokenDemand((int) Math.ceil(promptTokens / requests), outputCap);
        }

        private void add(RequestEstimate request, double questions, double prompt, Likely each) {
            requests += questions * each.tries();
            promptTokens += questions * each.tries() * prompt;
            inputTokens += questions * each.input();
            outputTokens += questions * each.output();
            seconds += questions * each.seconds();
            outputCap = request.demand().outputCap();
        }
    }

    /** A model's prices at all the members of its pool that could serve it, and at those that are no standby. */
    private record Offers(List<@Nullable Price> all, List<@Nullable Price> usual) {}

    private final Providers providers;
    private final ToDoubleFunction<String> usualOutput;
    private final long now;
    private final Map<String, Offers> offers = new HashMap<>();
    private final Map<String, Load> byModel = new HashMap<>();
    private final Map<String, Load> byQueue = new HashMap<>();
    private final Set<String> unpriced = new TreeSet<>();
    private double likelyDollars;
    private double highestDollars;
    private double tasksAsking;
    private boolean anyBatch;

    // The task that is being added.
    private Load queue = new Load();
    private TierChoice choice = TierChoice.STANDARD;
    private double weight;
    private double mostQuestions;

    /** {@code usualOutput} gives the tokens of a model's answer, for where there has been no trial. */
    public Tally(Providers providers, ToDoubleFunction<String> usualOutput, long now) {
        this.providers = providers;
        this.usualOutput = usualOutput;
        this.now = now;
    }

    /** Adds a task that stands for so many, whose requests {@code estimate} adds. */
    public void task(String queueName, TierChoice tier, double standsFor, Runnable estimate) {
        queue = byQueue.computeIfAbsent(queueName, name -> new Load());
        choice = tier;
        weight = standsFor;
        mostQuestions = 0;
        estimate.run();
        queue.tasks += weight;
        tasksAsking += weight * Math.min(1, mostQuestions);
    }

    /** Adds so many questions like this request, of this mean size. Returns the tokens of their answers. */
    public double likely(RequestEstimate request, double questions, double promptTokens, RequestHabits habits) {
        List<@Nullable Price> prices = offersOf(request).usual();
        Likely each = habits.likely(promptTokens, usualOutput.applyAsDouble(request.model()), longestAnswer(request));
        if (questions > 0) {
            Tier tier = tierOf(request, choice.at(now));
            double dollars = prices.stream()
                    .mapToDouble(price -> costOf(each, price, tier))
                    .average()
                    .orElseThrow();
            likelyDollars += weight * questions * dollars;
            byModel.computeIfAbsent(request.model(), model -> new Load())
                    .add(request, weight * questions, promptTokens, each);
            queue.add(request, weight * questions, promptTokens, each);
            mostQuestions = Math.max(mostQuestions, questions);
            anyBatch |= tier == Tier.BATCH;
        }
        return questions * each.output();
    }

    /** Adds the most that so many requests like this can cost, each of at most so many input tokens. */
    public void atMost(RequestEstimate request, double requests, double inputTokens) {
        Tier dearest = tierOf(request, choice.at(Long.MAX_VALUE));
        double dollars = 0;
        for (Price price : offersOf(request).all()) {
            Money most = price == null
                    ? null
                    : price.most((long) Math.ceil(inputTokens), longestAnswer(request, price), dearest);
            if (most == null) {
                unpriced.add(request.model());
            }
            dollars = Math.max(dollars, most == null ? Double.NaN : most.approximate());
        }
        highestDollars += weight * requests * dollars;
    }

    public long longestAnswer(RequestEstimate request) {
        long longest = 0;
        for (Price price : offersOf(request).all()) {
            longest = Math.max(longest, longestAnswer(request, price));
        }
        return longest;
    }

    /** NaN if it is unknown. */
    public double likelyDollars() {
        return likelyDollars;
    }

    /** NaN if it is unknown. */
    public double highestDollars() {
        return Double.isNaN(likelyDollars) ? highestDollars : Math.max(likelyDollars, highestDollars);
    }

    /** The tasks that would make a request. */
    public double tasksAsking() {
        return tasksAsking;
    }

    public boolean anyBatch() {
        return anyBatch;
    }

    public List<String> unpricedModels() {
        return List.copyOf(unpriced);
    }

    public Map<String, Load> byModel() {
        return byModel;
    }

    public Map<String, Load> byQueue() {
        return byQueue;
    }

    /** A body may ask for flex by itself. */
    private Tier tierOf(RequestEstimate request, Tier ofTask) {
        return choice.tier() == Tier.STANDARD && request.demand().flex() ? Tier.FLEX : ofTask;
    }

    private static long longestAnswer(RequestEstimate request, @Nullable Price price) {
        Long ofModel = price == null ? null : price.maxOutputTokens();
        return request.demand().mostOutput(ofModel == null ? Quotes.LONGEST_ANSWER : ofModel);
    }

    /** With no price, a provider that states its costs has shown them in the trial. */
    private static double costOf(Likely each, @Nullable Price price, Tier tier) {
        if (price == null) {
            return each.dollars();
        }
        Price.Rates rates = price.ratesFor((long) (each.input() / each.tries()));
        BigDecimal output = rates.output();
        double millionths = (each.input() - each.cached() - each.cacheWrite())
                        * rates.input().doubleValue()
                + each.cached() * rates.cachedInput().doubleValue()
                + each.cacheWrite() * rates.cacheWrite().doubleValue()
                + (each.output() == 0 ? 0 : each.output() * (output == null ? Double.NaN : output.doubleValue()));
        return millionths * price.factorOf(tier).doubleValue() / 1e6;
    }

    private Offers offersOf(RequestEstimate request) {
        String model = request.model();
        return offers.computeIfAbsent(model, first -> {
            if (offers.size() == MOST_MODELS) {
                throw new ApiError(400, "A dry run can cover at most " + MOST_MODELS + " models.");
            }
            Pool pool = providers.requirePool(model, "model");
            var found = new Offers(new ArrayList<>(), new ArrayList<>());
            for (Provider member : pool.members()) {
                Price price = member.priceOf(member.settings().nameFor(model));
                if (pool.admits(member, request)) {
                    found.all().add(price);
                }
                if (!pool.isStandby(member)) {
                    found.usual().add(price);
                }
            }
            return found;
        });
    }
}
