package dev.sluice.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.testing.Scratch;
import io.smallrye.config.EnvConfigSource;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    @Test
    void aKeyAloneMeansOpenAiAndTheDefaults() {
        Settings settings = read();

        assertThat(settings.providers()).singleElement().satisfies(provider -> {
            assertThat(provider.name()).isEqualTo("default");
            assertThat(provider.baseUrl()).hasToString("https://api.openai.com/v1");
            assertThat(provider.models()).containsExactly("*");
            assertThat(provider.rpm()).isZero();
            assertThat(provider.tpm()).isZero();
            assertThat(provider.maxConcurrency()).isZero();
            assertThat(provider.share()).isEqualTo(1);
            assertThat(provider.simulated()).isFalse();
            assertThat(provider.toString()).doesNotContain("sk-first");
        });
        assertThat(settings.dataDir()).isEqualTo(Path.of("data"));
        assertThat(settings.shutdownGrace()).isEqualTo(Duration.ofMinutes(10));
        assertThat(settings.digestPartTokens()).isEqualTo(8000);
    }

    @Test
    void aProviderMayHaveANameOfSeveralWords() {
        Settings settings = read(
                "SLUICE_PROVIDERS_DEFAULT_MODELS", "gpt-*",
                "SLUICE_PROVIDERS_MY_LOCAL_BASE_URL", " http://127.0.0.1:1/v1 ",
                "SLUICE_PROVIDERS_MY_LOCAL_MODELS", "llama*, ,C:\\models\\tiny.gguf",
                "SLUICE_PROVIDERS_MY_LOCAL_TPM", "5000000000",
                "SLUICE_PROVIDERS_MY_LOCAL_MAX_CONCURRENCY", "3");

        assertThat(settings.providers()).extracting(ProviderSettings::name).containsExactly("default", "my-local");
        ProviderSettings local = settings.providers().get(1);
        assertThat(local.baseUrl()).hasToString("http://127.0.0.1:1/v1");
        assertThat(local.apiKey()).isEmpty();
        assertThat(local.models()).containsExactly("llama*", "C:\\models\\tiny.gguf");
        assertThat(local.tpm()).isEqualTo(5_000_000_000L);
        assertThat(local.maxConcurrency()).isEqualTo(3);
    }

    @Test
    void secretsArriveAsTheyWereWritten() {
        Settings settings = read(
                "SLUICE_PROVIDERS_DEFAULT_API_KEY", "pa$$wo\\rd,2",
                "SLUICE_API_KEYS", "pa$$wo\\rd,ops:end\\",
                "SLUICE_DATABASE_URL", "postgres://u:a$$b@127.0.0.1/db");

        assertThat(settings.providers().get(0).apiKey()).contains("pa$$wo\\rd,2");
        assertThat(settings.apiKeys()).containsExactly(new ApiKey("", "pa$$wo\\rd"), new ApiKey("ops", "end\\"));
        assertThat(settings.databaseUrl()).hasToString("postgres://u:a$$b@127.0.0.1/db");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SLUICE_DEMO | ture | must be true or false.
            SLUICE_DATABASE_URL | postgres://u:hunter 2@db/x | must be a URL such as postgres://user:password@host:5432/db, with special characters percent-encoded.
            SLUICE_DATABASE_URL | mysql://u:hunter2@db/x | must be a URL such as postgres://user:password@host:5432/db.
            OPENAI_BASE_URL | http://u:hunter2@127.0.0.1 | must not hold a user name or password; set the API key instead.
            OPENAI_API_KEY | s3${cr}et | holds ${, which must begin the name of a setting or variable that is set.
            OPENAI_API_KEY | é whilst being converted must hunter2 | must be printable ASCII on one line.
            SLUICE_API_KEYS | good,app:two words | must list KEY or NAME:KEY, each key in ASCII without spaces.
            SLUICE_API_KEYS | ,, | is set but lists no key.
            SLUICE_SHUTDOWN_GRACE | -5s | must be a duration such as 25s, 12h or 30d.
            SLUICE_DIGEST_PART_TOKENS | 199 | must be a whole number from 200 to 2000000.
            """)
    void aWrongValueGetsOneLineThatDoesNotQuoteIt(String variable, String value, String complaint) {
        assertThatThrownBy(() -> read(variable, value))
                .hasMessage(variable + " " + complaint)
                .hasNoCause();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            DEFAULT_RPM | 0 | DEFAULT_RPM) must be a whole number from 1 to 10000000.
            DEFAULT_SHARE | 1.5 | DEFAULT_SHARE) must be above 0 and at most 1.
            DEFAULT_BASE_URL | localhost:1 | DEFAULT_BASE_URL) must be a URL such as
            DEFAULT_SIMULATED | true | is not a setting; a provider has aliases, api-key, api-key-file,
            DEFAULT_ALIASES | gpt-4o | must list MODEL=NAME, such as
            DEFAULT_ALIASES | gpt-*=house | must list MODEL=NAME, such as
            DEFAULT_ALIASES | a=b, a=c | DEFAULT_ALIASES) gives a two names.
            DEFAULT_STANDBY | maybe | DEFAULT_STANDBY) must be true or false.
            DEFAULT_RMP | 5 | is not a setting
            MY_LOCAL_RPM | 5 | MY_LOCAL_BASE_URL) must be set.
            """)
    void aWrongSettingOfAProviderIsNamed(String variable, String value, String complaint) {
        assertThatThrownBy(() -> read("SLUICE_PROVIDERS_" + variable, value)).hasMessageContaining(complaint);
    }

    @Test
    void anAliasRenamesOnlyAModelThatItsProviderLists() {
        String models = "SLUICE_PROVIDERS_DEFAULT_MODELS";
        String aliases = "SLUICE_PROVIDERS_DEFAULT_ALIASES";

        ProviderSettings provider = read(models, "gpt-*", aliases, "gpt-a = house, gpt-b=house")
                .providers()
                .get(0);
        assertThat(provider.nameFor("gpt-a")).isEqualTo("house");
        assertThat(provider.nameFor("gpt-c")).isEqualTo("gpt-c");
        assertThatThrownBy(() -> read(models, "gpt-*", aliases, "house=gpt-a"))
                .hasMessageContaining("renames house, which is not among the provider's models");
    }

    @Test
    void aKeyFileStandsInForTheKeyAndMustHoldOne() throws IOException {
        String variable = "SLUICE_PROVIDERS_DEFAULT_API_KEY_FILE";
        Path file = Scratch.folder("key").resolve("sk-hunter22");
        Supplier<Settings> alone = () -> read("OPENAI_API_KEY", "", variable, file.toString());

        assertThatThrownBy(alone::get).hasMessageContaining("cannot be read").hasMessageNotContaining("hunter22");
        Files.writeString(file, "hunter22\nand more");
        assertThatThrownBy(alone::get).hasMessageContaining("on one line").hasMessageNotContaining("hunter22");
        Files.writeString(file, "hunter22\r\n");
        assertThat(alone.get().providers().get(0).baseUrl()).hasHost("api.openai.com");
        assertThatThrownBy(() -> read(variable, file.toString())).hasMessageContaining("cannot be set beside");
    }

    private static Settings read(String... namesAndValues) {
        Map<String, String> variables = new HashMap<>(Map.of("OPENAI_API_KEY", "sk-first"));
        for (int i = 0; i < namesAndValues.length; i += 2) {
            variables.put(namesAndValues[i], namesAndValues[i + 1]);
        }
        var config =
                new SmallRyeConfigBuilder().addDefaultInterceptors().withSources(new EnvConfigSource(variables, 300));
        return Settings.read(new Source(config.build()), false);
    }
}
