package dev.sluice.intake;

import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is wrong with a submission, gathered so that one answer tells of many lines. */
final class InputErrors {
    private static final int MOST = 100;

    private final List<ApiError.Fault> faults = new ArrayList<>();
    private int status;

    /** A conflict is the answer only where nothing else is wrong. */
    void add(int itsStatus, List<ApiError.Fault> more) {
        status = status == 0 || status == 409 || itsStatus == 413 ? itsStatus : status;
        faults.addAll(more);
    }

    boolean full() {
        return faults.size() >= MOST;
    }

    @Nullable
    ApiError refusal() {
        faults.sort(Comparator.comparingLong(ApiError.Fault::line));
        return faults.isEmpty()
                ? null
                : ApiError.of(status, faults.stream().limit(MOST).toList());
    }
}
