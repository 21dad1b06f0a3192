package dev.sluice.intake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.lifecycle.Erasure;
import dev.sluice.lifecycle.TaskCommands;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Scope;
import dev.sluice.model.Submission;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.TokenDemand;
import dev.sluice.store.tasks.Uploads;
import dev.sluice.testing.Patience;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import dev.sluice.tracker.Waiters;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Commands that meet an upload which is published but not yet added. */
class ArrivingTasksTest {
    private static final int TASKS = 1200;
    private static final Scope GROUP = new Scope(null, "arriving");

    @ParameterizedTest
    @EnumSource
    void aMassCancelReachesThemAndOneOfAnotherGroupDoesNotWait(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            var commands = new TaskCommands(world.store, new Waiters(world.store, world));
            publish(world);

            assertThat(commands.cancelAll(new Scope(null, "other"), false)
                            .await()
                            .atMost(Patience.LIMIT))
                    .isZero();
            assertThat(world.number("SELECT count(*) FROM staged")).isEqualTo(TASKS);

            assertThat(commands.cancelAll(GROUP, false).await().atMost(Patience.LIMIT))
                    .isEqualTo(TASKS);
            assertThat(world.number("SELECT cancelled FROM counts WHERE grp = 'arriving'"))
                    .isEqualTo(TASKS);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theirGroupIsNotErased(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            var erasure = new Erasure(world.store, new Waiters(world.store, world));
            world.write(tx -> SteppedStore.complete(tx, SteppedStore.add(tx, "arriving", "text", null)));
            publish(world);

            assertThatThrownBy(() -> erasure.group(GROUP).await().atMost(Patience.LIMIT))
                    .hasMessageContaining("unfinished tasks (" + TASKS + ")");
        }
    }

    private static void publish(SteppedStore world) {
        List<Submission> tasks = IntStream.rangeClosed(1, TASKS)
                .mapToObj(ArrivingTasksTest::task)
                .toList();
        world.write(tx -> {
            long upload = Uploads.open(tx, world.store.replica());
            // First, since an open upload would be discarded: this replica holds no lease.
            Uploads.publish(tx, upload);
            Intake.stage(tx, upload, tasks, KnownIds.Rule.ORDINARY, new SeqSet(), Comparisons.NONE);
            return upload;
        });
    }

    private static Submission task(int line) {
        var spec =
                new TaskSpec("line-" + line, TaskType.CHAT, "", "bulk", "arriving", 0, 0, 1, 0, 0, null, "", 2, null);
        return new Submission(
                spec, new RequestEstimate("m", new TokenDemand(1, 1), 1), new byte[] {'{', '}'}, null, GROUP, line);
    }
}
