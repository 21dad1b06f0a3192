package dev.sluice.request.budget;

import dev.sluice.model.Budget;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Renewal;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tenant;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.routing.Providers;
import dev.sluice.store.Store;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps live calls within their tenants' budgets. It goes by the store alone, so it works on any replica. A call waits
 * while only reservations are in its way, since little of those is usually spent.
 */
public final class LiveBudgets {
    /** OpenAI's code for an account that has no money left. */
    public static final String SPENT = "insufficient_quota";

    private static final long PATIENCE_MS = 60_000;
    private static final long LOOK_AGAIN_MS = 100;

    /** How long tasks stand back for a call that waits, unless it asks again. */
    private static final long WANTED_MS = 1000;

    private final Store store;
    private final Scheduler loop;
    private final Quotes quotes;

    public LiveBudgets(Store store, Scheduler loop, Providers providers) {
        this.store = store;
        this.loop = loop;
        this.quotes = new Quotes(providers);
    }

    /** Calls {@code send} again if it fails with {@link OverBudget}. Fails with {@link Postponed} after a minute. */
    public <T> Uni<T> within(Tenant tenant, RequestEstimate request, Function<BudgetHold, Uni<T>> send) {
        return new Call<>(Budget.Key.money(BudgetScope.of(tenant)), request, send).attempt();
    }

    private final class Call<T> {
        private final Budget.Key key;
        private final RequestEstimate request;
        private final Function<BudgetHold, Uni<T>> send;
        private final long patientUntil = loop.now() + PATIENCE_MS;
        private int leastCap;

        Call(Budget.Key key, RequestEstimate request, Function<BudgetHold, Uni<T>> send) {
            this.key = key;
            this.request = request;
            this.send = send;
        }

        Uni<T> attempt() {
            return store.controls().budgets().containsKey(key)
                    ? store.query(sql -> fit(BudgetTable.find(sql, key))).chain(this::proceed)
                    : proceed(Fit.Free.INSTANCE);
        }

        private Fit fit(@Nullable Budget budget) {
            return budget == null
                    ? Fit.Free.INSTANCE
                    : Fit.of(List.of(budget.on(Renewal.dayOf(loop.now()))), quotes.of(request), leastCap);
        }

        private Uni<T> proceed(Fit fit) {
            if (fit instanceof Fit.Blocked blocked) {
                return blocked.hopeless() ? Uni.createFrom().failure(refusal(blocked)) : waitFor(blocked);
            }
            BudgetHold hold = fit instanceof Fit.Admitted admitted
                    ? new BudgetHold(admitted, 0, store.replica(), quotes.caps, () -> {})
                    : BudgetHold.NONE;
            return send.apply(hold).onFailure(OverBudget.class).recoverWithUni(over -> {
                leastCap = Math.max(leastCap, over.leastCap);
                return again(new Waiting(Waiting.Reason.BUDGET, Waiting.INDEFINITELY, "other calls hold its budget"));
            });
        }

        private Uni<T> waitFor(Fit.Blocked blocked) {
            if (blocked.budget().wantedUntil() > loop.now() + WANTED_MS / 2) {
                return again(blocked.waiting());
            }
            return store.write(tx -> {
                        tx.ledger().budgets().want(key, tx.now() + WANTED_MS);
                        return key;
                    })
                    .chain(() -> again(blocked.waiting()));
        }

        private Uni<T> again(Waiting waiting) {
            if (loop.now() >= patientUntil) {
                return Uni.createFrom().failure(new Postponed(waiting));
            }
            return Uni.createFrom()
                    .<Void>emitter(due -> loop.at(loop.now() + LOOK_AGAIN_MS, () -> due.complete(null)))
                    .runSubscriptionOn(loop)
                    .chain(this::attempt);
        }
    }

    private static ApiError refusal(Fit.Blocked blocked) {
        Waiting waiting = blocked.waiting();
        if (waiting.reason() == Waiting.Reason.NO_PRICE) {
            return new ApiError(403, "The call was not sent: " + waiting.detail() + ".").coded("no_price");
        }
        String renewal = waiting.until() == Waiting.INDEFINITELY
                ? ""
                : " It renews at " + Instant.ofEpochMilli(waiting.until()) + ".";
        return new ApiError(
                        429,
                        "The budget of " + blocked.budget().scope().shown() + " has too little left for this call."
                                + renewal)
                .coded(SPENT);
    }
}
