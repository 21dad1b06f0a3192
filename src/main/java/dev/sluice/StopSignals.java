package dev.sluice;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jboss.logging.Logger;

/**
 * Hears SIGTERM and SIGINT while the process is already stopping, when the JVM would ignore them.
 *
 * <p>{@code sun.misc.Signal} is the JDK's only way to do that. It is called by reflection because naming it draws a
 * compiler warning that cannot be suppressed; {@code reachability-metadata.json} declares it to the native image.
 */
final class StopSignals implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(StopSignals.class);

    private final Map<String, Object> formerHandlers = new HashMap<>();

    /** Runs the action on each signal, until this is closed. */
    StopSignals(Runnable action) {
        try {
            Object handler = Proxy.newProxyInstance(
                    StopSignals.class.getClassLoader(),
                    new Class<?>[] {Class.forName("sun.misc.SignalHandler")},
                    (proxy, method, arguments) -> {
                        if (method.getDeclaringClass() == Object.class) {
                            return method.invoke(action, arguments);
                        }
                        action.run();
                        return null;
                    });
            for (String name : List.of("TERM", "INT")) {
                formerHandlers.put(name, swapHandler(name, handler));
            }
        } catch (ReflectiveOperationException e) {
            LOG.warn("This JVM does not pass signals on, so a second one will not shorten the stop.", e);
        }
    }

    /** In dev mode the JVM outlives the service. */
    @Override
    public void close() {
        try {
            for (Map.Entry<String, Object> former : formerHandlers.entrySet()) {
                swapHandler(former.getKey(), former.getValue());
            }
        } catch (ReflectiveOperationException e) {
            LOG.warn("The JVM's own signal handlers could not be put back.", e);
        }
    }

    private static Object swapHandler(String name, Object handler) throws ReflectiveOperationException {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Method handle = signal.getMethod("handle", signal, Class.forName("sun.misc.SignalHandler"));
        return handle.invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
    }
}
