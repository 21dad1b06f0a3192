package dev.sluice.dispatch;

import dev.sluice.dispatch.admission.Gate;
import dev.sluice.model.QueueSettings;
import dev.sluice.support.Scheduler;
import org.jspecify.annotations.Nullable;

/** A queue as the dispatcher sees it. */
final class QueueState {
    final Gate gate;

    /** One task at a time stands at the gate. The others wait in their lanes, where a later arrival can pass them. */
    boolean taskAtGate;
    /** That task's model, unless it found the gate closed. */
    @Nullable
    String modelAtOpenGate;

    private QueueSettings settings;

    QueueState(QueueSettings settings, Scheduler loop) {
        this.settings = settings;
        this.gate = new Gate(settings, loop);
    }

    void configure(QueueSettings changed) {
        settings = changed;
        gate.configure(changed);
    }

    boolean takesTask() {
        return !taskAtGate && !settings.paused();
    }
}
