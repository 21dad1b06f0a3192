package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatTask;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Client;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.PrivateAuthority;
import dev.sluice.testing.Reply;
import dev.sluice.testing.Scratch;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A container is killed at its peak, which comes in the middle of a full collection. */
@EnabledOnOs(OS.LINUX)
@EnabledIfSystemProperty(named = "native.image.path", matches = ".+")
class PeakMemoryIT {
    private static final int CONTAINER_MB = 512;

    /** About as many as fit. */
    private static final int IN_FLIGHT = 15_000;

    private static final int WAVES = 3;

    private volatile Latch wave = new Latch();

    @Test
    void theBinaryStaysWithinItsContainerWhenRequestsFillIt() throws IOException {
        var authority = new PrivateAuthority();
        Path hosts = Files.writeString(Scratch.folder("hosts").resolve("hosts"), "127.0.0.1 localhost llm.corp.test\n");
        try (var mock = new MockProvider(authority.server(1).setUseAlpn(true));
                var sluice = SluiceProcess.on(StoreKind.SQLITE, mock)) {
            Client api = sluice.with("OPENAI_BASE_URL", "https://llm.corp.test:" + mock.port() + "/v1")
                    .with("SLUICE_CA_FILE", authority.certificateFile().toString())
                    .withProperty("jdk.net.hosts.file", hosts.toString())
                    .withMemory(CONTAINER_MB)
                    .start()
                    .client();
            mock.answer("m", Reply.echo().withAmpleQuota());
            api.complete(chatTask("m", "to learn the quota"));
            mock.on("m", call -> Reply.echo().withAmpleQuota().after(wave));

            for (int round = 1; round <= WAVES; round++) {
                api.submitAll(Collections.nCopies(IN_FLIGHT, chatTask("m", "Hello")));
                mock.awaitCalls("m", 1 + round * IN_FLIGHT);
                Latch held = wave;
                wave = new Latch();
                held.release();
            }

            api.awaitCount("queue=bulk", "active", 0);
            assertThat(peakMegabytes(sluice)).isBetween(CONTAINER_MB / 2, CONTAINER_MB);
        }
    }

    private static int peakMegabytes(SluiceProcess sluice) throws IOException {
        return Files.readAllLines(Path.of("/proc", String.valueOf(sluice.pid()), "status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToInt(line -> Integer.parseInt(line.replaceAll("\\D", "")) / 1024)
                .sum();
    }
}
