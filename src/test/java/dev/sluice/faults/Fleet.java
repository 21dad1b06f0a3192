package dev.sluice.faults;

import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.faults.History.Loss;
import dev.sluice.testing.Client;
import dev.sluice.testing.Disk;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import dev.sluice.testing.TcpProxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The service under test, one process on SQLite or two on a PostgreSQL of their own, and the faults done to it. */
final class Fleet implements AutoCloseable {
    record Replica(
            String name, SluiceProcess process, @Nullable TcpProxy network) {}

    private static final int PAST_THE_LEASE_MS = 9500;

    private final UnreliableProvider provider;
    private final @Nullable Postgres postgres;
    private final List<Replica> replicas = new ArrayList<>();
    private final List<Loss> losses = new ArrayList<>();

    Fleet(StoreKind store, UnreliableProvider provider) {
        this.provider = provider;
        this.postgres = store == StoreKind.POSTGRES ? new Postgres() : null;
        if (postgres == null) {
            replicas.add(new Replica("a", new SluiceProcess().with(store.fresh()), null));
        } else {
            String database = postgres.newDatabase();
            for (String name : List.of("a", "b")) {
                var network = new TcpProxy(database);
                replicas.add(
                        new Replica(name, new SluiceProcess().with("SLUICE_DATABASE_URL", network.url()), network));
            }
        }
    }

    void start() {
        replicas.forEach(replica -> replica.process()
                .with(Limits.providersAt(provider.urlFor(replica.name())))
                .launch());
        awaitReady();
    }

    List<Replica> replicas() {
        return replicas;
    }

    Client any(Random random) {
        return replicas.get(random.nextInt(replicas.size())).process().client();
    }

    List<Loss> losses() {
        return losses;
    }

    /** Does the fault, to the dispatcher or else to a bystander, undoes it, and waits until all are ready. */
    void suffer(Fault fault, boolean dispatcher, Random random) throws InterruptedException {
        Replica victim = replicas.stream()
                .filter(replica -> replica.name().equals(provider.lastCaller()) == dispatcher)
                .findFirst()
                .orElse(replicas.get(0));
        switch (fault) {
            case KILL -> kill(victim);
            case TERMINATE -> terminate(victim.process());
            case FREEZE -> freeze(victim, random);
            case FULL_DISK -> fillDisk(victim.process(), random);
            case PROVIDER_RESETS -> provider.sabotage(UnreliableProvider.RESETS, random.nextInt(2, 9), random);
            case PROVIDER_STALLS -> provider.sabotage(UnreliableProvider.STALLS, random.nextInt(2, 5), random);
            case PROVIDER_GARBAGE -> provider.sabotage(UnreliableProvider.GARBAGE, random.nextInt(2, 9), random);
            case DATABASE_RESTART -> postgres.restart();
            case CUT_CONNECTIONS -> cutConnections(victim.network(), random);
            case LOST_CONFIRMATIONS -> loseConfirmations(victim.network(), random);
            case SILENT_NETWORK -> silence(victim, random);
        }
        awaitReady();
    }

    @Override
    public void close() {
        replicas.forEach(replica -> replica.process().close());
        if (postgres != null) {
            replicas.forEach(replica -> replica.network().close());
            postgres.close();
        }
    }

    private void awaitReady() {
        replicas.forEach(replica -> replica.process().awaitReady());
    }

    private void kill(Replica victim) {
        long from = System.currentTimeMillis();
        victim.process().kill();
        lose(victim, from);
        victim.process().launch();
    }

    private static void terminate(SluiceProcess victim) {
        victim.terminate();
        victim.awaitExit();
        victim.launch();
    }

    /** Alone, it has no lease to outlast. */
    private void freeze(Replica victim, Random random) throws InterruptedException {
        long from = System.currentTimeMillis();
        victim.process().freeze();
        Thread.sleep(random.nextInt(1500) + (postgres == null ? 500 : PAST_THE_LEASE_MS));
        victim.process().thaw();
        if (postgres != null) {
            lose(victim, from);
        }
    }

    /** PostgreSQL crashes when it cannot write its log, and stays down until it is started with room to write. */
    private void fillDisk(SluiceProcess victim, Random random) throws InterruptedException {
        List<ProcessHandle> writers =
                postgres == null ? List.of(ProcessHandle.of(victim.pid()).orElseThrow()) : postgres.processes();
        writers.forEach(writer -> Disk.fill(writer.pid()));
        eventually(() -> assertThat(victim.isReady()).as("ready on a full disk").isFalse());
        Thread.sleep(random.nextInt(1500));
        writers.forEach(writer -> Disk.free(writer.pid()));
        if (postgres != null) {
            postgres.restart();
        }
    }

    private static void cutConnections(TcpProxy network, Random random) throws InterruptedException {
        for (int cuts = random.nextInt(1, 5); cuts > 0; cuts--) {
            network.cut();
            Thread.sleep(random.nextInt(500));
        }
    }

    /** Every third, so that the replica gets far enough between two to have work in the next. */
    private static void loseConfirmations(TcpProxy network, Random random) {
        var commits = new AtomicInteger();
        int last = 3 * random.nextInt(2, 6);
        network.loseConfirmations(() -> commits.incrementAndGet() % 3 == 0);
        eventually(() -> assertThat(commits).hasValueGreaterThanOrEqualTo(last));
        network.heal();
    }

    private void silence(Replica victim, Random random) throws InterruptedException {
        long from = System.currentTimeMillis();
        victim.network().silence();
        Thread.sleep(random.nextInt(1500) + PAST_THE_LEASE_MS);
        victim.network().heal();
        lose(victim, from);
    }

    private void lose(Replica victim, long from) {
        losses.add(new Loss(victim.name(), from, System.currentTimeMillis()));
    }
}
