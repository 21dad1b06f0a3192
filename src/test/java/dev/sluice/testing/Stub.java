package dev.sluice.testing;

import java.lang.reflect.Proxy;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Stands in for a large interface of a library, of which Sluice uses a few methods. */
public final class Stub {
    private Stub() {}

    /** {@code methods} is given each call's name and arguments. Where it returns null, a fluent method returns the stub. */
    public static <T> T of(Class<T> type, BiFunction<String, Object[], @Nullable Object> methods) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (stub, method, arguments) -> {
                    Object result = switch (method.getName()) {
                        case "hashCode" -> System.identityHashCode(stub);
                        case "equals" -> stub == arguments[0];
                        default -> methods.apply(method.getName(), arguments);
                    };
                    boolean fluent = method.getReturnType().isInterface()
                            && method.getReturnType().isInstance(stub);
                    return result == null && fluent ? stub : result;
                }));
    }
}
