package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.support.Fatal;
import dev.sluice.testing.Patience;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import io.quarkus.runtime.StartupEvent;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing that a client sends kills either thread, so a JVM of its own runs the watchdog over a store and kills one. */
class WatchdogTest {
    @ParameterizedTest
    @ValueSource(strings = {"writer", "engine"})
    void theProcessExitsAfterTheDeathOfIts(String part, @TempDir Path folder) throws IOException, InterruptedException {
        var builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Djava.io.tmpdir=" + folder,
                        Victim.class.getName(),
                        part)
                .directory(folder.toFile())
                .redirectErrorStream(true);
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        Process process = builder.start();

        assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .contains("Sluice exits, since its " + part + " has died.");
        assertThat(process.waitFor()).isEqualTo(Fatal.EXIT_STATUS);
    }

    static final class Victim {
        private Victim() {}

        public static void main(String[] arguments) throws IOException, InterruptedException {
            try {
                var world = new SteppedStore(StoreKind.SQLITE);
                new Watchdog().start(new StartupEvent(), world.store, world.vertx);
                if (arguments[0].equals("writer")) {
                    world.store
                            .write(tx -> {
                                throw new StackOverflowError();
                            })
                            .subscribe()
                            .with(written -> {});
                } else {
                    world.vertx.close();
                }
                Thread.sleep(Patience.LIMIT.toMillis());
            } finally {
                System.exit(0);
            }
        }
    }
}
