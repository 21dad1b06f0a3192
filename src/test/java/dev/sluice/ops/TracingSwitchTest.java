package dev.sluice.ops;

import static org.assertj.core.api.Assertions.assertThat;

import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TracingSwitchTest {
    private static final String ENDPOINT = "otel.exporter.otlp.endpoint";

    @Test
    void onlyAnEndpointTurnsTracingOn() {
        assertThat(isOff(Map.of())).isTrue();
        assertThat(isOff(Map.of(ENDPOINT, ""))).isTrue();
        assertThat(isOff(Map.of(ENDPOINT, "http://127.0.0.1:4318"))).isFalse();
        assertThat(isOff(Map.of(ENDPOINT, "http://127.0.0.1:4318", "otel.sdk.disabled", "true")))
                .isTrue();
    }

    private static boolean isOff(Map<String, String> settings) {
        return new SmallRyeConfigBuilder()
                .withDefaultValues(settings)
                .withInterceptors(new TracingSwitch())
                .build()
                .getValue(TracingSwitch.OFF, Boolean.class);
    }
}
