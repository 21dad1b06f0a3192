package dev.sluice.faults;

import static dev.sluice.testing.Bodies.object;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.faults.History.Balance;
import dev.sluice.faults.History.Budget;
import dev.sluice.faults.History.Concurrency;
import dev.sluice.faults.History.Limit;
import dev.sluice.faults.History.Rate;
import dev.sluice.testing.Bodies;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.Stream;

/** The providers, tenants, gates and budgets of a run. The limits are low enough for the workload to press against each. */
final class Limits {
    static final List<String> TENANTS = List.of("default", "red", "blue");

    static final String OPEN = "open";
    static final String NARROW = "narrow";
    static final String PACED = "paced";
    static final String BUDGETED = "budgeted";
    static final String BY_REQUESTS = "requests";
    static final String BY_TOKENS = "tokens";
    /** The queues of plain chat tasks. */
    static final List<String> QUEUES = List.of(OPEN, NARROW, PACED, BUDGETED, BY_REQUESTS, BY_TOKENS);
    /** Those whose backlog would take long. */
    static final List<String> SLOW_QUEUES = List.of(PACED, BUDGETED, BY_REQUESTS, BY_TOKENS);
    /** A queue for any work, with a budget in dollars. */
    static final String FUNDED = "funded";

    static final String FREE = "free";
    /** A group that has a budget in one tenant. */
    static final String CAPPED_GROUP = "capped";

    /** Begins the names of the models that a pool serves. */
    static final String POOLED = "pooled-";
    /** The same for the provider with a Batch API. */
    static final String BATCHED = "batched-";

    static final String CHAT = "chat";
    static final String VECTORS = "vectors";
    static final String LIVE_MODEL = POOLED + "live";

    static final long CHAT_COST = Workload.OUTPUT_TOKENS * Model.OUTPUT_TOKEN_COST;
    static final long AMPLE = 1_000_000 * CHAT_COST;

    private static final String MAIN = "main";
    private static final String ALIAS = "west-chat";
    private static final Concurrency GATE = new Concurrency(List.of(NARROW), 2, true);
    private static final Rate INTERVAL = new Rate(List.of(PACED), 2, 5000, false);
    private static final Concurrency MAX_CONCURRENCY =
            new Concurrency(List.of(OPEN, NARROW, PACED, BUDGETED), 4, false);
    private static final Rate RPM = new Rate(List.of(BY_REQUESTS), 20, 60_000, false);
    private static final Rate TPM = new Rate(List.of(BY_TOKENS), 800, 60_000, true);
    private static final int TOKEN_STEP = 30;

    /** A budget that is topped up, by {@code step} chat requests at most. */
    private record Allowance(String scope, String tenant, String path, int step) {}

    private static final List<Allowance> ALLOWANCES = List.of(
            new Allowance("blue", "default", "/api/tenants/blue", 30),
            new Allowance(FUNDED, "default", "/api/queues/" + FUNDED, 15),
            new Allowance("red/" + CAPPED_GROUP, "red", "/api/groups/" + CAPPED_GROUP, 4));

    private record Setting(String tenant, String path, long most) {}

    private final Journal journal;
    private final Queue<Limit> past = new ConcurrentLinkedQueue<>(List.of(GATE, INTERVAL, MAX_CONCURRENCY, RPM, TPM));
    private final Map<String, Setting> budgets = new ConcurrentSkipListMap<>();
    private long tokenBudget = 400;

    Limits(Journal journal) {
        this.journal = journal;
    }

    /** Each provider of these queues serves the one model of its name. */
    static String modelOf(String queue) {
        return MAX_CONCURRENCY.scopes().contains(queue) ? MAIN : queue;
    }

