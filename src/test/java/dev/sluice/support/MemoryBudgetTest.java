package dev.sluice.support;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.testing.ManualScheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MemoryBudgetTest {
    private static final long MB = 1 << 20;

    private final ManualScheduler clock = new ManualScheduler(1_800_000_000_000L);
    private final MemoryBudget memory = new MemoryBudget(clock, 256 * MB);

    private final class Holder {
        final MemoryBudget.Claim claim;
        long bytes;
        boolean waits;

        Holder(Use use) {
            claim = memory.claim(use);
        }

        Holder wants(long total) {
            Runnable granted = () -> {
                bytes = total;
                waits = false;
            };
            waits = true;
            if (claim.resize(total, granted)) {
                granted.run();
            }
            clock.advance(0);
            return this;
        }

        void finishes() {
            bytes = 0;
            claim.release();
            clock.advance(0);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void bodiesOfUnknownSizeAllFinishAndOverdrawByOneAtMost(long seed) {
        var random = new Random(seed);
        long largest = 64 * MB;
        List<Holder> open = new ArrayList<>(
                IntStream.range(0, 500).mapToObj(n -> new Holder(Use.ANSWERS)).toList());

        while (!open.isEmpty()) {
            List<Holder> able = open.stream().filter(holder -> !holder.waits).toList();
            assertThat(able).as("someone can go on").isNotEmpty();
            Holder next = able.get(random.nextInt(able.size()));
            if (next.bytes == largest || random.nextInt(20) == 0) {
                next.finishes();
                open.remove(next);
            } else {
                next.wants(Math.min(largest, Math.max(MB / 16, 2 * next.bytes)));
            }
            long reservesAndCommon = (4 + 8 + 80) * MB;
            assertThat(open.stream().mapToLong(holder -> holder.bytes).sum())
                    .isLessThanOrEqualTo(reservesAndCommon + largest + MB);
        }
    }

    @Test
    void callersWhoHoldAllTheyMayLeaveTheOtherUsesTheirReserves() {
        for (Use use : List.of(Use.RESPONSES, Use.RELAYED, Use.REQUESTS)) {
            IntStream.range(0, 300).forEach(n -> new Holder(use).wants(2 * MB));
        }

        assertThat(memory.claim(Use.TASKS).room()).isEqualTo(32 * MB);
        assertThat(List.of(4 * MB, 4 * MB)).noneMatch(bytes -> new Holder(Use.ANSWERS).wants(bytes).waits);
        assertThat(new Holder(Use.RESPONSES).wants(MB).waits).isFalse();
        assertThat(new Holder(Use.RESPONSES).wants(2 * MB).waits).isTrue();
    }

    @Test
    void aLineIsServedInOrderUntilItStandsStillAndThenTheNewestCallerGoesFirst() {
        Holder first = new Holder(Use.RESPONSES).wants(40 * MB);
        Holder second = new Holder(Use.RESPONSES).wants(40 * MB);
        Holder third = new Holder(Use.RESPONSES).wants(40 * MB);
        first.finishes();
        assertThat(List.of(second.waits, third.waits)).containsExactly(false, true);

        clock.advance(10_000);
        Holder older = new Holder(Use.RESPONSES).wants(MB);
        Holder newest = new Holder(Use.RESPONSES).wants(40 * MB);
        older.wants(40 * MB);
        second.finishes();

        assertThat(List.of(newest.waits, older.waits, third.waits)).containsExactly(false, true, true);
    }

    @Test
    void theCacheMakesWay() {
        MemoryBudget.Claim cache = memory.claim(Use.CACHE);
        cache.set(cache.room());
        memory.whenScarce(cache::release);

        new Holder(Use.ANSWERS).wants(8 * MB);

        assertThat(new Holder(Use.ANSWERS).wants(8 * MB).waits).isFalse();
    }
}
