package dev.sluice.dispatch;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.TaskType;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.Steps;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Reply;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An account that still pays for a task's first step, and not for its second. */
class RefusedStepsTest {
    private static final int TASKS = 30;

    private final DispatchRig rig = new DispatchRig(Map.of(TaskType.PIPELINE, new TwoSteps())).begin();

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void theHoldLastsUntilASecondStepIsPaidFor(int concurrency) {
        rig.answer(call -> call.prompt().startsWith("then") ? tooDear() : DispatchRig.ok());
        add(concurrency);

        rig.runFor(ofSeconds(70));
        assertThat(rig.hold().reason()).isEqualTo(Reason.NO_CREDIT);
        assertThat(rig.counts().failed()).isZero();
        // Those under way at first, three probes at once, and then one every 30 s.
        assertThat(rig.arrivals)
                .filteredOn(arrival -> arrival.prompt().startsWith("then"))
                .hasSizeLessThanOrEqualTo(concurrency + 3 + 2);

        rig.answer(call -> DispatchRig.ok());
        rig.finishWithin(ofSeconds(50));
        assertThat(rig.counts().completed()).isEqualTo(TASKS);
    }

    @Test
    void oneTaskWhoseSecondStepIsTooDearFailsAlone() {
        rig.answer(call -> call.prompt().equals("then t7") ? tooDear() : DispatchRig.ok());
        add(4);

        rig.finishWithin(ofSeconds(10));

        assertThat(rig.counts().completed()).isEqualTo(TASKS - 1);
        assertThat(rig.task("t7").failure().code()).isEqualTo("no_credit");
    }

    private void add(int concurrency) {
        rig.setQueue("bulk", "concurrency", concurrency);
        rig.add(DispatchRig.chats("t", TASKS).stream()
                .map(task -> task.put("type", "pipeline"))
                .toList());
    }

    private static Reply tooDear() {
        return Reply.error(402, "purse", "The purse does not stretch to that.");
    }

    private static final class TwoSteps implements Pipeline {
        @Override
        public RequestEstimate check(byte[] input, RequestShape shape) {
            return shape.target(Endpoint.CHAT, input.length, "model");
        }

        @Override
        public Uni<Result> run(Steps steps) {
            return steps.input().chain(input -> {
                String prompt = Json.tree(input).at("/messages/0/content").asText();
                byte[] second = Json.bytes(Bodies.chatInput(DispatchRig.MODEL, "then " + prompt));
                return ask(steps, "first", input).chain(() -> ask(steps, "second", second));
            });
        }

        private static Uni<Result> ask(Steps steps, String name, byte[] body) {
            return steps.ask(new Steps.Request(name, "", ComposedRequest.of(Endpoint.CHAT, body)), Result::new);
        }
    }
}
