package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatTask;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.testing.MockProvider;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupIT {
    @Test
    void aSecondBackupReplacesTheFirstAndAFailedOneDoesNot(@TempDir Path restored) throws Exception {
        assumeTrue(new ProcessBuilder("sh", "-c", "command -v sqlite3").start().waitFor() == 0, "needs sqlite3");
        Path backup = restored.resolve("sluice.db");
        try (var provider = new MockProvider();
                SluiceProcess sluice =
                        SluiceProcess.on(StoreKind.SQLITE, provider).start()) {
            sluice.client().complete(chatTask("m", "One").put("id", "first").put("queue", "bulk"));
            assertThat(backUp(sluice.environment(), backup)).isEmpty();
            sluice.client().complete(chatTask("m", "Two").put("id", "second").put("queue", "bulk"));
            assertThat(backUp(sluice.environment(), backup)).isEmpty();
            assertThat(backUp(Map.of("SLUICE_DATA_DIR", "nowhere"), backup)).contains("no store at nowhere");
            assertThat(restored.toFile().list()).containsExactly("sluice.db");

            sluice.kill();
            sluice.with("SLUICE_DATA_DIR", restored.toString()).start();

            assertThat(sluice.client().ids("status=completed")).containsExactly("first", "second");
            assertThat(provider.calls()).hasSize(2);
        }
    }

    /** Returns the script's complaint, which is empty if it succeeded. */
    private static String backUp(Map<String, String> settings, Path file) throws IOException, InterruptedException {
        var command = new ProcessBuilder("src/main/scripts/sluice-backup", file.toString()).redirectErrorStream(true);
        command.environment().remove("SLUICE_DATABASE_URL");
        command.environment().putAll(settings);
        Process script = command.start();
        String output = new String(script.getInputStream().readAllBytes(), UTF_8);
        assertThat(script.waitFor() == 0).as(output).isEqualTo(output.isEmpty());
        return output;
    }
}
