package dev.sluice.dispatch;

import static dev.sluice.dispatch.DispatchRig.chat;
import static dev.sluice.dispatch.DispatchRig.chats;
import static dev.sluice.dispatch.DispatchRig.ok;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.dispatch.DispatchRig.Arrival;
import dev.sluice.dispatch.lanes.LaneSearch;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.testing.Reply;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing waits behind what it need not. */
class NeedlessWaitsTest {
    private final DispatchRig rig = new DispatchRig();

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest(name = "found after a restart: {0}")
    @ValueSource(booleans = {false, true})
    void moreGroupsThanFitInMemoryOnAHeldModelKeepNoOtherModelWaiting(boolean restart) {
        rig.answer(call -> call.model().equals("mistyped") ? Reply.error(404, "model_not_found", "No such.") : ok());
        if (!restart) {
            rig.begin();
        }
        List<ObjectNode> stuck = oneTaskGroups(LaneSearch.MOST_LANES + 1000);
        stuck.forEach(task -> task.withObject("input").put("model", "mistyped"));
        rig.add(stuck);
        rig.add(List.of(
                chat("urgent").put("group", "z").put("priority", 100),
                chat("plain").put("group", "zz")));
        if (restart) {
            rig.begin();
        }

        rig.runUntil(ofSeconds(1), () -> rig.counts().completed() == 2);
    }

    @Test
    void aHigherPriorityPassesMoreGroupsThanFitInMemory() {
        rig.setQueue("bulk", "paused", true, "concurrency", 1);
        rig.begin().add(oneTaskGroups(LaneSearch.MOST_LANES + 1000));
        rig.add(List.of(chat("urgent").put("group", "z").put("priority", 100)));

        rig.setQueue("bulk", "paused", false);

        assertThat(rig.arrivals).extracting(Arrival::prompt).containsExactly("urgent");
    }

    @Test
    void aTaskTooLargeForItsBudgetLetsSmallOnesPassAndGoesWhenItIsRaised() {
        rig.begin().setQueue("bulk", "tokenBudget", 50_000);
        List<ObjectNode> large = chats("large", 3000);
        List<ObjectNode> small = chats("small", 20);
        large.forEach(task -> task.withObject("input").put("max_tokens", 60_000));
        small.forEach(task -> task.withObject("input").put("max_tokens", 10));
        rig.add(Stream.concat(large.stream(), small.stream()).toList());

        rig.runFor(ofSeconds(5));
        assertThat(rig.counts().completed()).isEqualTo(20);
        assertThat(rig.arrivals).hasSize(20);
        assertThat(rig.waits().of(rig.task("large0"), 0).reason()).isEqualTo(Reason.TOKEN_BUDGET);

        rig.setQueue("bulk", "tokenBudget", 1_000_000_000);
        rig.finishWithin(ofSeconds(10));
        assertThat(rig.arrivals).hasSize(3020);
    }

    private static List<ObjectNode> oneTaskGroups(int count) {
        List<ObjectNode> tasks = chats("t", count);
        tasks.forEach(task -> task.set("group", task.get("id")));
        return tasks;
    }
}
