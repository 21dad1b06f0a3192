package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.instant;
import static dev.sluice.testing.Patience.throughout;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Call;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SharedService;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@QuarkusTest
class ProvidersTest extends HttpTest {
    @Test
    void aRequestGoesToTheProviderThatListsItsModelWithThatProvidersKey() {
        String spareModel = SharedService.SPARE + "-" + name;

        api.complete(chat(spareModel, "a"));

        Call call = provider.calls(spareModel).get(0);
        assertThat(call.uri()).isEqualTo("/spare/v1/chat/completions");
        assertThat(call.header("Authorization")).isEqualTo("Bearer " + SharedService.keyOf(SharedService.SPARE));
        assertThat(each(api.requests(id("a")), "provider")).containsExactly(SharedService.SPARE);
    }

    @Test
    void azureGetsItsKeyInItsOwnHeaderAndItsVersionAfterThePath() {
        String deployed = SharedService.AZURE + "-" + name;

        api.complete(chat(deployed, "a"));

        Call call = provider.calls(deployed).get(0);
        assertThat(call.uri()).isEqualTo("/openai/deployments/house/chat/completions?api-version=2024-10-21");
        assertThat(call.header("api-key")).isEqualTo(SharedService.keyOf(SharedService.AZURE));
    }

    @Test
    void aConfiguredConcurrencyCapsTheWholeProviderWhateverItsHeadersAllow() {
        List<String> models = Stream.of("a", "b", "c")
                .map(label -> SharedService.NARROW + "-" + id(label))
                .toList();
        Predicate<Call> toNarrow = call -> models.contains(call.model());
        var latch = new Latch();
        provider.on(toNarrow, call -> Reply.echo().withAmpleQuota().after(latch));
        api.submitAll(
                IntStream.range(0, 9).mapToObj(i -> chat(models.get(i % 3), i)).toList());

        provider.awaitCalls(toNarrow, 2);
        api.awaitWaiting(inGroup, "provider_concurrency");
        throughout(ofMillis(300), () -> assertThat(provider.calls(toNarrow)).hasSize(2));

        latch.release();
        api.awaitCount(inGroup, "completed", 9);
    }

    @Test
    void anExhaustedQuotaIsWaitedForAndNotRunInto() {
        provider.answer(
                model,
                Reply.echo()
                        .header("x-ratelimit-limit-requests", 1000)
                        .header("x-ratelimit-remaining-requests", 0)
                        .header("x-ratelimit-reset-requests", "24h0m0s"));
        // Or a second request would join a first that is slow to be answered.
        api.setQueue(name, "concurrency", 1);
        api.submitAll(chats(3));
        api.await(id(0), "completed");

        JsonNode waiting = api.awaitWaiting(inGroup, "rate_limit");

        assertThat(waiting.path("detail").asText()).contains("default/" + model, "requests");
        assertThat(instant(waiting, "until")).isInTheFuture();
        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void theListShowsWhatWasLearnedAndWhatIsInFlightButNoKey() {
        warmUp(model);
        provider.answer(model, Reply.stall());
        api.submitAll(chats(2));
        provider.awaitCalls(model, 3);

        Answer answer = api.get("/api/providers");

        assertThat(each(answer.expect(200).path("items"), "name"))
                .containsExactlyInAnyOrder(
                        "default",
                        SharedService.SPARE,
                        SharedService.NARROW,
                        SharedService.AZURE,
                        SharedService.BATCHING,
                        "east",
                        "west",
                        "reserve");
        assertThat(answer.json().findParents("inFlight"))
                .filteredOn(entry -> entry.path("model").asText().equals(model))
                .singleElement()
                .satisfies(entry -> {
                    assertThat(entry.path("inFlight").asInt()).isEqualTo(2);
                    assertThat(entry.findValuesAsText("limit")).contains("600000", "600000000");
                });
        assertThat(answer.text()).doesNotContain(SharedService.keyOf("default"));
    }
}
