package dev.sluice.faults;

import static dev.sluice.testing.Bodies.object;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.faults.History.Intent;
import dev.sluice.faults.History.Kind;
import dev.sluice.faults.History.Order;
import dev.sluice.faults.History.Verb;
import dev.sluice.faults.History.Work;
import dev.sluice.faults.Journal.Told;
import dev.sluice.testing.Bodies;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;

/** A client that runs one job after another, on too small a budget at first, and stops, changes and deletes some. */
final class JobCaller {
    /** Pays for about half of a row. */
    private static final long BUDGET_A_ROW = 2 * Limits.CHAT_COST;

    private final Journal journal;
    private final Workload workload;
    private final Limits limits;
    private final Random random;
    private final BooleanSupplier goOn;

    JobCaller(Journal journal, Workload workload, Limits limits, Random random, BooleanSupplier goOn) {
        this.journal = journal;
        this.workload = workload;
        this.limits = limits;
        this.random = random;
        this.goOn = goOn;
    }

    void act() {
        new Job(Limits.TENANTS.get(random.nextInt(Limits.TENANTS.size()))).live();
    }

    private final class Job {
        private final String tenant;
        private final String key;
        private final String path;
        private final boolean batched = random.nextInt(3) == 0;
        private final List<Work> rows = new ArrayList<>();
        private int rowsMade;
        private int version = 1;
        private int runs;

        Job(String tenant) {
            this.tenant = tenant;
            this.key = workload.newKey(tenant, "job");
            this.path = "/api/jobs/" + History.nameOf(key);
        }

        void live() {
            random.ints(random.nextInt(1, 5)).forEach(row -> addRow());
            String group = setSteps().path("group").asText();
            limits.setBudget(key, path, rows.size() * BUDGET_A_ROW + random.nextLong(Limits.CHAT_COST), random);
            setTable();
            run();
            journal.service.sleep(random.nextInt(2500));
            limits.setBudget(key, path, Limits.AMPLE, random);
            for (int changes = random.nextInt(3); changes > 0 && goOn.getAsBoolean(); changes--) {
                if (random.nextBoolean()) {
                    journal.change(
                            random, Verb.CANCEL, key, tenant, "POST", "/api/queue/cancel?running=true&group=" + group);
                }
                if (awaitEnd()) {
                    change();
                    run();
                    journal.service.sleep(random.nextInt(1500));
                }
            }
            if (random.nextInt(3) == 0 && awaitEnd()) {
                limits.forget(key);
                if (journal.change(random, Verb.ERASE, key, tenant, "DELETE", path, 404)
                        .ok()) {
                    rows.forEach(row -> journal.erased.add(row.key()));
                }
            }
        }

        /** Other steps would give up the lines that are still at the provider, as the manual says. */
        private void change() {
            JsonNode counts = journal.read(random, tenant, path).path("counts");
            int choice = random.nextInt(3);
            if (choice == 0 && (!batched || counts.path("completed").asInt() == rows.size())) {
                version++;
                setSteps();
            } else if (choice == 1) {
                long now = journal.service.now();
                journal.intents.add(new Intent(
                        Verb.ERASE, rows.remove(random.nextInt(rows.size())).key(), now, now));
                addRow();
                Collections.shuffle(rows, random);
                setTable();
            }
        }

        private void addRow() {
            rows.add(new Work(key + ".row" + ++rowsMade, Kind.ROW, Limits.FREE, key));
        }

        private JsonNode setSteps() {
            JsonNode job = object(
                    "steps",
                    Workload.steps(batched ? Limits.BATCHED : Limits.POOLED, version),
                    "queue",
                    Limits.FREE,
                    "tier",
                    batched ? "batch" : "standard");
            return journal.insist(random, tenant, "PUT", path, Bodies.text(job))
                    .response()
                    .json();
        }

        private void setTable() {
            journal.insist(
                    random,
                    tenant,
                    "PUT",
                    path + "/rows",
                    rows.stream().map(row -> Marks.of(row.key())).collect(joining("\n", "text\n", "\n")));
        }

        private void run() {
            long from = journal.service.now();
            Told told = journal.insist(random, tenant, "POST", path + "/run", "");
            journal.orders.add(new Order(List.copyOf(rows), true));
            if (++runs > 1 || !told.certain()) {
                journal.intents.add(new Intent(Verb.REDO, key, from, journal.service.now()));
            }
        }

        /** False if the run of faults is over first. */
        private boolean awaitEnd() {
            while (goOn.getAsBoolean()) {
                if (!journal.read(random, tenant, path).path("running").asBoolean()) {
                    return true;
                }
                journal.service.sleep(500);
            }
            return false;
        }
    }
}
