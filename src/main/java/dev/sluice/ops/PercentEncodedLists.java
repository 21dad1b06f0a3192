package dev.sluice.ops;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.smallrye.config.ConfigSourceInterceptor;
import io.smallrye.config.ConfigSourceInterceptorContext;
import io.smallrye.config.ConfigValue;
import java.net.URLDecoder;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gives Quarkus the variables that OpenTelemetry defines as percent-encoded, as plain lists. */
public final class PercentEncodedLists implements ConfigSourceInterceptor {
    static final String HEADERS = "quarkus.otel.exporter.otlp.traces.headers";

    private static final long serialVersionUID = 1L;
    private static final Map<String, String> VARIABLES = Map.of(
            HEADERS, "otel.exporter.otlp.headers", "quarkus.otel.resource.attributes", "otel.resource.attributes");
    private static final Pattern ESCAPES = Pattern.compile("(%\\p{XDigit}{2})+");

    @Override
    public @Nullable ConfigValue getValue(ConfigSourceInterceptorContext context, String name) {
        String variable = VARIABLES.get(name);
        ConfigValue encoded = variable == null ? null : context.proceed(variable);
        if (encoded == null || encoded.getValue() == null) {
            return context.proceed(name);
        }
        return encoded.withName(name).withValue(decode(encoded.getValue()));
    }

    /** A plus sign and a stray percent sign stay. A decoded comma is escaped, or it would end its entry. */
    private static String decode(String list) {
        return ESCAPES.matcher(list)
                .replaceAll(escapes -> Matcher.quoteReplacement(
                        URLDecoder.decode(escapes.group(), UTF_8).replaceAll("[\\\\,]", "\\\\$0")));
    }
}
