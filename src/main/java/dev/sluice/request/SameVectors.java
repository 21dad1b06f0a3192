package dev.sluice.request;

import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.provider.routing.VectorWidth;
import dev.sluice.provider.transport.Exchange;
import dev.sluice.provider.wire.Fault;
import dev.sluice.provider.wire.Verdict;
import dev.sluice.quota.facts.Observation;

/** Keeps a pool from passing on the vectors of two different models, as far as their width can tell. */
final class SameVectors {
    private SameVectors() {}

    /** The answer itself, or a failure in its place, with the same usage and without the vectors. */
    static Exchange.Answer check(QuotaPermit quota, byte[] request, Exchange.Answer answer) {
        Verdict verdict = answer.verdict();
        VectorWidth width =
                quota.comparesWidths() && verdict.errorCode() == null ? VectorWidth.of(request, answer.body()) : null;
        int usual = width == null ? 0 : quota.usualWidth(width);
        if (width == null || width.numbers() == usual) {
            return answer;
        }
        Fault fault = Fault.OTHER_VECTORS;
        Observation seen = verdict.observation();
        var refused = new Verdict(
                new Observation(fault.kind(), seen.meters(), Observation.NO_HINT, seen.usage()),
                fault.errorCode(),
                "The vectors of provider " + quota.provider().name() + " have " + width.numbers()
                        + " dimensions, and this model's earlier ones had " + usual + ".",
                verdict.requestId(),
                null,
                fault);
        return new Exchange.Answer(
                refused, answer.status(), answer.headers(), new byte[0], answer.durationMs(), true, true);
    }
}
