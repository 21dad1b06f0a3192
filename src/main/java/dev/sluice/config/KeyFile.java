package dev.sluice.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that holds a provider's key. */
public final class KeyFile {
    /** Far above any token, and a bound on what a wrong path makes Sluice read. */
    private static final int LONGEST_KEY = 16 * 1024;

    private KeyFile() {}

    /** The key, without the white space around it. A failure's message quotes nothing of the file or its name. */
    public static String read(Path file) throws IOException {
        String text;
        try (InputStream bytes = Files.newInputStream(file)) {
            text = new String(bytes.readNBytes(LONGEST_KEY + 1), ISO_8859_1);
        } catch (IOException e) {
            // What was given as the file's name may be the key itself.
            throw new IOException("cannot be read (" + e.getClass().getSimpleName() + ")");
        }
        if (text.length() > LONGEST_KEY || !text.strip().matches(Forms.PROVIDER_KEY)) {
            throw new IOException("must hold the key, as printable ASCII on one line");
        }
        return text.strip();
    }

    static void check(ProviderSettings provider) {
        String property = Source.PROVIDERS + provider.name() + ".api-key-file";
        provider.apiKeyFile().ifPresent(file -> {
            if (provider.apiKey().isPresent()) {
                throw Source.wrong(property, "cannot be set beside the provider's api-key.");
            }
            try {
                read(file);
            } catch (IOException e) {
                throw Source.wrong(property, e.getMessage() + ".");
            }
        });
    }
}
