package dev.sluice.ops;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.ops.MockCollector.Span;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.Echo;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TracingIT {
    private static final String SECRET = "confidential";
    private static final String CALLERS_SPAN = "00f067aa0ba902b7";

    private final MockProvider provider = new MockProvider();
    private final MockCollector collector = new MockCollector();
    private final SluiceProcess sluice = SluiceProcess.on(StoreKind.selected(), provider)
            .with("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url())
            .with("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20to%2Cken")
            .with("OTEL_SERVICE_NAME", "backlog")
            .with("OTEL_RESOURCE_ATTRIBUTES", "team=search%2C%20caf%C3%A9,region=north");
    private String trace;
    private Client api;

    @BeforeAll
    void start() {
        sluice.start();
    }

    @BeforeEach
    void beginTrace() {
        trace = UUID.randomUUID().toString().replace("-", "");
        api = sluice.client().with("traceparent", "00-" + trace + "-" + CALLERS_SPAN + "-01");
    }

    @AfterEach
    void nothingPrivateWasExported() {
        assertThat(collector.spans).noneMatch(span -> span.whole().contains(SECRET));
    }

    @AfterAll
    void stop() {
        sluice.close();
        provider.close();
        collector.close();
    }

    @Test
    void aStoredTaskContinuesTheTraceAfterARestart() {
        api.setQueue("later", "paused", true);
        api.submit(
                chatTask("gpt", SECRET).put("id", "kept").put("title", SECRET).put("queue", "later"));
        Span call = collector.await(trace, "POST /api/tasks");
        sluice.terminate();
        sluice.awaitExit();
        sluice.start();

        api.setQueue("later", "paused", false);

        assertThat(call.parent()).isEqualTo(CALLERS_SPAN);
        assertThat(call.attributes()).containsEntry("http.response.status_code", "202");
        Span request = collector.await(trace, "chat gpt");
        assertThat(request.parent()).isEqualTo(call.id());
        assertThat(request.attributes())
                .containsEntry("gen_ai.operation.name", "chat")
                .containsEntry("gen_ai.provider.name", "default")
                .containsEntry("gen_ai.request.model", "gpt")
                .containsEntry("gen_ai.usage.input_tokens", String.valueOf(Echo.INPUT_TOKENS))
                .containsEntry("gen_ai.usage.output_tokens", String.valueOf(Echo.OUTPUT_TOKENS))
                .containsEntry("sluice.task.id", "kept");
        Span task = collector.await(trace, "task chat");
        assertThat(task.parent()).isEqualTo(call.id());
        assertThat(task.attributes()).containsEntry("sluice.task.status", "completed");
        assertThat(collector.spans)
                .filteredOn(span -> span.trace().equals(trace))
                .hasSize(3);
        assertThat(collector.exports).allSatisfy(export -> {
            assertThat(export.authorization()).isEqualTo("Bearer to,ken");
            assertThat(export.resource())
                    .containsEntry("service.name", "backlog")
                    .containsEntry("team", "search, café")
                    .containsEntry("region", "north");
        });
    }

    @Test
    void everyRequestOfABulkSubmitHasASpanWithItsErrorCode() {
        provider.answer(
                "flaky", Reply.error(500, "server_error", SECRET), Reply.error(400, "invalid_request_error", SECRET));

        api.submitAll(List.of(chatTask("flaky", SECRET), chatTask("steady", SECRET)));

        Span call = collector.await(trace, "POST /api/tasks/bulk");
        assertThat(collector.await(5, span -> span.parent().equals(call.id())))
                .map(span -> span.name() + ": " + span.attributes().get("error.type"))
                .containsExactlyInAnyOrder(
                        "chat flaky: provider_error",
                        "chat flaky: rejected",
                        "task chat: rejected",
                        "chat steady: null",
                        "task chat: null");
        assertThat(sluice.output()).contains("traceparent=00-" + trace + "-" + call.id());
    }

    @Test
    void theLinesOfABatchContinueTheTraceOfItsCreation() {
        JsonNode line = Bodies.object("custom_id", "a", "method", "POST", "url", "/v1/chat/completions")
                .set("body", chatInput("batched", SECRET));
        String file = api.request()
                .multiPart("purpose", "batch")
                .multiPart("file", "input.jsonl", Bodies.lines(List.of(line)), Client.JSON_LINES)
                .post("/v1/files")
                .path("id");

        api.post(
                        "/v1/batches",
                        Bodies.object(
                                "input_file_id", file, "endpoint", "/v1/chat/completions", "completion_window", "24h"))
                .expect(200);

        assertThat(collector.await(trace, "chat batched").parent())
                .isEqualTo(collector.await(trace, "POST /v1/batches").id());
    }

    @Test
    void aRelayedCallContinuesTheTraceWithoutPassingItOn() {
        api.post("/v1/chat/completions", chatInput("live", SECRET)).expect(200);

        Span call = collector.await(trace, "POST /v1/chat/completions");
        assertThat(call.parent()).isEqualTo(CALLERS_SPAN);
        assertThat(collector.await(trace, "chat live").parent()).isEqualTo(call.id());
        assertThat(provider.calls("live").get(0).header("traceparent")).isNull();
    }

    @Test
    void anUnsampledCallLeavesNoSpanAndAMalformedHeaderBeginsATrace() {
        api.with("traceparent", "00-" + trace + "-" + CALLERS_SPAN + "-00")
                .complete(chatTask("unsampled", SECRET).put("queue", "bulk"));
        api.with("traceparent", "nonsense").complete(chatTask("fresh", SECRET).put("queue", "bulk"));

        Span request =
                collector.await(1, span -> span.name().equals("chat fresh")).get(0);
        assertThat(collector.await(request.trace(), "POST /api/tasks").parent()).isEmpty();
        assertThat(collector.spans)
                .noneMatch(span -> span.trace().equals(trace) || span.name().contains("unsampled"));
    }
}
