package dev.sluice.dispatch;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.TaskType;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.Steps;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.testing.Reply;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LargeAnswersTest {
    private final CompletableFuture<Boolean> readOnTheLoop = new CompletableFuture<>();

    @ParameterizedTest
    @CsvSource({"100, true", "1000000, false"})
    void onlyASmallAnswerToAStepIsReadOnTheEventLoop(int length, boolean onTheLoop) {
        try (var rig = new DispatchRig(Map.of(TaskType.PIPELINE, new OneStep())).begin()) {
            rig.answer(call -> Reply.saying("a".repeat(length)));
            rig.add(List.of(DispatchRig.chat("t").put("type", "pipeline")));

            rig.runUntil(ofMinutes(9), () -> rig.counts().completed() == 1);

            assertThat(readOnTheLoop).isCompletedWithValue(onTheLoop);
        }
    }

    private final class OneStep implements Pipeline {
        @Override
        public RequestEstimate check(byte[] input, RequestShape shape) {
            return shape.target(Endpoint.CHAT, input.length, "model");
        }

        @Override
        public Uni<Result> run(Steps steps) {
            return steps.input()
                    .map(input -> new Steps.Request("only", "", ComposedRequest.of(Endpoint.CHAT, input)))
                    .chain(request -> steps.ask(request, answer -> {
                        readOnTheLoop.complete(Context.isOnEventLoopThread());
                        return new Result(answer);
                    }));
        }
    }
}
