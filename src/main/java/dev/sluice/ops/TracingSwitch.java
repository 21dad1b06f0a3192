package dev.sluice.ops;

import io.smallrye.config.ConfigSourceInterceptor;
import io.smallrye.config.ConfigSourceInterceptorContext;
import io.smallrye.config.ConfigValue;
import org.jspecify.annotations.Nullable;

/** Keeps OpenTelemetry's SDK off unless a collector is named. Left alone, it would send to one on localhost. */
public final class TracingSwitch implements ConfigSourceInterceptor {
    static final String OFF = "quarkus.otel.sdk.disabled";

    private static final long serialVersionUID = 1L;

    @Override
    public @Nullable ConfigValue getValue(ConfigSourceInterceptorContext context, String name) {
        if (!name.equals(OFF)) {
            return context.proceed(name);
        }
        boolean off = setting(context, "otel.exporter.otlp.endpoint").isBlank()
                || Boolean.parseBoolean(setting(context, "otel.sdk.disabled"));
        return ConfigValue.builder()
                .withName(name)
                .withValue(String.valueOf(off))
                .build();
    }

    private static String setting(ConfigSourceInterceptorContext context, String name) {
        ConfigValue setting = context.proceed(name);
        return setting == null || setting.getValue() == null ? "" : setting.getValue();
    }
}
