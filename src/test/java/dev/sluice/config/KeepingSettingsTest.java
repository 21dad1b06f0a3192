package dev.sluice.config;

import static dev.sluice.testing.SharedService.CALLBACK_SECRET;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.smallrye.config.SmallRyeConfigBuilder;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The settings of callbacks and retention. */
class KeepingSettingsTest {
    @ParameterizedTest
    @CsvSource({
        "sluice.callback-hosts, https://hooks.invalid, SLUICE_CALLBACK_HOSTS",
        "sluice.callback-hosts, *.invalid, SLUICE_CALLBACK_HOSTS",
        "sluice.callback-hosts, hooks.invalid, SLUICE_CALLBACK_SECRET",
        "sluice.callback-secret, MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw, SLUICE_CALLBACK_SECRET",
        "sluice.callback-secret, whsec_c2hvcnQ=, SLUICE_CALLBACK_SECRET",
        "sluice.callback-secret, whsec_!!, SLUICE_CALLBACK_SECRET",
        "sluice.retention, 45, SLUICE_RETENTION",
        "sluice.retention, 0s, SLUICE_RETENTION"
    })
    void aWrongOneIsNamedAndNotRepeated(String property, String value, String named) {
        assertThatThrownBy(() -> read(Map.of(property, value)))
                .hasMessageStartingWith(named)
                .hasMessageNotContaining(value);
    }

    @Test
    void byDefaultNothingIsCalledOrDeleted() {
        Settings settings = read(Map.of());

        assertThat(settings.retention()).isNull();
        assertThatThrownBy(() -> settings.callbacks().check("http://127.0.0.1/"))
                .hasMessageContaining("SLUICE_CALLBACK_HOSTS");
    }

    @Test
    void retentionTakesDays() {
        assertThat(read(Map.of("sluice.retention", "30d")).retention()).isEqualTo(Duration.ofDays(30));
    }

    @Test
    void aPortNarrowsAHost() {
        CallbackSettings callbacks = read(Map.of(
                        "sluice.callback-hosts",
                        "Hooks.invalid:443, my_app.invalid, [::1]",
                        "sluice.callback-secret",
                        CALLBACK_SECRET))
                .callbacks();

        for (String url : new String[] {"https://HOOKS.invalid", "http://my_app.invalid:81/a?b", "http://[::1]:81/"}) {
            assertThat(callbacks.check(url)).isEqualTo(url);
        }
        assertThatThrownBy(() -> callbacks.check("http://hooks.invalid/")).hasMessageContaining("hooks.invalid:80");
        assertThatThrownBy(() -> callbacks.check("https://a.hooks.invalid/")).hasMessageContaining("a.hooks.invalid");
    }

    private static Settings read(Map<String, String> values) {
        var config = new SmallRyeConfigBuilder().withDefaultValues(values).withDefaultValue("sluice.demo", "true");
        return Settings.read(new Source(config.build()), false);
    }
}
