package dev.sluice.faults;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Loss;
import dev.sluice.testing.Client;
import dev.sluice.testing.Disk;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.SseReader;
import dev.sluice.testing.StoreFiles;
import dev.sluice.testing.StoreKind;
import dev.sluice.testing.TcpProxy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The packaged service, one process on SQLite or two on a PostgreSQL of their own, and the faults done to it. */
final class Fleet implements Deployment {
    /** {@code starts} counts its processes, each of which calls the provider under a name of its own. */
    private record Replica(
            String letter,
            AtomicInteger starts,
            SluiceProcess process,
            @Nullable TcpProxy network) {
        String name() {
            return letter + starts;
        }
    }

    private static final int PAST_THE_LEASE_MS = 9500;
    private static final String KEY = "operator-0123456789abcdef";

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final UnreliableProvider provider;
    private final ProviderServer server;
    private final @Nullable Postgres postgres;
    private final List<Replica> replicas = new ArrayList<>();
    private final List<Loss> losses = new ArrayList<>();

    Fleet(StoreKind store, long seed) {
        this.provider = new UnreliableProvider(this::now, seed);
        this.server = new ProviderServer(provider);
        this.postgres = store == StoreKind.POSTGRES ? new Postgres() : null;
        if (postgres == null) {
            replicas.add(new Replica("a", new AtomicInteger(), new SluiceProcess().with(store.fresh()), null));
        } else {
            String database = postgres.newDatabase();
            for (String letter : List.of("a", "b")) {
                var network = new TcpProxy(database);
                replicas.add(new Replica(
                        letter,
                        new AtomicInteger(),
                        new SluiceProcess().with("SLUICE_DATABASE_URL", network.url()),
                        network));
            }
        }
    }

    void start() {
        replicas.forEach(this::launch);
        awaitReady();
    }

    @Override
    public UnreliableProvider provider() {
        return provider;
    }

    @Override
    public String providerUrl() {
        return server.url();
    }

    @Override
    public long now() {
        return System.currentTimeMillis();
    }

    @Override
    public void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public CompletableFuture<?> spawn(Runnable caller) {
        return inBackground(() -> {
            caller.run();
            return true;
        });
    }

    @Override
    public void join(CompletableFuture<?> caller) {
        caller.join();
    }

    @Override
    public int replicas() {
        return replicas.size();
    }

