package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SharedService;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Instant;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Trouble that is not a task's fault stops the spending, says why and keeps the backlog. */
@QuarkusTest
class HoldsTest extends HttpTest {
    private static final int BACKLOG = 40;

    private final String spareModel = SharedService.SPARE + "-" + name;

    @AfterEach
    void endHolds() {
        cancelWhatIsLeft();
        resume();
    }

    @ParameterizedTest
    @CsvSource({
        "401, invalid_api_key, Incorrect API key provided, bad_key",
        "429, insufficient_quota, You exceeded your current quota, no_credit",
        "402, invalid_request_error, Insufficient Balance, no_credit"
    })
    void theBacklogWaitsUntilTheCauseIsMendedAndTheProviderResumed(
            int status, String code, String message, String reason) {
        provider.answer(spareModel, Reply.error(status, code, message));
        submitBacklog(0);

        JsonNode waiting = api.awaitWaiting(inGroup, reason);
        assertThat(waiting.path("detail").asText()).contains(SharedService.SPARE);
        assertThat(api.task(id(BACKLOG - 1)).at("/waiting/reason").asText()).isEqualTo(reason);
        assertThat(api.get("/api/providers").text()).contains(reason);
        api.awaitCount(inGroup, "queued", BACKLOG);
        int spent = provider.calls(spareModel).size();
        assertThat(spent).isLessThan(10);
        throughout(ofMillis(300), () -> assertThat(provider.calls(spareModel)).hasSize(spent));

        provider.answer(spareModel, Reply.echo().withAmpleQuota());
        resume();
        Instant resumed = Instant.now();

        api.awaitCount(inGroup, "completed", BACKLOG);
        assertThat(provider.calls(spareModel).get(spent).arrivedAt())
                .as("sooner than the next probe")
                .isBefore(resumed.plusSeconds(15));
        assertThat(api.get("/api/providers").text()).doesNotContain(reason);
    }

    @Test
    void aBadKeyHoldsEveryModelOfItsProviderAndNoOtherProvider() {
        provider.answer(spareModel, Reply.error(401, "invalid_api_key", "Incorrect API key provided"));
        api.setQueue(name, "concurrency", 1);
        submitBacklog(3);
        api.awaitWaiting(inGroup, "bad_key");

        api.submit(chat(spareModel + "-sibling", "sibling"));
        api.complete(chat("other-provider"));

        assertThat(api.task(id("sibling")).at("/waiting/reason").asText()).isEqualTo("bad_key");
        assertThat(provider.calls(spareModel + "-sibling")).isEmpty();
    }

    @Test
    void anUnknownModelFailsAFewTasksKeepsTheRestAndBlocksNoOtherModel() {
        provider.answer(spareModel, Reply.error(404, "model_not_found", "The model does not exist"));
        api.setQueue(name, "concurrency", 1);
        submitBacklog(3);
        assertThat(api.awaitWaiting(inGroup, "unknown_model").path("detail").asText())
                .contains(spareModel);

        api.complete(chat(spareModel + "-sibling", "sibling"));

        JsonNode held = api.snapshot(inGroup);
        int failed = held.path("failed").asInt();
        assertThat(failed).isLessThan(5);
        assertThat(held.path("etaSeconds").isNull()).isTrue();
        assertThat(provider.calls(spareModel))
                .as("with the suspended task and one probe")
                .hasSize(failed + 2);

        provider.answer(spareModel, Reply.echo());
        resume();
        api.awaitCount(inGroup, "completed", BACKLOG - failed + 1);
    }

    @Test
    void aBacklogOutlivesAnOutageWithoutBeingResumed() {
        warmUp(spareModel);
        provider.answer(spareModel, Reply.error(503, "server_is_overloaded", "Down."));
        api.setQueue(name, "concurrency", 2);
        submitBacklog(1);

        api.awaitWaiting(inGroup, "outage");
        assertThat(provider.calls(spareModel)).hasSizeLessThan(BACKLOG / 2);
        provider.awaitCalls(spareModel, provider.calls(spareModel).size() + 1);
        provider.answer(spareModel, Reply.echo().withAmpleQuota());

        api.awaitCount(inGroup, "completed", BACKLOG);
    }

    @Test
    void aHintOfWhenToReturnPausesEveryRequestToThatModel() {
        provider.answer(
                spareModel,
                Reply.error(429, "rate_limit_exceeded", "Slow down.").header("Retry-After", 50));
        // Or a second request would join a first that is slow to be answered.
        api.setQueue(name, "concurrency", 1);
        submitBacklog(3);

        JsonNode waiting = api.awaitWaiting(inGroup, "rate_limit");

        assertThat(waiting.path("detail").asText()).contains(spareModel);
        Instant refused = provider.awaitCalls(spareModel, 1).get(0).arrivedAt();
        eventually(() -> assertThat(instant(api.snapshot(inGroup).path("waiting"), "until"))
                .isBetween(refused.plusSeconds(49), refused.plusSeconds(70)));
        throughout(ofMillis(300), () -> assertThat(provider.calls(spareModel)).hasSize(1));
    }

    @Test
    void anAccountErrorInUnknownWordsIsQuotedInAHoldAndItsProbeIsInUsage() {
        warmUp(spareModel);
        provider.answer(spareModel, Reply.error(422, "frozen", "Treasury froze <b>this</b> ledger."));
        submitBacklog(3);

        assertThat(api.awaitWaiting(inGroup, "rejected").path("detail").asText())
                .contains("Treasury froze <b>this</b> ledger.");
        assertThat(api.get("/api/usage?by=key,model").expect(200).path("items"))
                .anyMatch(item -> item.path("key").asText().equals("(probe)")
                        && item.path("model").asText().equals(spareModel));

        provider.answer(spareModel, Reply.echo().withAmpleQuota());
        resume();
        assertThat(api.awaitCount(inGroup, "active", 0).path("failed").asInt()).isLessThanOrEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"404, No shelf by that name", "402, Too dear", "500, Oops"})
    void failedLiveCallsStartNoHold(int status, String message) {
        provider.on(
                spareModel, call -> call.prompt().equals("live") ? Reply.error(status, "odd", message) : Reply.echo());
        for (int call = 0; call < 8; call++) {
            api.post("/v1/chat/completions", Bodies.chatInput(spareModel, "live"))
                    .expect(status);
        }

        assertThat(api.get("/api/providers").text()).doesNotContain(message);
        api.complete(chat(spareModel, "task"));
        assertThat(provider.calls(spareModel)).hasSize(9);
    }

    @Test
    void anUnknownProviderCannotBeResumed() {
        api.post("/api/providers/nobody/resume").expectProblem(404, "nobody");
    }

    private void submitBacklog(int maxRetries) {
        api.submitAll(IntStream.range(0, BACKLOG)
                .mapToObj(i -> chat(spareModel, i).put("maxRetries", maxRetries))
                .toList());
    }

    private void resume() {
        api.post("/api/providers/" + SharedService.SPARE + "/resume").expect(200);
    }
}
