package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.sluice.model.RequestEstimate;
import dev.sluice.pipeline.estimate.RequestHabits;
import dev.sluice.pipeline.estimate.Tally;
import dev.sluice.pipeline.estimate.Trend;
import dev.sluice.pipeline.estimate.TrialTask;
import dev.sluice.pipeline.steps.StepCall.Output;
import dev.sluice.pipeline.steps.template.Path;
import dev.sluice.pipeline.steps.template.Values;
import dev.sluice.request.ProviderFailure;
import dev.sluice.request.budget.Quote;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.support.json.Json;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a plan would ask for a row. The row is run as far as it can be without a provider: through its cells, its splits
 * and the answers that are kept. Where a step needs an answer that is yet to come, how often it asks and how much are
 * taken from the rows of a trial, by the size of the cells that the step depends on.
 */
public final class PlanEstimator {
    /** The length of a list that a model will write, until a trial has shown it. */
    private static final int GUESSED_ITEMS = 5;

    /** An output that is yet to come, in tokens. */
    private record Awaited(double likely, double most) {}

    private final class StepHabits {
        final RequestHabits request = new RequestHabits();
        final Trend questions = Trend.flat();
        final Trend promptTokens = Trend.flat();
        private final Map<String, Boolean> readsColumn = new HashMap<>();
        private final Step step;

        StepHabits(Step step) {
            this.step = step;
        }

        double sizeOf(JsonNode row) {
            return row.propertyStream()
                    .filter(cell -> readsColumn.computeIfAbsent(
                            cell.getKey(),
                            column -> !plan.columnsRead(step, List.of(column)).isEmpty()))
                    .mapToDouble(cell -> Json.bytes(cell.getValue()).length)
                    .sum();
        }
    }

    private final Plan plan;
    private final Map<String, StepHabits> habits = new HashMap<>();

    public PlanEstimator(Plan plan) {
        this.plan = plan;
    }

    public void learn(JsonNode row, TrialTask trial) {
        Map<String, JsonNode> outputs = new HashMap<>();
        Json.tree(trial.result()).forEachEntry((step, output) -> outputs.put(Path.key(step), output));
        Values values = Values.of(row, outputs);
        for (Step step : plan.steps()) {
            // A row that its own cells rule out says nothing of those that they let in.
            if (step.model() != null && !(step.skips(values) && !reads(step.condition(), outputs))) {
                learn(
                        habitsOf(step),
                        row,
                        step.skips(values) ? List.of() : step.turns(values),
                        trial.requestsOf(step.name()));
            }
        }
    }

    private static void learn(
            StepHabits habits, JsonNode row, List<@Nullable Values> turns, List<LedgerLines.Line> requests) {
        DoubleSummaryStatistics prompts = turns.stream()
                .filter(Objects::nonNull)
                .mapToDouble(
                        turn -> StepCall.estimate(habits.step, turn).demand().promptTokens())
                .summaryStatistics();
        int questions = (int) prompts.getCount();
        double size = habits.sizeOf(row);
        habits.questions.add(size, questions, 1);
        if (questions > 0) {
            habits.promptTokens.add(size, prompts.getAverage(), questions);
        }
        // With fewer, some answers were kept from before, and it is not known which.
        if (questions > 0 && requests.size() >= questions) {
            habits.request.learn(prompts.getAverage(), questions, requests);
        }
    }

    /** {@code kept} gives the answer that the row would find for a request, if any. */
    public void estimate(JsonNode row, @Nullable Function<String, byte @Nullable []> kept, Tally tally) {
        var walk = new Walk(row, kept, tally);
        try {
            plan.inRunningOrder().forEach(walk::take);
        } catch (ProviderFailure rowFails) {
            // The row would fail at this step by itself, and ask nothing further.
        }
    }

    private StepHabits habitsOf(Step step) {
        return habits.computeIfAbsent(step.key(), key -> new StepHabits(step));
    }

    private static boolean reads(@Nullable Path path, Map<String, ?> steps) {
        return path != null && steps.containsKey(path.key(1));
    }

    private final class Walk {
        private final JsonNode row;
        private final @Nullable Function<String, byte @Nullable []> kept;
        private final Tally tally;
        private final Map<String, JsonNode> outputs = new HashMap<>();
        private final Map<String, Awaited> awaited = new HashMap<>();
        private final Reuse.Namer names = new Reuse.Namer();
        private final Values values;

        Walk(JsonNode row, @Nullable Function<String, byte @Nullable []> kept, Tally tally) {
            this.row = row;
            this.kept = kept;
            this.tally = tally;
            this.values = Values.of(row, outputs);
        }

