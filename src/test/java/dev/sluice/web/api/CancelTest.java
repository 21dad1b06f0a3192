package dev.sluice.web.api;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@QuarkusTest
class CancelTest extends HttpTest {
    @Test
    void cancellingAWaitingTaskAnswersEveryoneWaitingOnItAndTouchesNoOther() {
        api.setQueue(name, "paused", true);
        api.submitAll(chats(3));
        List<CompletableFuture<JsonNode>> waiters = Stream.generate(
                        () -> inBackground(() -> api.await(id(1), "cancelled")))
                .limit(5)
                .toList();
        throughout(ofMillis(300), () -> assertThat(waiters).noneMatch(CompletableFuture::isDone));

        assertThat(api.cancel(id(1)).path("status").asText()).isEqualTo("cancelled");

        assertThat(waiters).allSatisfy(waiter -> assertThat(waiter).succeedsWithin(ofSeconds(20)));
        assertThat(provider.calls(model)).isEmpty();
        api.setQueue(name, "paused", false);
        api.awaitCount(inGroup, "completed", 2);
        assertThat(provider.prompts(model)).containsExactlyInAnyOrder("0", "2");
    }

    @ParameterizedTest(name = "mid-body: {0}")
    @ValueSource(booleans = {false, true})
    void cancellingARunningTaskClosesItsConnectionAndFreesItsPermit(boolean midBody) {
        provider.answer(model, midBody ? Reply.stallMidBody() : Reply.stall(), Reply.echo());
        api.setQueue(name, "concurrency", 1);
        api.submitAll(chats(2));
        Call call = provider.awaitCalls(model, 1).get(0);
        eventually(() -> assertThat(call.chunksSent()).isEqualTo(midBody ? 1 : 0));

        assertThat(api.cancel(id(0)).path("status").asText()).isEqualTo("cancelled");
        Instant cancelled = Instant.now();

        eventually(() -> assertThat(call.closedEarly()).isTrue());
        assertThat(call.closedEarlyAt()).isBefore(cancelled.plusSeconds(1));
        api.await(id(1), "completed");
        eventually(() -> assertThat(each(api.requests(id(0)), "outcome")).containsExactly("cancelled"));
        assertThat(api.status(id(0))).isEqualTo("cancelled");
    }

    @Test
    void cancellingAFinishedTaskChangesNothing() {
        JsonNode task = api.complete(chat("a"));

        assertThat(api.cancel(id("a"))).isEqualTo(task);
    }

    @Test
    void aCancelledTaskCanBeRetried() {
        provider.answer(model, Reply.stall(), Reply.echo());
        String id = api.submit(chat("a"));
        provider.awaitCalls(model, 1);
        api.cancel(id);

        api.retry(id);

        assertThat(said(api.await(id, "completed"))).isEqualTo("a");
    }

    @Test
    void aMassCancelLetsRunningTasksFinish() {
        var latch = new Latch();
        provider.answer(model, Reply.echo().after(latch));
        api.setQueue(name, "concurrency", 1);
        api.submitAll(chats(3000));
        provider.awaitCalls(model, 1);
        CompletableFuture<JsonNode> waiter = inBackground(() -> api.await(id(2999), "cancelled"));

        JsonNode answer = api.post("/api/queue/cancel?" + inGroup).expect(200);

        assertThat(answer.path("cancelled").asInt()).isEqualTo(2999);
        assertThat(answer.at("/queue/cancelled").asInt()).isEqualTo(2999);
        assertThat(answer.at("/queue/processing").asInt()).isEqualTo(1);
        assertThat(waiter).succeedsWithin(ofSeconds(20));
        latch.release();
        api.await(id(0), "completed");
        api.complete(chat("afterwards"));
        assertThat(provider.prompts(model)).containsExactly("0", "afterwards");
    }

    @Test
    void aMassCancelAbortsRunningTasksWhenAskedAndKeepsToItsGroup() {
        provider.on(model, call -> call.prompt().equals("kept") ? Reply.echo() : Reply.stall());
        api.setQueue(name, "concurrency", 1);
        api.submitAll(chats(3));
        Call running = provider.awaitCalls(model, 1).get(0);
        api.submit(chat("kept").put("group", id("other")));

        JsonNode answer = api.post("/api/queue/cancel?running=true&" + inGroup).expect(200);

        assertThat(answer.path("cancelled").asInt()).isEqualTo(3);
        eventually(() -> assertThat(running.closedEarly()).isTrue());
        api.await(id("kept"), "completed");
        assertThat(provider.prompts(model)).containsExactly("0", "kept");
    }

    @Test
    void aMassRetryQueuesTheFailedOrTheCancelled() {
        provider.answer(model, Reply.error(400, "bad", "No."));
        api.submitAll(chats(3));
        api.awaitCount(inGroup, "failed", 3);
        api.setQueue(name, "paused", true);
        api.cancel(api.submit(chat("cancelled")));
        provider.answer(model, Reply.echo());
        api.setQueue(name, "paused", false);

        assertThat(api.post("/api/queue/retry?" + inGroup).expect(200)).isEqualTo(object("retried", 3));
        assertThat(api.awaitCount(inGroup, "completed", 3).path("cancelled").asInt())
                .isEqualTo(1);

        assertThat(api.post("/api/queue/retry?status=cancelled&" + inQueue).expect(200))
                .isEqualTo(object("retried", 1));
        api.awaitCount(inGroup, "completed", 4);
    }

    @Test
    void withNoFilterMassCancelAndRetryTouchOnlyTheDefaultQueue() {
        provider.answer(model, Reply.error(400, "bad", "No."));
        api.await(api.submit(chat("failed")), "failed");
        api.submit(chat("own").put("notBefore", "2999-01-01T00:00:00Z"));
        api.submit(chat("default").put("notBefore", "2999-01-01T00:00:00Z").put("queue", "default"));

        api.post("/api/queue/retry").expect(200);
        api.post("/api/queue/cancel").expect(200);

        assertThat(each(api.list(inGroup), "status")).containsExactly("failed", "queued", "cancelled");
        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void aMistypedMassCallTouchesNothing() {
        api.submit(chat("default").put("notBefore", "2999-01-01T00:00:00Z").put("queue", "default"));

        api.post("/api/queue/cancel?queue=no-such-queue").expectProblem(400, "queue");
        api.post("/api/queue/cancel?gruop=" + name).expectProblem(400, "gruop");
        api.post("/api/queue/cancel?running=perhaps&" + inGroup).expectProblem(400, "running");
        api.post("/api/queue/retry?status=completed&" + inGroup).expectProblem(400, "status");

        assertThat(api.status(id("default"))).isEqualTo("queued");
        api.cancel(id("default"));
    }
}
