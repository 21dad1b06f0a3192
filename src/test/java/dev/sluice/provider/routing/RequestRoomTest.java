package dev.sluice.provider.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.provider.transport.Footprint;
import dev.sluice.support.MemoryBudget;
import dev.sluice.testing.ManualScheduler;
import org.junit.jupiter.api.Test;

class RequestRoomTest {
    private static final long HEAP = 128 << 20;

    private final MemoryBudget memory = new MemoryBudget(new ManualScheduler(0), HEAP);

    @Test
    void socketsEndBeforeOpenFilesDoAndOneModelLeavesSomeToOthers() {
        var room = new RequestRoom(memory, 640);

        int ofFirst = fill(room, Footprint.ALONE);
        int ofSecond = fill(room, Footprint.ALONE);

        assertThat(ofSecond).isPositive();
        assertThat(ofFirst + ofSecond).isEqualTo(640);
        assertThat(room.check(Footprint.ALONE, 0).detail()).contains("open files");
        room.leave(Footprint.ALONE);
        assertThat(room.check(Footprint.ALONE, 0)).isNull();
    }

    @Test
    void requestsThatShareSocketsEndWithTheMemoryOfTasks() {
        long forTasks = memory.claim(MemoryBudget.Use.TASKS).room();
        var stream = new Footprint(1, 8 << 10);
        var room = new RequestRoom(memory, 640);

        int ofFirst = fill(room, stream);
        int ofSecond = fill(room, stream);

        assertThat(ofSecond).isPositive();
        assertThat((ofFirst + ofSecond) * stream.bytes()).isEqualTo(forTasks);
        assertThat(room.check(stream, 0).detail()).contains("memory");
    }

    @Test
    void tasksThatHaveFilledTheBudgetCanStillAsk() {
        MemoryBudget.Claim tasks = memory.claim(MemoryBudget.Use.TASKS);
        tasks.set(tasks.room());

        long bytes = fill(new RequestRoom(memory, 10_000), Footprint.ALONE) * Footprint.ALONE.bytes();

        assertThat(bytes).isBetween(HEAP / 8, HEAP / 7);
    }

    /** Returns how many requests to one more model fit. */
    private static int fill(RequestRoom room, Footprint request) {
        int inFlight = 0;
        for (; room.check(request, inFlight) == null; inFlight++) {
            room.enter(request);
        }
        return inFlight;
    }
}
