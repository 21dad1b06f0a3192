package dev.sluice.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.ManualScheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LogThrottleTest {
    private final ManualScheduler clock = new ManualScheduler(0);
    private final List<String> summaries = new ArrayList<>();
    private final LogThrottle throttle = new LogThrottle(clock, summaries::add);

    @Test
    void aFloodIsCountedAndHidesNoOtherKind() {
        assertThat(IntStream.range(0, 100_000)
                        .filter(i -> throttle.admits("rejected"))
                        .count())
                .isEqualTo(LogThrottle.LINES);
        assertThat(throttle.admits("timeout")).isTrue();

        clock.advance(60_000);

        assertThat(summaries).containsExactly("rejected=" + (100_000 - LogThrottle.LINES));
        assertThat(throttle.admits("rejected")).isTrue();
        clock.advance(60_000);
        assertThat(summaries).hasSize(1);
    }
}
