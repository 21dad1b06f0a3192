package dev.sluice.support;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jboss.logging.Logger;

/** Tells each listener in turn. One that throws is logged, and harms neither the others nor the teller. */
public final class Listeners<T> {
    private static final Logger LOG = Logger.getLogger(Listeners.class);

    private final List<Consumer<T>> listeners = new CopyOnWriteArrayList<>();

    /** The listener hears until the returned action is run. */
    public Runnable add(Consumer<T> listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    public void tell(T news) {
        for (Consumer<T> listener : listeners) {
            try {
                listener.accept(news);
            } catch (RuntimeException | Error fault) {
                Logs.fault(LOG, "A listener met a fault in Sluice.", fault);
            }
        }
    }
}
