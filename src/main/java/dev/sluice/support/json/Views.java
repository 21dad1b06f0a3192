package dev.sluice.support.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.BeanSerializerModifier;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializerBase;
import dev.sluice.support.Scheduler;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A view is a record that Jackson writes: its components in order, times as RFC 3339 and enum constants in lower case.
 * It, or a class around it, must be marked {@link RegisterForReflection}.
 */
public final class Views {
    private Views() {}

    public static boolean isView(Class<?> type) {
        return type.isRecord() && isRegistered(type);
    }

    /** Null for the epoch milliseconds that stand for no time. */
    public static @Nullable Instant time(long millis) {
        return millis == 0 || millis == Scheduler.NEVER ? null : Instant.ofEpochMilli(millis);
    }

    private static boolean isRegistered(@Nullable Class<?> type) {
        return type != null
                && (type.isAnnotationPresent(RegisterForReflection.class) || isRegistered(type.getEnclosingClass()));
    }

    static SimpleModule module() {
        return new SimpleModule()
                .addSerializer(Instant.class, ToStringSerializer.instance)
                .addSerializer(BigDecimal.class, new PlainDecimal())
                .addSerializer(Enum.class, new LowerCase())
                .setSerializerModifier(new RegistrationCheck());
    }

    /** With no exponent. Jackson's own feature for this would also rewrite the numbers in users' JSON. */
    private static final class PlainDecimal extends JsonSerializer<BigDecimal> {
        @Override
        public void serialize(BigDecimal number, JsonGenerator json, SerializerProvider unused) throws IOException {
            json.writeNumber(number.toPlainString());
        }
    }

    /** Jackson's own feature for this follows the default locale. */
    private static final class LowerCase extends ToStringSerializerBase {
        private static final long serialVersionUID = 1L;

        LowerCase() {
            super(Enum.class);
        }

        @Override
        public String valueToString(Object constant) {
            return ((Enum<?>) constant).name().toLowerCase(Locale.ROOT);
        }
    }

    /** Makes what would fail only in a native image fail on a JVM too. */
    private static final class RegistrationCheck extends BeanSerializerModifier {
        private static final long serialVersionUID = 1L;

        @Override
        public JsonSerializer<?> modifySerializer(
                SerializationConfig config, BeanDescription bean, JsonSerializer<?> serializer) {
            Class<?> type = bean.getBeanClass();
            if (type.isRecord() && !isRegistered(type)) {
                throw new IllegalStateException(
                        type.getName() + " is written as JSON and needs @RegisterForReflection");
            }
            return serializer;
        }
    }
}
