package dev.sluice.queue;

import dev.sluice.store.Controls;
import dev.sluice.store.Controls.Sweep;
import dev.sluice.store.Store;
import dev.sluice.store.Sweeps;

/** Carries out mass cancels, a chunk a commit, so that other work goes on between them. */
final class Sweeper {
    private final Store store;
    private boolean busy;
    private boolean stopped;

    Sweeper(Store store) {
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
            store.insist(tx -> tx.controls().sweeps().contains(sweep) ? Sweeps.advance(tx, sweep, cursor) : Sweeps.DONE)
                    .subscribe()
                    .with(next -> advance(sweep, next));
        }
    }
}
