package dev.sluice.pipeline.estimate;

import dev.sluice.model.Usage;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.LedgerLines;
import java.util.List;
import java.util.Objects;
import java.util.function.ObjDoubleConsumer;

/** What one kind of question took in a trial, by the tokens that its prompt was estimated at. */
public final class RequestHabits {
    /**
     * What one question is likely to take, over all of its tries that are paid for.
     *
     * @param dollars NaN unless the trial's costs were known
     * @param seconds 0 with no trial
     */
    record Likely(
            double tries,
            double input,
            double cached,
            double cacheWrite,
            double output,
            double dollars,
            double seconds) {}

    private final Trend tries = Trend.flat();
    private final Trend input = Trend.proportional();
    private final Trend cached = Trend.flat();
    private final Trend cacheWrite = Trend.proportional();
    private final Trend output = Trend.flat();
    private final Trend dollars = Trend.proportional();
    private final Trend seconds = Trend.flat();

    /** These requests of one task answered so many questions, of this mean size. */
    public void learn(double promptTokens, int questions, List<LedgerLines.Line> requests) {
        List<Ledger.Ending> counted = requests.stream()
                .map(LedgerLines.Line::ending)
                .filter(Objects::nonNull)
                .filter(ending -> ending.usage() != null)
                .toList();
        if (counted.isEmpty()) {
            return;
        }
        Usage sum = counted.stream().map(Ledger.Ending::spent).reduce(Usage.NONE, Usage::plus);
        ObjDoubleConsumer<Trend> teach = (trend, total) -> trend.add(promptTokens, total / questions, questions);
        teach.accept(tries, counted.size());
        teach.accept(input, (double) sum.inputTokens());
        teach.accept(cached, (double) sum.cachedTokens());
        teach.accept(cacheWrite, (double) sum.cacheWriteTokens());
        teach.accept(output, (double) sum.outputTokens());
        teach.accept(
                seconds, counted.stream().mapToLong(Ledger.Ending::durationMs).sum() / 1000.0);
        if (sum.costed() == counted.size()) {
            teach.accept(dollars, sum.cost().approximate());
        }
    }

    Likely likely(double promptTokens, double usualOutput, long longestAnswer) {
        double paid = Math.max(1, tries.at(promptTokens, 1));
        double in = input.at(promptTokens, promptTokens);
        double read = Math.min(in, cached.at(promptTokens, 0));
        return new Likely(
                paid,
                in,
                read,
                Math.min(in - read, cacheWrite.at(promptTokens, 0)),
                Math.min(paid * (double) longestAnswer, output.at(promptTokens, usualOutput)),
                dollars.at(promptTokens, Double.NaN),
                seconds.at(promptTokens, 0));
    }
}
