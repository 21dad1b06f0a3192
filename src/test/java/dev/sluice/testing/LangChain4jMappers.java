package dev.sluice.testing;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.quarkiverse.langchain4j.QuarkusJsonCodecFactory;
import io.quarkus.arc.Arc;
import io.quarkus.arc.InstanceHandle;
import io.quarkus.arc.impl.ArcContainerImpl;
import java.lang.annotation.Annotation;
import java.lang.reflect.Field;

/** Lets steps compose requests outside Quarkus. LangChain4j copies its mappers from Quarkus's own, once. */
public final class LangChain4jMappers {
    private static final class MapperOnly extends ArcContainerImpl {
        MapperOnly() {
            super(null, false, false);
        }

        @Override
        public <T> InstanceHandle<T> instance(Class<T> type, Annotation... qualifiers) {
            return () -> type.cast(new ObjectMapper().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES));
        }
    }

    private LangChain4jMappers() {}

    public static void prepare() {

        try {
            Field container = Arc.class.getDeclaredField("INSTANCE");
            container.setAccessible(true);
            Object before = container.get(null);
            container.set(null, withoutConstructor(MapperOnly.class));
            Class.forName(QuarkusJsonCodecFactory.ObjectMapperHolder.class.getName());
            Class.forName(QuarkusJsonCodecFactory.SnakeCaseObjectMapperHolder.class.getName());
            container.set(null, before);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    /** Quarkus's container needs the classes that its build generates. */
    private static Object withoutConstructor(Class<?> type) throws ReflectiveOperationException {
        Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        return unsafe.getType().getMethod("allocateInstance", Class.class).invoke(unsafe.get(null), type);
    }
}
