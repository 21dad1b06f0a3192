package dev.sluice.faults;

import dev.sluice.faults.History.Books;
import dev.sluice.faults.History.Calls;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Sighting;
import dev.sluice.faults.History.Verb;
import dev.sluice.faults.History.Work;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** One run: it does one fault after another to a service under load, lets the work end, and reads the books. */
final class Trial {
    private static final int TASK_CALLERS = 4;
    private static final int JOB_CALLERS = 2;

    private final Deployment service;
    private final Random random;
    private final Journal journal;
    private final Workload workload;
    private final Limits limits;
    private final TaskCaller witness;
    private volatile boolean calling = true;
    private volatile boolean following = true;

    private Trial(Deployment service, Random random) {
        this.service = service;
        this.random = random;
        this.journal = new Journal(service);
        this.workload = new Workload(service);
        this.limits = new Limits(journal);
        this.witness = new TaskCaller(journal, workload, fork());
    }

    static History run(Deployment service, List<Fault> plan, Random random) {
        var trial = new Trial(service, random);
        try {
            return trial.run(plan);
        } finally {
            trial.calling = false;
            trial.following = false;
        }
    }

    private History run(List<Fault> plan) {
        limits.setUp(fork());
        // The first request through cold processes takes longer than the checker allows.
        Work first = witness.finishOne(workload.newKey("default", "t"));
        List<Follower> followers = Limits.TENANTS.stream()
                .map(tenant -> new Follower(service, tenant, fork()))
                .toList();
        List<CompletableFuture<?>> streams = new ArrayList<>();
        followers.forEach(follower -> streams.add(service.spawn(() -> follower.followToTheLast(() -> following))));
        List<CompletableFuture<?>> callers = startCallers();
        inflict(plan);
        calling = false;
        callers.forEach(service::join);

        var audit = new Audit(journal, fork());
        limits.lift(random);
        cancelSlowBacklogs();
        audit.awaitRest();
        Limits.TENANTS.forEach(tenant -> witness.finishOne(tenant + "/" + Follower.LAST));
        if (!service.await(() -> streams.stream().allMatch(CompletableFuture::isDone))) {
            following = false;
        }
        streams.forEach(service::join);
        // Its answer waits for the scrubber, and so for every erasure before it.
        witness.erase(List.of(first));
        Books books = audit.books(limits.balances(random));
        List<Event> followed =
                followers.stream().flatMap(follower -> follower.events.stream()).toList();
        return history(books, followed, service.remains());
    }

    private List<CompletableFuture<?>> startCallers() {
        List<Runnable> acts = new ArrayList<>();
        for (int i = 0; i < TASK_CALLERS; i++) {
            acts.add(new TaskCaller(journal, workload, fork())::act);
        }
        for (int i = 0; i < JOB_CALLERS; i++) {
            acts.add(new JobCaller(journal, workload, limits, fork(), () -> calling)::act);
        }
        Random treasurer = fork();
        acts.add(() -> limits.topUp(treasurer));
        return acts.stream()
                .<CompletableFuture<?>>map(act -> service.spawn(() -> {
                    while (calling) {
                        act.run();
                    }
                }))
                .toList();
    }

    /** The first fault of each kind hits the dispatcher, and so do three in four of the others. */
    private void inflict(List<Fault> plan) {
        Set<Fault> done = EnumSet.noneOf(Fault.class);
        for (Fault fault : plan) {
            Random details = fork();
            service.suffer(fault, done.add(fault) || details.nextInt(4) > 0, details);
            if (fault != Fault.KILL_IN_RECOVERY) {
                witness.finishOne(workload.newKey("default", "t"));
            }
        }
    }

    private void cancelSlowBacklogs() {
        for (String queue : Limits.SLOW_QUEUES) {
            Limits.TENANTS.forEach(tenant -> journal.change(
                    random, Verb.CANCEL, queue, tenant, "POST", "/api/queue/cancel?running=true&queue=" + queue));
        }
    }

    private History history(Books books, List<Event> followed, Remains remains) {
        UnreliableProvider provider = service.provider();
        List<String> findings = new ArrayList<>(journal.findings);
        findings.addAll(provider.findings);
        findings.addAll(remains.findings());
        Marks.keysIn(remains.stored()).stream()
                .distinct()
                .filter(Set.copyOf(journal.erased)::contains)
                .forEach(key -> findings.add("erased: the store still has the text of " + key));
        List<Sighting> sightings = Stream.concat(journal.sightings.stream(), provider.receiver.sightings.stream())
                .toList();
        var calls = new Calls(
                List.copyOf(journal.orders),
                List.copyOf(journal.intents),
                sightings,
                List.copyOf(journal.erased),
                followed);
        return new History(
                calls, provider.requests(), service.losses(), limits.all(), books, service.commitLagMs(), findings);
    }

    /** Each user has a generator of its own, since on a real clock timing decides how often it is used. */
    private Random fork() {
        return new Random(random.nextLong());
    }
}
