package dev.sluice.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TemporaryFilesTest {
    @Test
    void aStartDeletesWhatEndedProcessesLeftAndNothingElse(@TempDir Path directory) throws IOException {
        Path own = TemporaryFiles.create();
        Files.move(own, directory.resolve(own.getFileName()));
        Files.createFile(directory.resolve("sluice-upload-999999999-1.tmp"));
        long living = ProcessHandle.current().parent().orElseThrow().pid();
        Path inUse = Files.createFile(directory.resolve("sluice-upload-" + living + "-1.tmp"));
        Path foreign = Files.createFile(directory.resolve("notes.tmp"));

        TemporaryFiles.deleteLeftovers(directory);

        try (Stream<Path> left = Files.list(directory)) {
            assertThat(left).containsExactlyInAnyOrder(inUse, foreign);
        }
    }
}
