package dev.sluice.testing;

import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The packaged service as a process of its own: the jar, or the binary that the system property {@code
 * native.image.path} names. It keeps its port, folder and environment across restarts. Closing it kills it.
 */
public final class SluiceProcess implements AutoCloseable {
    private final int port = Scratch.port();
    private final Path folder = Scratch.folder("sluice");
    private final Path log = folder.resolve("output.log");
    private final Map<String, String> environment = new HashMap<>();
    private final List<String> options = new ArrayList<>();
    private Path jar = Path.of("target", "quarkus-app", "quarkus-run.jar").toAbsolutePath();
    private @Nullable Process process;

    /** A service, not yet started, with a new store and this one provider. */
    public static SluiceProcess on(StoreKind store, MockProvider provider) {
        return new SluiceProcess().with(store.fresh()).with("OPENAI_BASE_URL", provider.url());
    }

    /** Sets an environment variable for the next start. */
    public SluiceProcess with(String name, String value) {
        environment.put(name, value);
        return this;
    }

    public SluiceProcess with(Map<String, String> variables) {
        environment.putAll(variables);
        return this;
    }

    /** Runs another release. */
    public SluiceProcess fromJar(Path other) {
        jar = other.toAbsolutePath();
        return this;
    }

    public SluiceProcess withHeap(int megabytes) {
        options.add("-Xmx" + megabytes + "m");
        return this;
    }

    /** Has it size its heap as in a container with this limit. */
    public SluiceProcess withMemory(int megabytes) {
        options.add("-XX:MaxRAM=" + megabytes + "m");
        return this;
    }

    public SluiceProcess withProperty(String name, String value) {
        options.add("-D" + name + "=" + value);
        return this;
    }

    /** What {@code with} has set. Another service given the same is a replica of this one. */
    public Map<String, String> environment() {
        return Map.copyOf(environment);
    }

    public Client client() {
        return new Client(port);
    }

    /** Starts the service, or starts it again after it has exited, and waits until it is ready. */
    public SluiceProcess start() {
        return launch().awaitReady();
    }

    /** Starts the service without waiting. */
    public SluiceProcess launch() {
        assertThat(isAlive()).as("already running").isFalse();
        var builder = new ProcessBuilder(command())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile()));
        // A developer's own key, database or proxy must never reach a test.
        builder.environment()
                .keySet()
                .removeIf(name -> name.matches("(?i)(sluice|openai|otel|quarkus)[_.].*|.*_proxy"));
        builder.environment().put("QUARKUS_HTTP_PORT", String.valueOf(port));
        builder.environment().putAll(environment);
        Process started = spawn(builder);
        Runtime.getRuntime().addShutdownHook(new Thread(started::destroyForcibly));
        process = started;
        return this;
    }

    public SluiceProcess awaitReady() {
        eventually(() -> {
            if (!isAlive()) {
                throw new IllegalStateException("Sluice exited:\n" + output());
            }
            assertThat(isReady()).as(() -> "ready, after:\n" + output()).isTrue();
        });
        return this;
    }

    public boolean isReady() {
        try {
            var probe =
                    (HttpURLConnection) client().uri("/q/health/ready").toURL().openConnection();
            probe.setReadTimeout(5000);
            probe.setRequestProperty("Connection", "close");
            return probe.getResponseCode() == 200;
        } catch (IOException notListening) {
            return false;
        }
    }

    public boolean isAlive() {
        return process != null && process.isAlive();
    }

    public long pid() {
        return launched().pid();
    }

    /** {@code kill -9}, returning once the process is gone. */
    public void kill() {
        launched().destroyForcibly().onExit().join();
    }

    /** Sends SIGTERM and returns at once. */
    public void terminate() {
        launched().destroy();
    }

    /** SIGSTOP. */
    public void freeze() {
        signal("STOP");
    }

    /** SIGCONT. */
    public void thaw() {
        signal("CONT");
    }

    /** Waits for the process to end and returns its exit code. */
    public int awaitExit() {
        eventually(() -> assertThat(isAlive())
                .as(() -> "still running, after:\n" + output())
                .isFalse());
        return launched().exitValue();
    }

    /** Standard output and error, of every start so far. */
    public String output() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        if (isAlive()) {
            kill();
        }
    }

    private List<String> command() {
        String binary = System.getProperty("native.image.path");
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        List<String> command = new ArrayList<>(List.of(binary == null ? java.toString() : binary));
        command.addAll(options);
        if (binary == null) {
            command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", jar.toString()));
        }
        return command;
    }

    private Process launched() {
        if (process == null) {
            throw new IllegalStateException("Sluice has not been started");
        }
        return process;
    }

    private void signal(String name) {
        Process kill = spawn(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid()));
        assertThat(kill.onExit().join().exitValue()).as("kill -%s", name).isZero();
    }

    private static Process spawn(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
