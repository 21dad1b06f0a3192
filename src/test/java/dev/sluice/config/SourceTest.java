package dev.sluice.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.smallrye.config.EnvConfigSource;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourceTest {
    @ParameterizedTest
    @ValueSource(strings = {"${MISSING}", "app:s3cret${x", "s3${cr}et"})
    void keysThatCannotBeExpandedAreRefusedAndNotTakenForUnset(String keys) {
        assertThatThrownBy(() -> read(keys))
                .hasMessageStartingWith("SLUICE_API_KEYS")
                .hasMessageNotContaining(keys);
    }

    @Test
    void aSettingMayNameAnotherVariable() {
        assertThat(read("app:${SECRET}").apiKeys()).containsExactly(new ApiKey("app", "s3cret"));
    }

    @Test
    void otherDollarSignsStayAsTheyAre() {
        assertThat(read("app:pa$$wo\\$rd$").apiKeys()).containsExactly(new ApiKey("app", "pa$$wo\\$rd$"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "${MISSING:}"})
    void anEmptySettingIsUnset(String keys) {
        assertThat(read(keys).apiKeys()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sluice.providers.My_Local.base-url", "sluice.providers.default.max_concurrency"})
    void aProvidersPropertyThatWouldNotBeFoundIsRefusedByItsOwnName(String property) {
        var config = new SmallRyeConfigBuilder().withDefaultValues(Map.of("openai.api-key", "k", property, "1"));

        assertThatThrownBy(() -> Settings.read(new Source(config.build()), false))
                .hasMessageStartingWith(property)
                .hasMessageContaining("lower-case");
    }

    private static Settings read(String keys) {
        var variables = Map.of("SLUICE_DEMO", "true", "SLUICE_API_KEYS", keys, "SECRET", "s3cret");
        var config =
                new SmallRyeConfigBuilder().addDefaultInterceptors().withSources(new EnvConfigSource(variables, 300));
        return Settings.read(new Source(config.build()), false);
    }
}
