package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Patience.throughout;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.Answer;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RelayReplicasIT {
    private static final String CHAT = "/v1/chat/completions";

    @Test
    void aLiveCallOnAnyReplicaSharesTheDispatchersCeilingAndOutlivesIt() {
        try (var provider = new MockProvider();
                var leader = SluiceProcess.on(StoreKind.POSTGRES, provider)
                        .with("SLUICE_PROVIDERS_DEFAULT_MAX_CONCURRENCY", "1")
                        .start();
                var follower = SluiceProcess.on(StoreKind.POSTGRES, provider)
                        .with(leader.environment())
                        .start()) {
            var task = new Latch();
            var live = new Latch();
            provider.answer("m", Reply.echo().after(task), Reply.echo().after(live), Reply.echo());
            leader.client().submit(chatTask("m", "first task").put("queue", "bulk"));
            provider.awaitCalls("m", 1);

            CompletableFuture<Answer> answer =
                    CompletableFuture.supplyAsync(() -> follower.client().post(CHAT, chatInput("m", "live")));
            throughout(
                    Duration.ofSeconds(2), () -> assertThat(provider.calls("m")).hasSize(1));
            task.release();
            provider.awaitCalls("m", 2);
            String second = leader.client().submit(chatTask("m", "second task").put("queue", "bulk"));
            throughout(
                    Duration.ofSeconds(1), () -> assertThat(provider.calls("m")).hasSize(2));
            live.release();

            answer.join().expect(200);
            follower.client().await(second, "completed");
            leader.kill();
            follower.client().post(CHAT, chatInput("m", "after")).expect(200);
            assertThat(provider.prompts("m")).containsExactly("first task", "live", "second task", "after");
        }
    }
}
