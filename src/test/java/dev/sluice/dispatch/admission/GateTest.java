package dev.sluice.dispatch.admission;

import static dev.sluice.model.QueueSettings.UNLIMITED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.QueueSettings;
import dev.sluice.model.Waiting;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.testing.ManualScheduler;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class GateTest {
    /** Not a multiple of any interval here, since windows are not aligned to the clock. */
    private static final long ZERO = 1_700_000_000_137L;

    private final ManualScheduler clock = new ManualScheduler(ZERO);
    private final List<Long> starts = new ArrayList<>();
    private final List<RateRecord> stored = new ArrayList<>();
    private Gate gate;
    private int running;
    private int mostRunning;

    private static QueueSettings fixed(long concurrency, long cap, long interval, boolean carryover) {
        return new QueueSettings("q", concurrency, cap, interval, carryover, false, false, UNLIMITED);
    }

    private static QueueSettings strict(long cap, long interval) {
        return new QueueSettings("q", UNLIMITED, cap, interval, true, true, false, UNLIMITED);
    }

    private static QueueSettings concurrency(long tasks) {
        return fixed(tasks, UNLIMITED, UNLIMITED, false);
    }

    private static QueueSettings paused(QueueSettings was) {
        return new QueueSettings(
                "q", was.concurrency(), was.intervalCap(), was.interval(), false, false, true, UNLIMITED);
    }

    private void given(QueueSettings settings) {
        gate = new Gate(settings, clock);
    }

    private Cancellable add(long duration, Runnable then) {
        return gate.acquire().subscribe().with(permit -> {
            starts.add(clock.now() - ZERO);
            stored.add(permit.rateRecord());
            permit.used();
            mostRunning = Math.max(mostRunning, ++running);
            clock.at(clock.now() + duration, () -> {
                running--;
                permit.release();
                then.run();
            });
        });
    }

    private void add(int tasks, long duration) {
        for (int i = 0; i < tasks; i++) {
            add(duration, () -> {});
        }
    }

    private List<Long> startsWithin(long millis) {
        clock.advance(millis);
        return starts;
    }

    @Test
    void theDefaultQueueStartsOneTaskASecond() {
        given(fixed(1, 1, 1000, true));
        add(4, 300);
        assertThat(startsWithin(10_000)).containsExactly(0L, 1000L, 2000L, 3000L);
    }

    @Test
    void bothLimitsApplyTogether() {
        given(fixed(5, 10, 1000, false));
        add(13, 300);
        assertThat(startsWithin(5000))
                .containsExactly(0L, 0L, 0L, 0L, 0L, 300L, 300L, 300L, 300L, 300L, 1000L, 1000L, 1000L);
    }

    @Test
    void aTaskRunningAtABoundaryUsesASlotWithCarryOver() {
        given(fixed(UNLIMITED, 1, 500, true));
        add(2, 600);
        assertThat(startsWithin(5000)).containsExactly(0L, 1000L);
    }

    @Test
    void aTaskRunningAtABoundaryUsesNoSlotWithoutCarryOver() {
        given(fixed(UNLIMITED, 1, 500, false));
        add(2, 600);
        assertThat(startsWithin(5000)).containsExactly(0L, 500L);
    }

    @Test
    void raisingConcurrencyStartsTasksAtOnceAndLoweringItInterruptsNone() {
        given(concurrency(1));
        add(5, 1000);
        clock.advance(100);
        gate.configure(concurrency(3));
        gate.configure(concurrency(1));
        assertThat(running).isEqualTo(3);
        assertThat(startsWithin(9000)).containsExactly(0L, 100L, 100L, 1100L, 2100L);
    }

    @Test
    void submittingOneAtATimeDoesNotEvadeTheCap() {
        given(fixed(UNLIMITED, 1, 1000, false));
        add(10, () -> add(10, () -> add(1, 10)));
        assertThat(startsWithin(5000)).containsExactly(0L, 1000L, 2000L);
    }

    @Test
    void aUsedWindowIsRememberedWhileIdleAndAnExpiredOneIsNot() {
        given(fixed(UNLIMITED, 2, 1000, false));
        add(1, 10);
        clock.advance(400);
        add(2, 10);
        clock.advance(3250);
        add(3, 10);
        assertThat(startsWithin(5000)).containsExactly(0L, 400L, 1000L, 3650L, 3650L, 4650L);
    }

    @Test
    void workAddedByAStartIsCounted() {
        given(fixed(UNLIMITED, 2, 1000, false));
        gate.acquire().subscribe().with(permit -> add(2, 10));
        assertThat(startsWithin(5000)).containsExactly(0L, 1000L);
    }

    @Test
    void aStrictSlotFreesWhenTheOldestStartAgesOut() {
        given(strict(2, 1000));
        add(1, 5000);
        clock.advance(900);
        add(3, 5000);
        assertThat(startsWithin(9000)).containsExactly(0L, 900L, 1000L, 1900L);
    }

    @Test
    void cancellingWhileWaitingUsesNoSlotAndForgetsNoStart() {
        given(strict(1, 1000));
        add(1, 10);
        add(10, () -> {}).cancel();
        clock.advance(500);
        add(1, 10);
        assertThat(startsWithin(5000)).containsExactly(0L, 1000L);
    }

    @Test
    void aRefundedPermitUsesNoSlot() {
        given(fixed(1, 1, 1000, true));
        gate.acquire().await().indefinitely().release();
        clock.advance(300);
        add(2, 10);
        assertThat(startsWithin(5000)).containsExactly(300L, 1300L);
    }

    @Test
    void aPausedGateStartsNothingAndResumesWithinItsLimits() {
        QueueSettings settings = fixed(UNLIMITED, 2, 1000, false);
        given(paused(settings));
        add(3, 10);
        assertThat(startsWithin(2500)).isEmpty();
        assertThat(gate.whyClosed().reason()).isEqualTo(Waiting.Reason.PAUSED);
        gate.configure(settings);
        gate.configure(settings);
        assertThat(gate.whyClosed())
                .extracting(Waiting::reason, Waiting::until)
                .containsExactly(Waiting.Reason.INTERVAL, ZERO + 3500);
        assertThat(startsWithin(5000)).containsExactly(2500L, 2500L, 3500L);
    }

    @Test
    void aChangeGrantsNoFreshBurst() {
        given(fixed(UNLIMITED, 2, 1000, false));
        add(7, 10);
        clock.advance(100);
        gate.configure(fixed(UNLIMITED, 3, 2000, false));
        clock.advance(100);
        gate.configure(strict(3, 2000));
        assertThat(startsWithin(9000)).containsExactly(0L, 0L, 100L, 2000L, 2000L, 2100L, 4000L);
    }

    @Test
    void aRestartGrantsNoFreshBurst() {
        QueueSettings settings = fixed(UNLIMITED, 3, 1000, false);
        given(settings);
        add(1, 10);
        clock.advance(300);
        add(1, 10);
        clock.advance(100);
        given(settings);
        gate.recall(List.copyOf(stored));
        add(2, 10);
        assertThat(startsWithin(5000)).containsExactly(0L, 300L, 400L, 1000L);
    }

    @Test
    void tasksOfAnotherReplicaCountAgainstConcurrency() {
        given(concurrency(1));
        Runnable finish = gate.adopt();
        add(1, 10);
        clock.at(ZERO + 700, finish);
        assertThat(startsWithin(5000)).containsExactly(700L);
    }

    @Test
    void aStartThatLeavesLateIsCountedWhenItLeaves() {
        given(strict(1, 1000));
        Gate.Permit late = gate.acquire().await().indefinitely();
        add(1, 10);
        clock.advance(600);
        late.used();
        assertThat(startsWithin(5000)).containsExactly(1600L);
    }

    @Property(seed = "11", tries = 300)
    void noLimitIsEverPassedAndEveryTaskStarts(
            @ForAll long seed,
            @ForAll @IntRange(min = 1, max = 6) int concurrency,
            @ForAll @IntRange(min = 1, max = 8) int cap,
            @ForAll @IntRange(min = 1, max = 1500) int interval,
            @ForAll boolean carryover,
            @ForAll boolean sliding) {
        // jqwik keeps one instance for all tries.
        var test = new GateTest();
        var random = new Random(seed);
        test.given(new QueueSettings("q", concurrency, cap, interval, carryover, sliding, false, UNLIMITED));
        for (int i = 0; i < 60; i++) {
            test.add(1, random.nextInt(2000));
            test.clock.advance(random.nextInt(4) == 0 ? random.nextInt(3000) : 0);
        }
        List<Long> all = test.startsWithin(1_000_000);

        assertThat(all).hasSize(60);
        assertThat(test.mostRunning).isLessThanOrEqualTo(concurrency);
        // A span can hold the end of one fixed window and the start of the next.
        int mostInAnInterval = sliding ? cap : 2 * cap;
        for (int i = mostInAnInterval; i < all.size(); i++) {
            assertThat(all.get(i) - all.get(i - mostInAnInterval)).isGreaterThanOrEqualTo(interval);
        }
    }
}
