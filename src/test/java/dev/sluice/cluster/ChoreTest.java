package dev.sluice.cluster;

import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.store.write.Commit;
import dev.sluice.support.ApiError;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ChoreTest {
    /** Each step lasts until the test ends it. */
    private final class Scripted extends Chore {
        final List<CompletableFuture<Long>> steps = new CopyOnWriteArrayList<>();

        Scripted() {
            super("A test", world.store, world);
        }

        @Override
        protected void onCommit(Commit commit) {
            wakeBy(AT_ONCE);
        }

        @Override
        protected Uni<Long> step() {
            var step = new CompletableFuture<Long>();
            steps.add(step);
            return Uni.createFrom().completionStage(step);
        }
    }

    private final SteppedStore world = new SteppedStore(StoreKind.SQLITE);
    private final Scripted chore = new Scripted();

    ChoreTest() throws IOException {
        world.run(() -> chore.begin(1));
    }

    @AfterEach
    void close() {
        world.close();
    }

    @Test
    void itGoesOnWhileThereIsMoreAndThenSleepsUntilItsTime() {
        endStep(Chore.AT_ONCE);
        endStep(world.now() + 1000);

        assertThat(stepsAfter(Duration.ofMillis(999))).isEqualTo(2);
        assertThat(stepsAfter(Duration.ofMillis(1))).isEqualTo(3);
    }

    @Test
    void anIdleOneSleepsUntilACommit() {
        endStep(Chore.WHEN_WOKEN);
        assertThat(stepsAfter(Duration.ofDays(1))).isOne();

        commit();

        eventually(() -> assertThat(chore.steps).hasSize(2));
    }

    @Test
    void commitsDuringAStepLeadToOneMore() {
        commit();
        commit();
        assertThat(stepsAfter(Duration.ZERO)).isOne();

        endStep(Chore.WHEN_WOKEN);
        endStep(Chore.WHEN_WOKEN);

        assertThat(stepsAfter(Duration.ofDays(1))).isEqualTo(2);
    }

    @Test
    void aFailedStepIsTriedAgainAfterAPause() {
        world.run(() -> chore.steps.get(0).completeExceptionally(new ApiError(503, "Away.")));

        assertThat(stepsAfter(Duration.ofMillis(Chore.AFTER_FAULT_MS - 1))).isOne();
        assertThat(stepsAfter(Duration.ofMillis(1))).isEqualTo(2);
    }

    @Test
    void itStopsWithTheDutyAndResumesWithTheNext() {
        world.run(chore::end);
        endStep(Chore.AT_ONCE);
        commit();
        assertThat(stepsAfter(Duration.ofDays(1))).isOne();

        world.run(() -> chore.begin(2));

        assertThat(chore.steps).hasSize(2);
    }

    private void endStep(long next) {
        world.run(() -> chore.steps.get(chore.steps.size() - 1).complete(next));
        world.advance(Duration.ZERO);
    }

    /** Listeners have heard of a commit by the time the next is answered. */
    private void commit() {
        world.write(tx -> SteppedStore.add(tx, "", "news", null));
        world.write(tx -> true);
    }

    private int stepsAfter(Duration time) {
        world.advance(time);
        return chore.steps.size();
    }
}
