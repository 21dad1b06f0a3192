package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.openai.models.batches.Batch;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SlowPost;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** {@code kill -9} while a backlog runs or arrives. */
class BacklogCrashIT {
    @ParameterizedTest
    @EnumSource(StoreKind.class)
    void aBatchGoesOnAndPaysForNoAnswerTwice(StoreKind store) throws IOException {
        try (var provider = new MockProvider();
                var sluice = SluiceProcess.on(store, provider).start();
                var sdk = new Sdk(sluice.client())) {
            provider.on(
                    "m",
                    call -> Integer.parseInt(call.prompt()) < 20 ? Reply.echo().withAmpleQuota() : Reply.stall());
            String id = sdk.start(Sdk.chatLines("m", 40));
            sluice.client().awaitCount("group=" + id, "completed", 20);
            provider.awaitCalls("m", 21);

            sluice.kill();
            provider.answer("m", Reply.echo().withAmpleQuota());
            sluice.start();

            Batch batch = sdk.await(id, Batch.Status.COMPLETED);
            assertThat(each(sdk.results(batch.outputFileId()), "custom_id"))
                    .isEqualTo(each(Sdk.chatLines("m", 40), "custom_id"));
            assertThat(provider.prompts("m").stream().filter(prompt -> Integer.parseInt(prompt) < 20))
                    .hasSize(20);
        }
    }

    @ParameterizedTest
    @EnumSource(StoreKind.class)
    void aBulkFileIsThereWholeOrNotAtAll(StoreKind store) throws IOException {
        int count = 20_000;
        String file = lines(IntStream.range(0, count)
                .mapToObj(n -> Bodies.chatTask("m", "p").put("id", "t" + n))
                .toList());
        String path = "/api/tasks/bulk?group=g";
        try (var provider = new MockProvider();
                var sluice = SluiceProcess.on(store, provider).start()) {
            Client api = sluice.client();
            api.setQueue("bulk", "paused", true);
            try (var arriving = new SlowPost(api, path, Client.JSON_LINES, file.length() + 1)) {
                arriving.send(file);
                eventually(() -> api.post("/api/tasks/t0/retry").expect(409));
                sluice.kill();
            }
            sluice.start();
            eventually(() -> api.post("/api/tasks/t0/retry").expect(404));
            assertThat(api.ids("group=g")).isEmpty();

            try (var published = new SlowPost(api, path, Client.JSON_LINES, file.length())) {
                published.send(file);
                eventually(() -> api.task("t0"));
                sluice.kill();
            }
            sluice.start();
            api.awaitCount("group=g", "queued", count);
            assertThat(api.post(path, Client.JSON_LINES, file).expect(202))
                    .isEqualTo(object("accepted", 0, "duplicates", count));
        }
    }
}
