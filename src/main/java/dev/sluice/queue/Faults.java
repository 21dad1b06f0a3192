package dev.sluice.queue;

import dev.sluice.task.Refusal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is wrong with a submission, gathered so that one answer tells of many lines. */
final class Faults {
    private static final int MOST = 100;

    private final List<Refusal.Fault> faults = new ArrayList<>();
    private int status;

    /** A conflict is the answer only where nothing else is wrong. */
    void add(int itsStatus, List<Refusal.Fault> more) {
        status = status == 0 || status == 409 || itsStatus == 413 ? itsStatus : status;
        faults.addAll(more);
    }

    boolean full() {
        return faults.size() >= MOST;
    }

    @Nullable
    Refusal refusal() {
        faults.sort(Comparator.comparingLong(Refusal.Fault::line));
        return faults.isEmpty()
                ? null
                : Refusal.of(status, faults.stream().limit(MOST).toList());
    }
}
