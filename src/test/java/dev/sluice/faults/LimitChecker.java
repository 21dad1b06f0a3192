package dev.sluice.faults;

import dev.sluice.faults.History.Budget;
import dev.sluice.faults.History.Concurrency;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Limit;
import dev.sluice.faults.History.Rate;
import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Holds the provider's log and the events against the gates, ceilings and budgets. */
final class LimitChecker {
    /** How long after a limit admits a request its ledger row may be dated. */
    static final long ADMISSION_LAG_MS = 250;

    private final Evidence seen;

    LimitChecker(Evidence seen) {
        this.seen = seen;
    }

    void check() {
        Map<List<String>, List<Request>> byScopes = new HashMap<>();
        for (Limit limit : seen.history.limits()) {
            List<Request> limited = byScopes.computeIfAbsent(limit.scopes(), seen::within);
            if (limit instanceof Concurrency concurrency) {
                checkRequestsAtOnce(concurrency, limited);
                if (concurrency.gate()) {
                    checkTasksAtOnce(concurrency);
                }
            } else if (limit instanceof Rate rate) {
                checkRate(rate, limited);
            } else if (limit instanceof Budget budget) {
                checkBudget(budget, limited);
            }
        }
    }

    private void checkBudget(Budget budget, List<Request> limited) {
        long used = limited.stream()
                .filter(request -> request.arrivedAt() < budget.until())
                .mapToLong(request -> budget.inTokens() ? request.tokens() : request.cost())
                .sum();
        if (used > budget.most()) {
            seen.report("budget", used + " against " + budget);
        }
    }

    /** Leaves out requests that Sluice may have given up on before the provider could know. */
    private void checkRequestsAtOnce(Concurrency limit, List<Request> limited) {
        List<Long> ends = new ArrayList<>();
        for (Request request : limited) {
            Task task = seen.tasks.get(request.work());
            boolean kept = task != null && task.answers().contains(request.answer());
            if (kept || (task != null && request.answered() && !seen.mayBeLost(request))) {
                ends.removeIf(end -> end <= request.arrivedAt());
                ends.add(request.endedAt());
                if (ends.size() > limit.most()) {
                    seen.report("limit", ends.size() + " requests at once against " + limit + ", with " + request);
                }
            }
        }
    }

    private void checkTasksAtOnce(Concurrency limit) {
        Set<String> running = new HashSet<>();
        for (Event event : seen.events) {
            if (!event.status().equals(History.PROCESSING)) {
                running.remove(event.task());
            } else if (limit.scopes().contains(event.queue())
                    && running.add(event.task())
                    && running.size() > limit.most()) {
                seen.report("limit", running + " run at once against " + limit);
            }
        }
    }

    /** Counts the requests that are sure to have left within one window. */
    private void checkRate(Rate limit, List<Request> limited) {
        List<Request> window = new ArrayList<>();
        for (Request request : limited) {
            window.add(request);
            window.removeIf(earlier -> request.arrivedAt() - leftAfter(earlier) >= limit.windowMs() - ADMISSION_LAG_MS);
            int sum =
                    limit.inTokens() ? window.stream().mapToInt(Request::tokens).sum() : window.size();
            if (sum > limit.most()) {
                seen.report("limit", sum + " against " + limit + ", from " + window.get(0) + " to " + request);
            }
        }
    }

    private long leftAfter(Request request) {
        return Math.max(seen.recordedAt(request), request.arrivedAt() - Evidence.TRANSIT_MS);
    }
}
