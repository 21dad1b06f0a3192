package dev.sluice.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.task.Refusal;
import dev.sluice.testing.ManualScheduler;
import org.junit.jupiter.api.Test;

class BodyRoomTest {
    private static final long MB = 1 << 20;

    private final ManualScheduler clock = new ManualScheduler(1_800_000_000_000L);
    private final BodyRoom room = BodyRoom.forRequests(clock, 64 * MB);

    private final class Body implements BodyRoom.Guest {
        final BodyRoom.Claim claim;
        long received;
        String state = "waiting";

        Body(long megabytes) {
            claim = room.claim(this, megabytes * MB);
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
        public long moved() {
            return received;
        }

        @Override
        public void admit() {
            state = "admitted";
        }

        @Override
        public void refuse(Refusal refusal) {
            state = String.valueOf(refusal.status());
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
    void aCallThatWaitsForItsModelHoldsOneCopyUntilItEnds() {
        Body call = new Body(20).sendsEachSecond(20 * MB, 1);
        call.claim.arrived();
        var fitsBeside = new Body(10);
        var tooLarge = new Body(4);
        assertThat(fitsBeside.state).isEqualTo("waiting");

        fitsBeside.sendsEachSecond(MB / 4, 30);
        assertThat(fitsBeside.state).isEqualTo("admitted");
        assertThat(tooLarge.state).isEqualTo("waiting");

        call.claim.release();
        clock.advance(0);
        assertThat(call.state).isEqualTo("admitted");
        assertThat(tooLarge.state).isEqualTo("admitted");
    }
}
