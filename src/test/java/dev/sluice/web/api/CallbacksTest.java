package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.said;
import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.SharedService.CALLBACK_SECRET;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@QuarkusTest
class CallbacksTest extends HttpTest {
    @Test
    void sendsTheFinishedTaskSigned() throws GeneralSecurityException {
        api.submit(calledBack("grüß 😀"));

        Call call = provider.awaitCalls(this::isCallback, 1).get(0);

        assertThat(call.method() + " " + call.uri()).isEqualTo("POST /" + name + "?to=a%20b");
        assertThat(call.header("content-type")).isEqualTo("application/json");
        assertThat(call.header("authorization")).isNull();
        assertThat(call.header("webhook-id")).doesNotContain(".");
        assertThat(call.header("webhook-signature")).isEqualTo(expectedSignature(call));
        assertThat(said(call.json())).isEqualTo("grüß 😀");
        assertThat(awaitCallback("grüß 😀", "delivered").path("attempts").asInt())
                .isEqualTo(1);
        assertThat(call.json()).isEqualTo(((ObjectNode) api.task(id("grüß 😀"))).putNull("callback"));
    }

    @Test
    void tellsOfEveryWayToFinish() {
        provider.answer(model, Reply.error(400, "invalid_request_error", "No."));
        api.await(api.submit(calledBack("refused")), "failed");
        api.setQueue(name, "paused", true);
        api.await(api.submit(calledBack("late").put("deadline", "2001-01-01T00:00:00Z")), "failed");
        api.cancel(api.submit(calledBack("alone")));
        api.submitAll(IntStream.range(0, 50).mapToObj(this::calledBack).toList());
        assertThat(api.task(id(0)).path("callback").isNull()).isTrue();
        api.post("/api/queue/cancel?" + inQueue).expect(200);

        List<Call> calls = provider.awaitCalls(this::isCallback, 53);

        assertThat(calls)
                .extracting(call -> call.json().path("id").asText())
                .containsExactlyInAnyOrderElementsOf(api.ids(inQueue));
        assertThat(calls).extracting(call -> call.header("webhook-id")).doesNotHaveDuplicates();
        assertThat(calls)
                .filteredOn(call -> call.json().path("status").asText().equals("failed"))
                .hasSize(2);
    }

    @Test
    void repeatsTheSameMessageAndFollowsNoRedirect() {
        provider.on(this::isCallback, call -> Reply.of(307, "{}").header("location", provider.url("/moved-" + name)));
        api.submit(calledBack(1));
        eventually(
                () -> assertThat(api.task(id(1)).at("/callback/error").asText()).contains("307"));
        assertThat(awaitCallback(1, "pending").hasNonNull("nextAttemptAt")).isTrue();

        provider.on(this::isCallback, call -> Reply.of(200, "{}"));

        assertThat(awaitCallback(1, "delivered").path("error").isNull()).isTrue();
        List<Call> calls = provider.calls(this::isCallback);
        assertThat(calls)
                .extracting(Call::text)
                .hasSizeGreaterThan(1)
                .containsOnly(calls.get(0).text());
        assertThat(calls)
                .extracting(call -> call.header("webhook-id"))
                .containsOnly(calls.get(0).header("webhook-id"));
        assertThat(provider.calls(call -> call.path().equals("/moved-" + name))).isEmpty();
    }

    @Test
    void stopsAtGone() {
        provider.on(this::isCallback, call -> Reply.of(410, "{}"));
        api.submit(calledBack(1));

        assertThat(awaitCallback(1, "failed").path("attempts").asInt()).isEqualTo(1);
        assertThat(api.status(id(1))).isEqualTo("completed");
    }

    @Test
    void takesTheStatusOfAnAnswerThatNeverEnds() {
        provider.on(this::isCallback, call -> Reply.chunks(same -> Stream.generate(() -> "x".repeat(8192))));
        api.submit(calledBack(1));

        awaitCallback(1, "delivered");
        eventually(() -> assertThat(provider.calls(this::isCallback).get(0).closedEarly())
                .isTrue());
    }

    @Test
    void aRetriedTaskGetsAMessageOfItsOwn() {
        provider.answer(model, Reply.error(400, "invalid_request_error", "No."), Reply.echo());
        api.submit(calledBack(1));
        awaitCallback(1, "delivered");

        api.retry(id(1));

        List<Call> calls = provider.awaitCalls(this::isCallback, 2);
        assertThat(calls)
                .extracting(call -> call.json().path("status").asText())
                .containsExactly("failed", "completed");
        assertThat(calls).extracting(call -> call.header("webhook-id")).doesNotHaveDuplicates();
    }

    @Test
    void aStalledReceiverHoldsUpNeitherTasksNorOtherReceivers() {
        try (var stalled = new MockProvider()) {
            stalled.on(call -> true, call -> Reply.stall());
            api.submitAll(chats(40).stream()
                    .map(task -> task.put("callbackUrl", stalled.url("/")))
                    .toList());
            api.awaitCount(inGroup, "completed", 40);

            api.submit(calledBack("other"));

            awaitCallback("other", "delivered");
            assertThat(stalled.awaitCalls(Call::inFlight, 16)).hasSize(16);
        } finally {
            // What is owed would go on being sent to the port, which a later test's mock may get.
            cancelWhatIsLeft();
            api.delete("/api/tasks?" + inGroup);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "http://hooks.invalid/",
                "http://127.0.0.1.invalid/",
                "http://127.0.0.1@hooks.invalid/",
                "http://me:secret@127.0.0.1/",
                "http://127.0.0.1:99999/",
                "http://127.0.0.1/a b",
                "ftp://127.0.0.1/",
                "127.0.0.1/hook",
                ""
            })
    void refusesAUrlThatItMayNotCall(String url) {
        api.setQueue(name, "paused", true);

        api.post("/api/tasks", chat(1).put("callbackUrl", url)).expectProblem(400, "callbackUrl");

        assertThat(api.ids(inQueue)).isEmpty();
    }

    private ObjectNode calledBack(Object label) {
        return chat(label).put("callbackUrl", provider.url("/" + name + "?to=a%20b"));
    }

    private boolean isCallback(Call call) {
        return call.path().equals("/" + name);
    }

    private JsonNode awaitCallback(Object label, String status) {
        eventually(() ->
                assertThat(api.task(id(label)).at("/callback/status").asText()).isEqualTo(status));
        return api.task(id(label)).path("callback");
    }

    private static String expectedSignature(Call call) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(Base64.getDecoder().decode(CALLBACK_SECRET.replace("whsec_", "")), "HmacSHA256"));
        String signed = String.join(".", call.header("webhook-id"), call.header("webhook-timestamp"), call.text());
        return "v1," + Base64.getEncoder().encodeToString(mac.doFinal(signed.getBytes(UTF_8)));
    }
}
