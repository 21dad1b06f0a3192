package dev.sluice.quota.inferred;

import dev.sluice.quota.facts.Meter;
import dev.sluice.quota.facts.ModelReport;
import java.util.Locale;

/**
 * The rate that refusals have shown a provider to sustain.
 *
 * @param tokensARequest the usual size of a request where the limit is on tokens, and else 0
 */
public record HiddenRate(double requestsPerSecond, double tokensARequest) {
    public Meter.Unit unit() {
        return tokensARequest > 0 ? Meter.Unit.TOKENS : Meter.Unit.REQUESTS;
    }

    /** In its own unit. */
    public double perSecond() {
        return tokensARequest > 0 ? requestsPerSecond * tokensARequest : requestsPerSecond;
    }

    public ModelReport.Limit report() {
        long perMinute = Math.max(1, Math.round(60 * perSecond()));
        return new ModelReport.Limit(
                unit().name().toLowerCase(Locale.ROOT), unit(), perMinute, 60_000, ModelReport.Source.REFUSALS);
    }
}