    /** The settings of each provider. A process calls them under a path of its own. */
    static Map<String, Map<String, String>> providers(String url, String process) {
        Map<String, Map<String, String>> providers = new TreeMap<>(Map.of(
                MAIN,
                Map.of("models", MAIN, "max-concurrency", String.valueOf(MAX_CONCURRENCY.most())),
                BY_REQUESTS,
                Map.of("models", BY_REQUESTS, "rpm", String.valueOf(RPM.most())),
                BY_TOKENS,
                Map.of("models", BY_TOKENS, "tpm", String.valueOf(TPM.most())),
                "east",
                Map.of("models", POOLED + "*"),
                "west",
                Map.of("models", POOLED + "*", "aliases", POOLED + CHAT + "=" + ALIAS),
                "batched",
                Map.of("models", BATCHED + "*", "batch", "true", "batch-poll", "150ms")));
        providers.replaceAll((name, settings) -> {
            Map<String, String> all = new HashMap<>(settings);
            all.put("base-url", url + "/" + process + "/v1");
            return all;
        });
        return providers;
    }

    void setUp(Random random) {
        for (String model : List.of(
                MAIN,
                BY_REQUESTS,
                BY_TOKENS,
                ALIAS,
                LIVE_MODEL,
                POOLED + CHAT,
                POOLED + VECTORS,
                BATCHED + CHAT,
                BATCHED + VECTORS)) {
            put(random, "/api/prices/" + model, Model.PRICE);
        }
        TENANTS.stream()
                .skip(1)
                .forEach(tenant ->
                        put(random, "/api/tenants/" + tenant, object("callbackSecret", Receiver.secretOf(tenant))));
        Stream.of(OPEN, BY_REQUESTS, BY_TOKENS, FREE).forEach(queue -> put(random, "/api/queues/" + queue, object()));
        put(random, "/api/queues/" + NARROW, object("concurrency", GATE.most()));
        put(
                random,
                "/api/queues/" + PACED,
                object("intervalCap", INTERVAL.most(), "interval", INTERVAL.windowMs(), "strict", true));
        put(random, "/api/queues/" + BUDGETED, object("tokenBudget", tokenBudget));
        ALLOWANCES.forEach(each -> set(each.scope, new Setting(each.tenant, each.path, each.step * CHAT_COST), random));
    }

    /** Raises each budget to a little above what has been spent of it, so that work keeps reaching its end. */
    void topUp(Random random) {
        journal.service.sleep(random.nextInt(3000));
        for (Allowance each : ALLOWANCES) {
            long most = balanceOf(each.scope, random).spent() + random.nextLong(2L * each.step * CHAT_COST);
            if (most > budgets.get(each.scope).most) {
                set(each.scope, new Setting(each.tenant, each.path, most), random);
            }
        }
        past.add(new Budget(List.of(BUDGETED), tokenBudget, journal.service.now(), true));
        tokenBudget += TOKEN_STEP;
        put(random, "/api/queues/" + BUDGETED, object("tokenBudget", tokenBudget));
    }

    void lift(Random random) {
        ALLOWANCES.forEach(each -> set(each.scope, new Setting(each.tenant, each.path, AMPLE), random));
    }

    void setBudget(String job, String path, long most, Random random) {
        set(job, new Setting(History.tenantOf(job), path, most), random);
    }

    /** Before the job is deleted. */
    void forget(String job) {
        budgets.remove(job);
    }

    List<Balance> balances(Random random) {
        return budgets.keySet().stream().map(scope -> balanceOf(scope, random)).toList();
    }

    List<Limit> all() {
        List<Limit> limits = new ArrayList<>(past);
        limits.add(new Budget(List.of(BUDGETED), tokenBudget, Long.MAX_VALUE, true));
        return limits;
    }

    /** A change that changes nothing is the one call that answers with the budget for every kind of scope. */
    private Balance balanceOf(String scope, Random random) {
        Setting set = budgets.get(scope);
        JsonNode budget = journal.insist(random, set.tenant, "PUT", set.path, "{}")
                .response()
                .json()
                .path("budget");
        return new Balance(
                scope, History.billionths(budget.path("spent")), History.billionths(budget.path("reserved")));
    }

    private void set(String scope, Setting next, Random random) {
        Setting before = budgets.put(scope, next);
        if (before != null) {
            past.add(new Budget(List.of(scope), before.most, journal.service.now(), false));
        }
        journal.insist(
                random,
                next.tenant,
                "PUT",
                next.path,
                Bodies.text(object("budget", object("usd", BigDecimal.valueOf(next.most, 9)))));
    }

    private void put(Random random, String path, JsonNode body) {
        journal.insist(random, "default", "PUT", path, Bodies.text(body));
    }
}
