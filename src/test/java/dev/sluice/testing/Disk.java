package dev.sluice.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;

/** A full disk as one process sees it, through Linux's limit on the size of files, which needs no privilege. */
public final class Disk {
    private Disk() {}

    /** Makes every write to a file fail, in a process that the test started. */
    public static void fill(long pid) {
        limit(pid, "0");
    }

    public static void free(long pid) {
        limit(pid, "unlimited");
    }

    private static void limit(long pid, String bytes) {
        try {
            int exit = new ProcessBuilder("prlimit", "--pid", String.valueOf(pid), "--fsize=" + bytes + ":")
                    .redirectError(Redirect.DISCARD)
                    .start()
                    .onExit()
                    .join()
                    .exitValue();
            if (exit != 0 && ProcessHandle.of(pid).isPresent()) {
                throw new IllegalStateException("prlimit exited with " + exit);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
