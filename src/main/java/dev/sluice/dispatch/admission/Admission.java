package dev.sluice.dispatch.admission;

import dev.sluice.dispatch.packing.Place;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.request.Reservation;
import dev.sluice.request.budget.BudgetHold;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import org.jspecify.annotations.Nullable;

/** Everything that one start holds: the gate's permit, a share of memory, and the reservation for its first request. */
public final class Admission {
    private final Gate.Permit permit;

    private final Capacity.Share share;
    private final @Nullable Place place;
    private @Nullable Reservation reservation;
    private boolean sent;

    public Admission(Task task, Gate.Permit permit, QuotaPermit quota, BudgetHold budgets, Capacity capacity) {
        this.permit = permit;
        this.place = quota instanceof Place inPack ? inPack : null;

        this.reservation = new Reservation(quota, task.next(), budgets);
        this.share = capacity.take(task);
    }

    /** Null unless the task started on a permit that it shares with others. */
    public @Nullable Place place() {
        return place;
    }

    /** Hands the reservation to the first request, if it covers that. Otherwise it is given back. */
    public @Nullable Reservation reservationFor(RequestEstimate request) {
        Reservation held = reservation;
        if (held != null && place == null && held.covers(request)) {
            reservation = null;
            return held;
        }
        giveBack();
        return null;
    }

    /** What to store with the claim, if the queue limits its rate. */
    public @Nullable RateRecord rateRecord() {
        return permit.rateRecord();
    }

    /** The claim is on disk. */
    public void claimed() {
        permit.used();
        share.claimed();
    }

    /** A request is leaving. */
    public void sent() {
        if (!sent) {
            sent = true;
            permit.used();
        }
    }

    public void expectOutput(long bytes) {
        share.expectOutput(bytes);
    }

    public void answered(int bytes) {
        share.answered(bytes);
    }

    public void end() {
        giveBack();
        share.release();
    }

    /** Ends the reservation that the start made, if no request has taken it. */
    public void giveBack() {
        if (reservation != null) {
            reservation.release();
            reservation = null;
        }
    }
}
