package dev.sluice.web.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.support.ApiError;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.testing.ManualScheduler;
import org.junit.jupiter.api.Test;

class SlowClientGuardTest {
    private static final long MB = 1 << 20;

    private final ManualScheduler clock = new ManualScheduler(1_800_000_000_000L);
    /** Large requests may hold 64 MB of it. */
    private final MemoryBudget memory = new MemoryBudget(clock, 342 * MB);

    private final SlowClientGuard guard = new SlowClientGuard(clock);

    private final class Body implements SlowClientGuard.Client {
        final SlowClientGuard.Transfer transfer;
        boolean isBottleneck = true;
        long received;
        String state = "waiting";

        Body(long megabytes) {
            transfer = guard.watch(this, memory.claim(Use.REQUESTS), SlowClientGuard.LONGEST_WAIT_MS);
            if (transfer.hold(SlowClientGuard.REQUEST_COPIES * megabytes * MB, this::admit)) {
                admit();
            }
            clock.advance(0);
        }

        Body sendsEachSecond(long bytes, int seconds) {
            for (int i = 0; i < seconds; i++) {
                received += bytes;
                clock.advance(1000);
            }
            return this;
        }

        @Override
        public long bytesMoved() {
            return received;
        }

        @Override
        public boolean isBottleneck() {
            return isBottleneck;
        }

        private void admit() {
            state = "admitted";
        }

        @Override
        public void refuse(ApiError error) {
            state = String.valueOf(error.status());
        }
    }

    @Test
    void aTrickleKeepsItsTurnOnlyWhileNobodyWaits() {
        Body trickle = new Body(20).sendsEachSecond(100, 600);
        assertThat(trickle.state).isEqualTo("admitted");

        var next = new Body(1);
        trickle.sendsEachSecond(100, 1);

        assertThat(trickle.state).isEqualTo("408");
        assertThat(next.state).isEqualTo("admitted");
    }

    @Test
    void aSlowButSteadyBodyKeepsItsTurnAndTheNextGetsAnAnswer() {
        var steady = new Body(20);
        var next = new Body(1);

        steady.sendsEachSecond(MB / 16, 59);
        assertThat(next.state).isEqualTo("waiting");
        steady.sendsEachSecond(MB / 16, 2);

        assertThat(steady.state).isEqualTo("admitted");
        assertThat(next.state).isEqualTo("503");
    }

    @Test
    void aCallerWhoNeverReadsItsAnswerLosesTheMemoryOfItsRequest() {
        Body call = new Body(20).sendsEachSecond(20 * MB, 1);
        call.transfer.arrived(call);
        var next = new Body(20);

        clock.advance(15_000);

        assertThat(call.state).isEqualTo("408");
        assertThat(next.state).isEqualTo("admitted");
    }

    @Test
    void aCallThatWaitsForItsModelHoldsOneCopyUntilItEnds() {
        Body call = new Body(20).sendsEachSecond(20 * MB, 1);
        call.transfer.arrived(call);
        call.isBottleneck = false;
        var fitsBeside = new Body(10);
        var tooLarge = new Body(4);
        assertThat(fitsBeside.state).isEqualTo("waiting");

        fitsBeside.sendsEachSecond(MB / 4, 30);
        assertThat(fitsBeside.state).isEqualTo("admitted");
        assertThat(tooLarge.state).isEqualTo("waiting");

        call.transfer.end();
        clock.advance(0);
        assertThat(call.state).isEqualTo("admitted");
        assertThat(tooLarge.state).isEqualTo("admitted");
    }
}
