package dev.sluice.faults;

import dev.sluice.faults.History.Budget;
import dev.sluice.faults.History.Concurrency;
import dev.sluice.faults.History.Limit;
import dev.sluice.faults.History.Rate;
import dev.sluice.testing.Client;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The gates and ceilings of a run. They are low enough for the workload to press against each. */
final class Limits {
    static final String OPEN = "open";
    static final String NARROW = "narrow";
    static final String PACED = "paced";
    static final String BUDGETED = "budgeted";
    static final String BY_REQUESTS = "requests";
    static final String BY_TOKENS = "tokens";
    static final List<String> QUEUES = List.of(OPEN, NARROW, PACED, BUDGETED, BY_REQUESTS, BY_TOKENS);

    private static final String MAIN = "main";
    private static final Concurrency GATE = new Concurrency(List.of(NARROW), 2, true);
    private static final Rate INTERVAL = new Rate(List.of(PACED), 4, 5000, false);
    private static final Concurrency MAX_CONCURRENCY =
            new Concurrency(List.of(OPEN, NARROW, PACED, BUDGETED), 5, false);
    private static final Rate RPM = new Rate(List.of(BY_REQUESTS), 30, 60_000, false);
    private static final Rate TPM = new Rate(List.of(BY_TOKENS), 300, 60_000, true);
    private static final int BUDGET_STEP = 30;

    private final List<Limit> all = new ArrayList<>(List.of(GATE, INTERVAL, MAX_CONCURRENCY, RPM, TPM));
    private long budget = 200;

    /** Each provider serves the one model of its name. */
    static String modelOf(String queue) {
        return MAX_CONCURRENCY.queues().contains(queue) ? MAIN : queue;
    }

    static Map<String, String> providersAt(String url) {
        Map<String, String> variables = new HashMap<>();
        for (String provider : List.of(MAIN, BY_REQUESTS, BY_TOKENS)) {
            variables.put(variable(provider, "BASE_URL"), url);
            variables.put(variable(provider, "MODELS"), provider);
        }
        variables.put(variable(MAIN, "MAX_CONCURRENCY"), String.valueOf(MAX_CONCURRENCY.most()));
        variables.put(variable(BY_REQUESTS, "RPM"), String.valueOf(RPM.most()));
        variables.put(variable(BY_TOKENS, "TPM"), String.valueOf(TPM.most()));
        return variables;
    }

    void createQueues(Client api) {
        QUEUES.forEach(api::setQueue);
        api.setQueue(NARROW, "concurrency", GATE.most());
        api.setQueue(PACED, "intervalCap", INTERVAL.most(), "interval", INTERVAL.windowMs(), "strict", true);
        api.setQueue(BUDGETED, "tokenBudget", budget);
    }

    /** Ends the current budget's time, and returns the next budget, which the caller sets. */
    long raiseBudget() {
        all.add(new Budget(List.of(BUDGETED), budget, System.currentTimeMillis()));
        budget += BUDGET_STEP;
        return budget;
    }

    List<Limit> all() {
        List<Limit> limits = new ArrayList<>(all);
        limits.add(new Budget(List.of(BUDGETED), budget, Long.MAX_VALUE));
        return limits;
    }

    private static String variable(String provider, String setting) {
        return "SLUICE_PROVIDERS_" + provider.toUpperCase(Locale.ROOT) + "_" + setting;
    }
}
