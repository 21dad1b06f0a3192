package dev.sluice.process;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Patience.LIMIT;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Scratch;
import dev.sluice.testing.SharedService;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The packaged service's outgoing connections. It resolves names from a hosts file of the test's, never by DNS. */
@EnabledOnOs(OS.LINUX)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ConnectionsIT {
    private static final String HOSTS = "127.0.0.1 localhost provider.test receiver.test\n";

    private final MockProvider provider = new MockProvider();
    private final MockProvider receiver = new MockProvider();
    private final Path hosts = Scratch.folder("hosts").resolve("hosts");
    private final SluiceProcess sluice = SluiceProcess.on(StoreKind.POSTGRES, provider)
            .withProperty("jdk.net.hosts.file", hosts.toString())
            .with("SLUICE_PROVIDERS_DEFAULT_MODELS", "direct")
            .with("SLUICE_PROVIDERS_NAMED_MODELS", "named")
            .with("SLUICE_PROVIDERS_NAMED_BASE_URL", provider.url().replace("127.0.0.1", "provider.test"))
            .with("SLUICE_CALLBACK_HOSTS", "127.0.0.1,receiver.test")
            .with("SLUICE_CALLBACK_SECRET", SharedService.CALLBACK_SECRET);

    @BeforeAll
    void start() throws IOException {
        Files.writeString(hosts, HOSTS);
        sluice.start();
    }

    @AfterAll
    void stop() {
        sluice.close();
        provider.close();
        receiver.close();
    }

    @Test
    void workGoesOnWhileAProvidersNameIsLookedUp() throws Exception {
        duringSlowLookUp(() -> sluice.client().submit(chatTask("named", "Hello").put("id", "slow")));

        sluice.client().await("slow", "completed");
        assertThat(provider.calls("named").get(0).header("Host")).startsWith("provider.test:");
    }

    @Test
    void workGoesOnWhileAReceiversNameIsLookedUp() throws Exception {
        String url = receiver.url("/named").replace("127.0.0.1", "receiver.test");

        duringSlowLookUp(() -> sluice.client().submit(chatTask("direct", "Hi").put("callbackUrl", url)));

        assertThat(receiver.awaitCalls(call -> call.path().equals("/named"), 1)).hasSize(1);
    }

    @Test
    void silentConnectionsAreProbedWithinAMinute() {
        sluice.client().complete(chatTask("direct", "Hi").put("callbackUrl", receiver.url("/direct")));
        receiver.awaitCalls(call -> call.path().equals("/direct"), 1);

        for (String peer :
                List.of(provider.url(), receiver.url(), sluice.environment().get("SLUICE_DATABASE_URL"))) {
            eventually(() -> assertThat(secondsToProbe(URI.create(peer).getPort()))
                    .as(peer)
                    .isNotEmpty()
                    .allMatch(seconds -> seconds <= 60));
        }
    }

    /** Makes the hosts file a pipe, on which the resolver blocks until the test has written to it. */
    private void duringSlowLookUp(Runnable cause) throws Exception {
        Files.delete(hosts);
        assertThat(new ProcessBuilder("mkfifo", hosts.toString()).start().waitFor())
                .isZero();
        cause.run();
        var reached = inBackground(this::awaitReader);
        assertThat(reached).succeedsWithin(LIMIT);
        try (OutputStream answer = reached.join()) {
            Files.move(Files.writeString(hosts.resolveSibling("plain"), HOSTS), hosts, REPLACE_EXISTING);

            assertThat(sluice.isReady()).isTrue();
            sluice.client().complete(chatTask("direct", "Meanwhile").put("queue", "bulk"));

            answer.write(HOSTS.getBytes(UTF_8));
        }
    }

    private OutputStream awaitReader() {
        try {
            return Files.newOutputStream(hosts);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** What the kernel's keep-alive timer has left, for each of the service's open connections to the port. */
    private List<Long> secondsToProbe(int port) throws IOException {
        Path process = Path.of("/proc", String.valueOf(sluice.pid()));
        List<String> sockets = new ArrayList<>();
        try (Stream<Path> files = Files.list(process.resolve("fd"))) {
            for (Path file : files.toList()) {
                if (Files.exists(file)) {
                    sockets.add(Files.readSymbolicLink(file).toString());
                }
            }
        }
        List<Long> seconds = new ArrayList<>();
        for (String table : List.of("net/tcp", "net/tcp6")) {
            Path path = process.resolve(table);
            for (String line : Files.exists(path) ? Files.readAllLines(path) : List.<String>of()) {
                // 2 is the peer, 5 the timer's kind and hundredths of a second, and 9 the socket's inode.
                String[] columns = line.strip().split("\\s+", -1);
                if (columns[2].endsWith(":%04X".formatted(port)) && sockets.contains("socket:[" + columns[9] + "]")) {
                    boolean keepAlive = columns[5].startsWith("02:");
                    seconds.add(keepAlive ? Long.parseLong(columns[5].substring(3), 16) / 100 : Long.MAX_VALUE);
                }
            }
        }
        return seconds;
    }
}
