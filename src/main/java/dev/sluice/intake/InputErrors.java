package dev.sluice.intake;

import dev.sluice.support.ApiError;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is wrong with a submission, gathered so that one answer tells of many lines. */
final class InputErrors {
    private static final int MOST = 100;

    private final List<ApiError.Violation> violations = new ArrayList<>();
    private int status;

    /** A conflict is the answer only where nothing else is wrong. */
    void add(int itsStatus, List<ApiError.Violation> more) {
        status = status == 0 || status == 409 || itsStatus == 413 ? itsStatus : status;
        violations.addAll(more);
    }

    boolean full() {
        return violations.size() >= MOST;
    }

    @Nullable
    ApiError refusal() {
        violations.sort(Comparator.comparingLong(ApiError.Violation::line));
        return violations.isEmpty()
                ? null
                : ApiError.of(status, violations.stream().limit(MOST).toList());
    }
}
