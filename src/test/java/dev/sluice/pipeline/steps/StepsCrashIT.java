package dev.sluice.pipeline.steps;

import static dev.sluice.pipeline.steps.Plans.json;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Client;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class StepsCrashIT {
    @AutoClose
    private final MockProvider provider = new MockProvider();

    @AutoClose
    private final SluiceProcess sluice = SluiceProcess.on(StoreKind.SQLITE, provider);

    private final Client api = sluice.client();

    private void submit(String id, String step) {
        JsonNode input = object("steps", json("[" + step + "]"), "row", object("list", List.of("a", "b", "c")));
        api.submit(object("type", "pipeline", "id", id, "queue", "bulk", "input", input));
    }

    @Test
    void aCrashRepeatsOnlyWhatWasInFlight() {
        provider.on(
                "judge",
                call -> call.prompt().equals("b") && !provider.prompts("judge").contains("b")
                        ? Reply.stall()
                        : Reply.saying(call.prompt() + "!").withAmpleQuota());
        provider.answer("stubborn", Reply.saying("No."), Reply.stall(), Reply.saying("Still no."));
        sluice.start();
        submit("items", "{'name': 'each', 'model': 'judge', 'forEach': 'list', 'prompt': '{{item}}'}");
        submit("misfit", "{'name': 'count', 'model': 'stubborn', 'prompt': 'Count', 'schema': {'type': 'integer'}}");
        provider.awaitCalls("judge", 3);
        provider.awaitCalls("stubborn", 2);
        await().until(() -> each(api.requests("items"), "outcome").stream()
                        .filter("ok"::equals)
                        .count()
                == 2);

        sluice.kill();
        sluice.start();

        assertThat(api.await("items", "completed").path("result")).isEqualTo(json("{'each': ['a!', 'b!', 'c!']}"));
        assertThat(provider.prompts("judge")).containsExactlyInAnyOrder("a", "b", "c", "b");
        assertThat(api.await("misfit", "failed").path("errorCode").asText()).isEqualTo("invalid_answer");
        assertThat(provider.calls("stubborn"))
                .map(call -> call.json().path("messages").size())
                .containsExactly(2, 4, 4);
    }

    @Test
    void aFailedRequestIsInTheLedgerWhileTheOthersOfItsTaskAreInFlight() {
        provider.answer("judge", Reply.stall(), Reply.stall(), Reply.error(400, "invalid_value", "Not this one."));
        sluice.start();
        submit("items", "{'name': 'each', 'model': 'judge', 'forEach': 'list', 'prompt': '{{item}}'}");

        await().until(() -> each(api.requests("items"), "outcome").contains("rejected"));

        assertThat(api.task("items").path("status").asText()).isEqualTo("processing");
    }
}
