package dev.sluice.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.smallrye.config.ConfigSourceInterceptor;
import io.smallrye.config.ConfigSourceInterceptorContext;
import io.smallrye.config.ConfigValue;
import java.net.URLDecoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives Quarkus {@code OTEL_EXPORTER_OTLP_HEADERS}, which OpenTelemetry defines as percent-encoded, as a plain list. */
public final class CollectorHeaders implements ConfigSourceInterceptor {
    static final String DECODED = "quarkus.otel.exporter.otlp.traces.headers";

    private static final long serialVersionUID = 1L;
    private static final Pattern ESCAPES = Pattern.compile("(%\\p{XDigit}{2})+");

    @Override
    public @Nullable ConfigValue getValue(ConfigSourceInterceptorContext context, String name) {
        ConfigValue encoded = name.equals(DECODED) ? context.proceed("otel.exporter.otlp.headers") : null;
        if (encoded == null || encoded.getValue() == null) {
            return context.proceed(name);
        }
        return encoded.withName(name).withValue(decode(encoded.getValue()));
    }

    /** A plus sign and a stray percent sign stay. A decoded comma is escaped, or it would end its header. */
    private static String decode(String list) {
        return ESCAPES.matcher(list)
                .replaceAll(escapes -> Matcher.quoteReplacement(
                        URLDecoder.decode(escapes.group(), UTF_8).replaceAll("[\\\\,]", "\\\\$0")));
    }
}
