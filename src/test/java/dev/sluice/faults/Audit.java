package dev.sluice.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.faults.Deployment.Call;
import dev.sluice.faults.History.Balance;
import dev.sluice.faults.History.Books;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Row;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.Usage;
import dev.sluice.faults.History.View;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.Patience;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Reads back, through the API, what a service at rest says of a run. */
final class Audit {
    private static final List<String> STATUSES =
            List.of(History.QUEUED, History.PROCESSING, History.COMPLETED, History.FAILED, History.CANCELLED);

    private final Journal journal;
    private final Deployment service;
    private final Random random;

    Audit(Journal journal, Random random) {
        this.journal = journal;
        this.service = journal.service;
        this.random = random;
    }

    /** Every task has finished, every callback has arrived, and every batch is settled. */
    void awaitRest() {
        for (String tenant : Limits.TENANTS) {
            String status = "/api/queue/status?tasks=0";
            if (!service.await(() ->
                            journal.read(random, tenant, status).path("active").asInt() == 0)
                    || !service.await(() -> listing(tenant, false).stream().noneMatch(Audit::owesCallback))) {
                listing(tenant, false).stream()
                        .filter(task -> owesCallback(task)
                                || !History.isFinal(task.path("status").asText()))
                        .forEach(task -> journal.findings.add("stuck: in " + tenant + ", " + task));
            }
        }
        if (!service.await(service.provider()::holdsNoFiles)) {
            journal.findings.add("stuck: the provider still has files of batches");
        }
    }

    Books books(List<Balance> balances) {
        List<Task> tasks = new ArrayList<>();
        List<Usage> usage = new ArrayList<>();
        for (String tenant : Limits.TENANTS) {
            listing(tenant, true).forEach(task -> tasks.add(taskOf(tenant, task)));
            for (JsonNode sum :
                    journal.read(random, tenant, "/api/usage?by=model,group").path("items")) {
                usage.add(new Usage(
                        tenant + "/" + sum.path("group").asText(""),
                        sum.path("model").asText(),
                        sum.path("requests").asLong(),
                        History.billionths(sum.path("cost"))));
            }
        }
        return new Books(
                tasks,
                IntStream.range(0, service.replicas())
                        .mapToObj(replica -> view(replica, tasks))
                        .toList(),
                usage,
                balances);
    }

    private static boolean owesCallback(JsonNode task) {
        return task.at("/callback/status").asText().equals("pending");
    }

    private List<JsonNode> listing(String tenant, boolean bodies) {
        List<JsonNode> tasks = new ArrayList<>();
        for (String after = ""; ; ) {
            JsonNode page = journal.read(random, tenant, "/api/tasks?limit=1000&bodies=" + bodies + after);
            page.path("items").forEach(tasks::add);
            if (!page.hasNonNull("next")) {
                return tasks;
            }
            after = "&after=" + page.path("next").asText();
        }
    }

    private Task taskOf(String tenant, JsonNode task) {
        String id = task.path("id").asText();
        List<Row> ledger = journal.read(random, tenant, Client.taskPath(id) + "/requests")
                .path("items")
                .valueStream()
                .map(row -> new Row(
                        Bodies.instant(row, "sentAt").toEpochMilli(),
                        row.path("outcome").asText(),
                        row.path("providerRequestId").asText(""),
                        row.path("sharedBy").asInt(),
                        History.billionths(row.path("cost"))))
                .toList();
        return new Task(
                tenant + "/" + id,
                Marks.keysIn(task.path("input").toString()).get(0),
                tenant + "/" + task.path("group").asText(),
                task.path("status").asText(),
                task.path("errorCode").asText(""),
                Marks.answersIn(task.path("result").toString()),
                task.path("maxRetries").asInt(),
                task.hasNonNull("callbackUrl"),
                task.path("attempts").asInt(),
                ledger);
    }

    private View view(int replica, List<Task> tasks) {
        List<Event> events = new ArrayList<>();
        Limits.TENANTS.forEach(
                tenant -> service.follow(replica, tenant, 0, event -> events.add(event) && !Follower.isLast(event)));
        Map<String, Map<String, Long>> counts = new TreeMap<>();
        tasks.forEach(task -> counts.computeIfAbsent(task.group(), group -> counts(replica, group)));
        return new View(events, counts);
    }

    private Map<String, Long> counts(int replica, String group) {
        String path = "/api/queue/status?tasks=0&group=" + History.nameOf(group);
        JsonNode snapshot = journal.once(
                        replica, new Call(History.tenantOf(group), "GET", path, "", Patience.LIMIT.toMillis()))
                .json();
        Map<String, Long> counts = new TreeMap<>();
        STATUSES.forEach(status -> counts.put(status, snapshot.path(status).asLong()));
        counts.values().removeIf(count -> count == 0);
        return counts;
    }
}
