package dev.sluice.quota;

import dev.sluice.task.Demand;
import dev.sluice.task.Waiting;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides when a request may go to one provider. So far it only bounds the requests in flight. */
public final class Governor {
    private final Waiting full;
    private final int limit;
    int inFlight;

    public Governor(String providerName, Ceilings ceilings) {
        full = new Waiting(Waiting.Reason.PROVIDER_CONCURRENCY, Waiting.INDEFINITELY, providerName + ": concurrency");
        limit = ceilings.maxConcurrency() > 0 ? ceilings.maxConcurrency() : 256;
    }

    public @Nullable Waiting check(String model, Demand demand, boolean live, long now) {
        return inFlight < limit ? null : full;
    }

    public Permit take(String model, Demand demand, long taskKey, boolean live, long now) {
        inFlight++;
        return new Permit(this, (long) demand.promptTokens() + Math.max(0, demand.outputCap()));
    }

    public Permit adopt(String model, long now) {
        inFlight++;
        return new Permit(this, 0);
    }

    public boolean probing(String model) {
        return false;
    }

    public void resume(long now) {}

    public List<ModelReport> report(long now) {
        return List.of();
    }

    public double sustainableRate(String model) {
        return 0;
    }

    public byte[] save() {
        return new byte[] {'{', '}'};
    }

    public void restore(byte[] saved, long now) {}

    public void recall(long sentAt, long tokens) {}
}
