package dev.sluice.callback;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Delivery;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BackoffTest {
    private static final long FINISHED = 1_000_000;
    private static final Delivery FIRST = new Delivery(1, 1, FINISHED, 0, 0, null);

    @Test
    void doublesUpToAnHourAndGivesUpAfterThreeDays() {
        for (int seed = 0; seed < 200; seed++) {
            var random = new Random(seed);
            long least = 1000;
            Delivery delivery = after(FIRST, 0, random);
            while (delivery.dueAt() > 0) {
                assertThat(delivery.dueAt() - delivery.lastAttemptAt()).isBetween(least, least * 5 / 4);
                least = Math.min(2 * least, 3_600_000);
                delivery = after(delivery, 0, random);
            }
            assertThat((delivery.lastAttemptAt() - FINISHED) / 3_600_000.0).isBetween(72.0, 73.25);
            assertThat(delivery.error()).isNotNull();
        }
    }

    @Test
    void followsRetryAfterUpToAnHour() {
        assertThat(after(FIRST, 60_000, new Random(1)).dueAt() - FINISHED).isBetween(60_000L, 75_000L);
        assertThat(after(FIRST, Long.MAX_VALUE, new Random(1)).dueAt() - FINISHED)
                .isBetween(3_600_000L, 4_500_000L);
    }

    @Test
    void keepsTryingWhenTheDaysPassedWithoutAnAttempt() {
        var random = new Random(1);
        Delivery delivery = new Delivery(1, 1, FINISHED + Backoff.GIVE_UP_MS, 0, 0, null);
        while (delivery.dueAt() > 0) {
            delivery = after(delivery, 0, random);
        }
        assertThat(delivery.attempts()).isEqualTo(20);
    }

    private static Delivery after(Delivery delivery, long retryAfterMs, Random random) {
        return Backoff.after(
                delivery, FINISHED, new CallbackClient.Result(503, "No.", retryAfterMs), delivery.dueAt(), random);
    }
}
