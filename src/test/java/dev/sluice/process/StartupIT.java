package dev.sluice.process;

import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.said;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.net.URI;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A wrong setting stops start-up with one line that names it. */
class StartupIT {
    @AutoClose
    private final MockProvider provider = new MockProvider();

    @ParameterizedTest
    @CsvSource({
        "OPENAI_BASE_URL, localhost:11434, OPENAI_BASE_URL",
        "QUARKUS_HTTP_HOST, 0.0.0.0, SLUICE_API_KEYS",
        "SLUICE_DEMO, true, SLUICE_DEMO",
        "SLUICE_SHUTDOWN_GRACE, soon, SLUICE_SHUTDOWN_GRACE",
        "SLUICE_PROVIDERS_DEFAULT_RPM, lots, rpm",
        "SLUICE_PROVIDERS_SECOND_BASE_URL, http://127.0.0.1:1/v1, models"
    })
    void aWrongSettingIsNamed(String variable, String value, String named) {
        assertThat(refusal(SluiceProcess.on(StoreKind.SQLITE, provider).with(variable, value)))
                .containsIgnoringCase(named);
    }

    @Test
    void withNoProviderItSaysWhatToSet() {
        assertThat(refusal(new SluiceProcess())).contains("OPENAI_API_KEY", "OPENAI_BASE_URL");
    }

    @Test
    void aDatabaseThatCannotBeUsedIsNamedWithoutItsPassword() {
        String missing = Postgres.shared().newDatabase() + "_missing";
        String password = URI.create(missing).getUserInfo().split(":", 2)[1];

        assertThat(refusal(new SluiceProcess()
                        .with("OPENAI_BASE_URL", provider.url())
                        .with("SLUICE_DATABASE_URL", missing)))
                .contains("SLUICE_DATABASE_URL")
                .doesNotContain(password);
    }

    @Test
    void aTableInTheWayIsNamed() throws SQLException {
        String url = Postgres.shared().newDatabase();
        try (Connection connection = Postgres.connect(url);
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE tasks (chore TEXT)");
        }

        assertThat(refusal(new SluiceProcess()
                        .with("OPENAI_BASE_URL", provider.url())
                        .with("SLUICE_DATABASE_URL", url)))
                .contains("SLUICE_DATABASE_URL", "\"tasks\"", "currentSchema");
    }

    @Test
    void aSecondProcessOnOneFolderIsRefusedAndDisturbsNothing() {
        var latch = new Latch();
        provider.answer("m", Reply.echo().after(latch));
        try (SluiceProcess first = SluiceProcess.on(StoreKind.SQLITE, provider).start()) {
            String id = first.client().submit(chatTask("m", "running"));
            provider.awaitCalls("m", 1);

            assertThat(refusal(new SluiceProcess().with(first.environment()))).contains("SLUICE_DATA_DIR");

            latch.release();
            first.client().await(id, "completed");
            assertThat(provider.calls()).singleElement().matches(call -> call.header("Authorization") == null);
        }
    }

    @Test
    void theDemoNeedsNoSettingsAndSaysThatItIsSimulated() {
        try (SluiceProcess demo =
                new SluiceProcess().with("SLUICE_DEMO", "true").start()) {
            JsonNode task = demo.client().complete(chatTask("any-model", "Hello"));

            assertThat(said(task)).containsIgnoringCase("simulated");
            assertThat(demo.output()).containsIgnoringCase("simulated");
        }
    }

    private static String refusal(SluiceProcess sluice) {
        try (sluice) {
            assertThat(sluice.launch().awaitExit()).isNotZero();
            // The JVM announces JAVA_TOOL_OPTIONS.
            List<String> lines = sluice.output()
                    .lines()
                    .filter(line -> !line.startsWith("Picked up "))
                    .toList();
            assertThat(lines).hasSize(1);
            return lines.get(0);
        }
    }
}
