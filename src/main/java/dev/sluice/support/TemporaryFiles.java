package dev.sluice.support;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jboss.logging.Logger;

/** Temporary files that need a name for a while. They hold users' text, so the next start deletes what a crash left. */
public final class TemporaryFiles {
    private static final Logger LOG = Logger.getLogger(TemporaryFiles.class);
    private static final Pattern NAME = Pattern.compile("sluice-upload-(\\d{1,18})-.*");

    private TemporaryFiles() {}

    public static Path create() throws IOException {
        return Files.createTempFile("sluice-upload-" + ProcessHandle.current().pid() + "-", null);
    }

    /** Call before {@link #create}: in a container, each start has the same process id. */
    public static void deleteLeftovers(Path directory) {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory, TemporaryFiles::isLeftOver)) {
            for (Path file : files) {
                Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            LOG.warnf("Uploads that a crash left in the temporary directory could not be deleted: %s", e);
        }
    }

    private static boolean isLeftOver(Path file) {
        Matcher name = NAME.matcher(file.getFileName().toString());
        return name.matches()
                && ProcessHandle.of(Long.parseLong(name.group(1)))
                        .map(ProcessHandle.current()::equals)
                        .orElse(true);
    }
}