    /** Not through the {@link Client}, which takes minutes for the many thousand calls of a long run. */
    @Override
    public Response call(int replica, Call call) {
        HttpRequest request = HttpRequest.newBuilder(
                        replicas.get(replica).process().client().uri(call.path()))
                .method(call.method(), BodyPublishers.ofString(call.body()))
                .header("Authorization", "Bearer " + KEY)
                .header("Sluice-Tenant", call.tenant())
                .timeout(Duration.ofMillis(call.patienceMs()))
                .build();
        try {
            HttpResponse<String> response = http.send(request, BodyHandlers.ofString());
            return new Response(response.statusCode(), response.body());
        } catch (IOException noAnswer) {
            return Response.NONE;
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void follow(int replica, String tenant, long after, Predicate<Event> goOn) {
        Client api = replicas.get(replica).process().client().withKey(KEY).with("Sluice-Tenant", tenant);
        try (SseReader stream = api.with("Last-Event-ID", String.valueOf(after)).stream("/api/events")) {
            SseReader.Frame frame = stream.nextOrEnd();
            while (frame != null && goOn.test(Event.of(tenant, Long.parseLong(frame.id()), frame.json()))) {
                frame = stream.nextOrEnd();
            }
        } catch (UncheckedIOException cutOrQuiet) {
            // Resumed by the caller. The checker finds any event that never came.
        }
    }

    @Override
    public void suffer(Fault fault, boolean dispatcher, Random random) {
        System.out.println(Instant.now() + " " + fault + (dispatcher ? "" : ", bystander"));
        Replica victim = replicas.stream()
                .filter(replica -> provider.lastCaller().startsWith(replica.letter()) == dispatcher)
                .findFirst()
                .orElse(replicas.get(0));
        switch (fault) {
            case KILL, KILL_IN_RECOVERY -> kill(victim);
            case TERMINATE -> terminate(victim);
            case FREEZE -> freeze(victim, random);
            case FULL_DISK -> fillDisk(victim.process(), random);
            case PROVIDER_RESETS, PROVIDER_STALLS, PROVIDER_GARBAGE -> provider.sabotage(fault, random, this);
            case DATABASE_RESTART -> postgres.restart();
            case CUT_CONNECTIONS -> cutConnections(victim.network(), random);
            case LOST_CONFIRMATIONS -> loseConfirmations(victim.network(), random);
            case SILENT_NETWORK -> silence(victim, random);
        }
        awaitReady();
    }

    @Override
    public List<Loss> losses() {
        return losses;
    }

    /** An allowance for a slow machine. */
    @Override
    public long commitLagMs() {
        return 2000;
    }

    @Override
    public Remains remains() {
        replicas.forEach(replica -> replica.process().kill());
        List<String> faults = replicas.stream()
                .flatMap(replica -> replica.process().output().lines())
                .filter(line -> line.contains("a fault in Sluice"))
                .map(line -> "log: " + line)
                .toList();
        SluiceProcess first = replicas.get(0).process();
        try {
            return postgres == null
                    ? Remains.ofSqlite(Path.of(first.environment().get("SLUICE_DATA_DIR")), faults)
                    : new Remains(StoreFiles.of(first), faults);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        replicas.forEach(replica -> replica.process().close());
        if (postgres != null) {
            replicas.forEach(replica -> replica.network().close());
            postgres.close();
        }
        server.close();
        provider.close();
    }

    private void launch(Replica replica) {
        replica.starts().incrementAndGet();
        Limits.providers(providerUrl(), replica.name())
                .forEach((name, settings) -> settings.forEach((setting, value) -> replica.process()
                        .with(
                                ("SLUICE_PROVIDERS_" + name + "_" + setting)
                                        .toUpperCase(Locale.ROOT)
                                        .replace('-', '_'),
                                value)));
        replica.process()
                .with("SLUICE_API_KEYS", KEY)
                .with("SLUICE_CALLBACK_HOSTS", URI.create(providerUrl()).getAuthority())
                .with("SLUICE_CALLBACK_SECRET", Receiver.secretOf("default"))
                .with("SLUICE_DIGEST_PART_TOKENS", String.valueOf(Workload.PART_TOKENS))
                .launch();
    }

    private void awaitReady() {
        replicas.forEach(replica -> replica.process().awaitReady());
    }

    private void kill(Replica victim) {
        long from = now();
        victim.process().kill();
        losses.add(new Loss(victim.name(), from, now(), true));
        launch(victim);
    }

    private void terminate(Replica victim) {
        victim.process().terminate();
        victim.process().awaitExit();
        launch(victim);
    }

    /** Alone, it has no lease to outlast. */
    private void freeze(Replica victim, Random random) {
        long from = now();
        victim.process().freeze();
        sleep(random.nextInt(1500) + (postgres == null ? 500 : PAST_THE_LEASE_MS));
        victim.process().thaw();
        if (postgres != null) {
            lose(victim, from);
        }
    }

    /** PostgreSQL crashes when it cannot write its log, and stays down until it is started with room to write. */
    private void fillDisk(SluiceProcess victim, Random random) {
        List<ProcessHandle> writers =
                postgres == null ? List.of(ProcessHandle.of(victim.pid()).orElseThrow()) : postgres.processes();
        writers.forEach(writer -> Disk.fill(writer.pid()));
        eventually(() -> assertThat(victim.isReady()).as("ready on a full disk").isFalse());
        sleep(random.nextInt(1500));
        writers.forEach(writer -> Disk.free(writer.pid()));
        if (postgres != null) {
            postgres.restart();
        }
    }

    private void cutConnections(TcpProxy network, Random random) {
        for (int cuts = random.nextInt(1, 5); cuts > 0; cuts--) {
            network.cut();
            sleep(random.nextInt(500));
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

    private void silence(Replica victim, Random random) {
        long from = now();
        victim.network().silence();
        sleep(random.nextInt(1500) + PAST_THE_LEASE_MS);
        victim.network().heal();
        lose(victim, from);
    }

    private void lose(Replica victim, long from) {
        losses.add(new Loss(victim.name(), from, now(), false));
    }
}
