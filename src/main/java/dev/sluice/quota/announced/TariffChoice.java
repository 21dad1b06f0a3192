package dev.sluice.quota.announced;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.quota.facts.Meter;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * Picks the tariff that has lately been best at predicting a limit's {@code remaining}.
 *
 * <pre>
 * spread        = max(1, highest prediction − lowest prediction)
 * error(tariff) = 0.95 × error + min(1, |predicted − reported| ÷ spread)      at each reading
 * best          = the tariff with the least error; on a tie, the current one
 * </pre>
 */
final class TariffChoice {
    private static final double DECAY = 0.95;

    private final List<Tariff> candidates;
    private final double[] errors;
    private int best;

    TariffChoice(Meter.Unit unit) {
        candidates = unit == Meter.Unit.TOKENS ? Tariff.FOR_TOKENS : Tariff.FOR_REQUESTS;
        errors = new double[candidates.size()];
    }

    Tariff best() {
        return candidates.get(best);
    }

    /** @param predicted what would remain under each tariff */
    void score(ToDoubleFunction<Tariff> predicted, double remaining) {

        double[] expected = candidates.stream().mapToDouble(predicted).toArray();
        double least = expected[0];
        double most = expected[0];
        for (double amount : expected) {
            least = Math.min(least, amount);
            most = Math.max(most, amount);
        }
        // A reading far from every prediction had another cause, so the cap of 1 makes it cost all tariffs the same.
        double spread = Math.max(1, most - least);
        for (int i = 0; i < errors.length; i++) {
            errors[i] = DECAY * errors[i] + Math.min(1, Math.abs(expected[i] - remaining) / spread);
        }
        for (int i = 0; i < errors.length; i++) {
            best = errors[i] < errors[best] ? i : best;
        }
    }

    void save(ObjectNode saved) {
        saved.put("charge", best().rule().name()).put("tokenized", best().tokenized());
    }

    void restore(JsonNode saved) {
        for (int i = 0; i < errors.length; i++) {
            Tariff tariff = candidates.get(i);
            if (tariff.rule().name().equals(saved.path("charge").asText())
                    && tariff.tokenized() == saved.path("tokenized").asBoolean()) {
                best = i;
            } else {
                errors[i] = 1;
            }
        }
    }
}