        void take(Step step) {
            Path list = step.forEach();
            if (!reads(step.condition(), awaited) && step.skips(values)) {
                outputs.put(step.key(), NullNode.getInstance());
            } else if (list != null && reads(list, awaited)) {
                double most = mostItems(list);
                guess(step, List.of(values), Math.min(most, GUESSED_ITEMS), most, true);
            } else if (reads(step.condition(), awaited)) {
                List<Values> possible =
                        step.turns(values).stream().filter(Objects::nonNull).toList();
                guess(step, possible, possible.size(), possible.size(), true);
            } else {
                List<@Nullable Values> turns = step.turns(values);
                List<Values> asked = turns.stream().filter(Objects::nonNull).toList();
                if (asked.isEmpty() || Collections.disjoint(step.after(), awaited.keySet())) {
                    run(step, turns);
                } else {
                    guess(step, asked, asked.size(), asked.size(), false);
                }
            }
        }

        /** A step whose every prompt can be written now. */
        private void run(Step step, List<@Nullable Values> turns) {
            if (turns.size() > RowRun.MAX_ITEMS) {
                throw StepCall.tooLarge("It has too many items.");
            }
            ArrayNode items = Json.MAPPER.createArrayNode();
            for (Values turn : turns) {
                items.add(turn == null ? NullNode.getInstance() : outputOf(StepCall.renderWhole(step, turn)));
            }
            if (!awaited.containsKey(step.key())) {
                outputs.put(step.key(), step.forEach() == null ? items.get(0) : items);
            }
        }

        private JsonNode outputOf(StepCall call) {
            Output free = call.withoutRequest();
            if (free != null) {
                return free.value();
            }
            byte[] answer = kept == null ? null : kept.apply(names.next(call.fingerprint()));
            if (answer != null) {
                return call.outputOf(answer).value();
            }
            RequestEstimate request = call.estimate();
            ask(call.step(), request, 1, request.demand().promptTokens(), 1, (double) Quote.mostInput(request));
            return NullNode.getInstance();
        }

        /** {@code turns} show what is known of its prompts. */
        private void guess(Step step, List<Values> turns, double usual, double most, boolean countUnknown) {
            List<Awaited> inputs = step.after().stream()
                    .map(awaited::get)
                    .filter(Objects::nonNull)
                    .toList();
            double likelyRead = inputs.stream().mapToDouble(Awaited::likely).sum();
            double mostRead = inputs.stream().mapToDouble(Awaited::most).sum();
            if (turns.isEmpty()) {
                outputs.put(step.key(), NullNode.getInstance());
                return;
            }
            if (step.model() == null) {
                double known = turns.stream()
                        .mapToDouble(turn -> StepCall.renderWhole(step, turn).size())
                        .sum();
                awaited.put(step.key(), new Awaited(likelyRead + known / 4, mostRead + known));
                return;
            }
            List<RequestEstimate> frames =
                    turns.stream().map(turn -> StepCall.estimate(step, turn)).toList();
            StepHabits learned = habitsOf(step);
            double size = learned.sizeOf(row);
            double frameTokens = frames.stream()
                    .mapToInt(frame -> frame.demand().promptTokens())
                    .average()
                    .orElseThrow();
            double frameBytes =
                    frames.stream().mapToLong(Quote::mostInput).average().orElseThrow();
            // A list is spread over its items, where any other answer is read whole each time.
            double usualTokens = frameTokens + likelyRead / (reads(step.forEach(), awaited) ? Math.max(1, usual) : 1);
            ask(
                    step,
                    frames.get(0),
                    countUnknown ? Math.min(most, learned.questions.at(size, usual)) : usual,
                    learned.promptTokens.at(size, usualTokens),
                    most,
                    frameBytes + mostRead);
        }

        private void ask(
                Step step,
                RequestEstimate request,
                double questions,
                double promptTokens,
                double most,
                double mostInput) {
            double likelyOutput = tally.likely(request, questions, promptTokens, habitsOf(step).request);
            double longest = (double) tally.longestAnswer(request);
            tally.atMost(request, most, mostInput);
            if (step.action() instanceof Step.Chat chat && chat.schema() != null) {
                // An answer that does not fit is sent back once.
                tally.atMost(request, most, mostInput + longest);
            }
            awaited.merge(
                    step.key(),
                    new Awaited(likelyOutput, most * longest),
                    (one, other) -> new Awaited(one.likely + other.likely, one.most + other.most));
        }

        /** Each item takes a token at least, and the list's schema may allow fewer still. */
        private double mostItems(Path list) {
            Step author = plan.steps().stream()
                    .filter(step -> step.key().equals(list.key(1)))
                    .findFirst()
                    .orElseThrow();
            JsonNode schema = author.forEach() == null ? author.source().path("schema") : NullNode.getInstance();
            for (int part = 1; part < list.length(); part++) {
                schema = schema.path("properties").path(list.part(part));
            }
            double tokens = Objects.requireNonNull(awaited.get(author.key())).most();
            return Math.min(
                    Math.min(RowRun.MAX_ITEMS, schema.path("maxItems").asInt(RowRun.MAX_ITEMS)),
                    author.forEach() == null ? tokens : RowRun.MAX_ITEMS);
        }
    }
}
