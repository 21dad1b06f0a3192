package dev.sluice.dispatch;

import dev.sluice.store.Store;
import dev.sluice.store.tasks.Sweeps;
import dev.sluice.store.write.Controls;
import dev.sluice.store.write.Controls.Sweep;

/** Carries out mass cancels, a chunk a commit, so that other work goes on between them. */
final class MassCanceller {
    private final Store store;
    private boolean busy;
    private boolean stopped;

    MassCanceller(Store store) {
        this.store = store;
    }

    /** Starts on the oldest sweep, unless it is at work. The end of a sweep changes the controls, and so leads here. */
    void follow(Controls controls) {
        if (!busy && !controls.sweeps().isEmpty()) {
            advance(controls.sweeps().get(0), 0);
        }
    }

    void stop() {
        stopped = true;
    }

    private void advance(Sweep sweep, long cursor) {
        busy = cursor != Sweeps.DONE && !stopped;
        if (busy) {
            store.writeUntilCommitted(tx ->
                            tx.controls().sweeps().contains(sweep) ? Sweeps.advance(tx, sweep, cursor) : Sweeps.DONE)
                    .subscribe()
                    .with(next -> advance(sweep, next));
        }
    }
}
