package dev.sluice.provider.transport;

import dev.sluice.config.KeyFile;
import dev.sluice.config.ProviderSettings;
import dev.sluice.support.Listeners;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** A provider's key. One that comes from a file follows the file's changes. Lives on the event loop. */
public final class ProviderKey {
    private static final Logger LOG = Logger.getLogger(ProviderKey.class);
    /** The file is read, not watched: Kubernetes swaps a link above it, and a network mount sends no events. */
    private static final long READ_EVERY_MS = 1_000;

    private final String provider;
    private final Listeners<String> listeners = new Listeners<>();
    private volatile @Nullable String value;
    private boolean unreadable;

    ProviderKey(ProviderSettings settings, Vertx vertx) {
        this.provider = settings.name();
        this.value = settings.apiKey().orElse(null);
        Path file = settings.apiKeyFile().orElse(null);
        if (file != null) {
            try {
                value = KeyFile.read(file);
            } catch (IOException e) {
                keepAfter(e);
            }
            follow(file, vertx);
        }
    }

    @Nullable
    String value() {
        return value;
    }

    /** The action is run on the event loop, once the new key is in use. */
    public void onChange(Runnable action) {
        listeners.add(key -> action.run());
    }

    private void follow(Path file, Vertx vertx) {
        vertx.setTimer(
                READ_EVERY_MS,
                timer -> vertx.executeBlocking(() -> KeyFile.read(file), false)
                        .onComplete(this::take, this::keepAfter)
                        .onComplete(anyhow -> follow(file, vertx)));
    }

    private void take(String key) {
        unreadable = false;
        if (!key.equals(value)) {
            value = key;
            LOG.info("Provider " + provider + " has a new key, from its api-key-file.");
            listeners.tell(key);
        }
    }

    /** A file that is being replaced may be empty or missing for a moment. */
    private void keepAfter(Throwable failure) {
        if (!unreadable) {
            LOG.warn("The api-key-file of provider " + provider + " " + failure.getMessage()
                    + ". The key stays as it was.");
        }
        unreadable = true;
    }
}
