package dev.sluice.replicas;

import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Answer;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.Disk;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** While the store cannot commit, Sluice promises nothing new and loses nothing, and then goes on by itself. */
class StoreOutageIT {
    private static final String MODEL = "model";

    @AutoClose
    private final MockProvider provider = new MockProvider();

    @Test
    @EnabledOnOs(OS.LINUX)
    void sqliteOutlastsAFullDisk() {
        try (SluiceProcess sluice = SluiceProcess.on(StoreKind.SQLITE, provider).start()) {
            outlasts(sluice, () -> Disk.fill(sluice.pid()), () -> Disk.free(sluice.pid()));
        }
    }

    @Test
    void postgresMayStopAndStartAgain() {
        try (var postgres = new Postgres();
                var sluice = new SluiceProcess()) {
            sluice.with("SLUICE_DATABASE_URL", postgres.newDatabase())
                    .with("OPENAI_BASE_URL", provider.url())
                    .start();
            outlasts(sluice, postgres::close, postgres::restart);
        }
    }

    private void outlasts(SluiceProcess sluice, Runnable beginOutage, Runnable endOutage) {
        Client api = sluice.client();
        var answer = new Latch();
        provider.answer(MODEL, Reply.echo().after(answer));
        String running = api.submit(chatTask(MODEL, "running"));
        String waiting = api.submit(chatTask(MODEL, "waiting"));
        provider.awaitCalls(MODEL, 1);

        beginOutage.run();
        answer.release();

        eventually(() -> assertThat(sluice.isReady()).isFalse());
        throughout(Duration.ofSeconds(2), () -> {
            Answer refused = api.post("/api/tasks", chatTask(MODEL, "refused").put("id", "refused"));
            refused.expectProblem(503, "store");
            assertThat(refused.header("Retry-After")).isNotNull();
            api.post(Client.taskPath(waiting) + "/cancel").expectProblem(503, "store");
            assertThat(api.get(Client.taskPath(running)).text()).doesNotContain("completed");
            assertThat(sluice.isReady()).isFalse();
            assertThat(provider.calls()).hasSize(1);
        });
        api.get("/q/health/live").expect(200);

        endOutage.run();

        sluice.awaitReady();
        assertThat(said(api.await(running, "completed"))).isEqualTo("running");
        api.await(waiting, "completed");
        api.get(Client.taskPath("refused")).expectProblem(404);
        assertThat(each(api.requests(running), "outcome")).containsExactly("ok");
        assertThat(provider.calls()).map(Call::prompt).containsExactly("running", "waiting");
    }
}
