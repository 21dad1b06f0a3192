package dev.sluice.dispatch.packing;

import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.request.Outcome;
import dev.sluice.request.Request;
import dev.sluice.request.Reservation;
import io.smallrye.mutiny.Uni;
import org.jspecify.annotations.Nullable;

/** A running task's embeddings request, as the {@link Packer} sees it. It ends with one of the last three methods. */
public interface Packable {

    Task task();

    Request request();

    /** Reserves the task's part of a request with this route, or returns null if its budgets do not admit that now. */
    @Nullable
    Reservation reserve(QuotaPermit route);

    /** Commits that the task makes one more request, and gives its number. Fails if the task is someone else's now. */
    Uni<Integer> count(QuotaPermit route);

    /** The request of its last {@link #count} got no row in the ledger after all. */
    void uncount();

    void sent();

    /** A pack that it was in has ended, and this is its share. */
    void charge(Outcome share);

    /** {@code onStored} is run once the task has let go of the answer. */
    void answer(Outcome share, Runnable onStored);

    void fail(Throwable failure);

    /** Sends it by itself, on this permit if there is one, and runs the action if it is answered. */
    void sendAlone(@Nullable QuotaPermit permit, Runnable onAnswered);
}
