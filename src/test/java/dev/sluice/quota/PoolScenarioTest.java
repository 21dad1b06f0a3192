package dev.sluice.quota;

import static dev.sluice.quota.SimulatedProvider.Shown.EXACT_RESET;
import static dev.sluice.quota.SimulatedProvider.Shown.NOT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.quota.PoolSimulation.Arrival;
import dev.sluice.quota.SimulatedLimit.Even;
import dev.sluice.quota.SimulatedLimit.Fixed;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Races a pool that is told nothing. {@code -Dseeds=40} tries more timings. */
class PoolScenarioTest {
    private static final int SEEDS = Integer.getInteger("seeds", 3);
    private static final long MINUTE = 60_000;
    private static final double NEARLY_SPENT = 0.02;
    private static final List<Integer> RPMS = List.of(600, 1200, 2400);
    private static final int SUM = 4200;
    private static final long DOWN_AT = 10_000;
    private static final long UP_AT = 30_000;

    private static SteppedStore store;

    @BeforeAll
    static void open() throws IOException {
        store = new SteppedStore(StoreKind.SQLITE);
    }

    @AfterAll
    static void close() {
        store.close();
    }

    @Test
    void threeAccountsRunAtTheirSum() {
        for (int seed = 0; seed < SEEDS; seed++) {
            PoolSimulation sim = threeAccounts(seed, 0).backlog(SUM, Job::small).run();

            assertThat(sim.failedTasks).isZero();
            assertThat((1 - NEARLY_SPENT) * MINUTE / sim.lastArrivalAt()).isBetween(0.98, 1.0);
            assertThat(sim.refusedPart()).isLessThanOrEqualTo(0.002);
        }
    }

    @ParameterizedTest(name = "the account of {0} a minute, and its live calls move on: {1}")
    @CsvSource({"600, true", "1200, false", "2400, true", "2400, false"})
    void whileOneIsDownTheOthersRunAtTheirsAndLiveCallsKeepAway(int down, boolean moveOn) {
        for (int seed = 0; seed < SEEDS; seed++) {
            PoolSimulation sim =
                    threeAccounts(seed, down).backlog(SUM, Job::small).liveCalls(150, MINUTE);
            sim.liveCallsMoveOn = moveOn;
            sim.run();

            long meanwhile =
                    sim.count(each -> each.kind() == Kind.ANSWERED && each.at() >= DOWN_AT && each.at() < UP_AT);
            assertThat(sim.failedTasks).isZero();
            assertThat((double) meanwhile * MINUTE / (UP_AT - DOWN_AT)).isGreaterThan(0.95 * (SUM - down));
            assertThat(sim.failedLiveCalls).isLessThan(moveOn ? 1 : (sim.liveCalls + 99) / 100);
            assertThat(sim.count(each -> each.member().equals("rpm" + down) && each.at() > UP_AT + 6000))
                    .isGreaterThan(down / 4);
        }
    }

    @Test
    void liveCallsAloneFindOutThatAMemberIsDownAndThatItIsBack() {
        PoolSimulation sim = threeAccounts(1, 2400).liveCalls(50, MINUTE);
        sim.liveCallsMoveOn = false;
        sim.run();

        assertThat(sim.failedLiveCalls).isLessThan(sim.liveCalls / 100);
        assertThat(sim.count(each -> each.member().equals("rpm2400") && each.at() > UP_AT + 6000))
                .isGreaterThan(100);
    }

    private static PoolSimulation threeAccounts(long seed, int down) {
        var sim = new PoolSimulation(store, seed);
        for (int rpm : RPMS) {
            sim.member(
                    "rpm" + rpm,
                    sim.provider()
                            .requests(new Even(rpm, MINUTE, NEARLY_SPENT), EXACT_RESET)
                            .hinting(1)
                            .failing((job, now) ->
                                    rpm == down && now >= DOWN_AT && now < UP_AT ? Kind.UNAVAILABLE : null));
        }
        return sim;
    }

    /** An account, with the least pace and the most refusals that two keys of it are held to. */
    enum Account {
        REFILLING(0.99, 0.002),
        FULL_AT_FIRST(0.98, 0.01),
        TOKENS(0.99, 0.002),
        SILENT(0.93, 0.045),
        FEW_AT_ONCE(0.7, 0.05);

        final double pace;
        final double refused;

        Account(double pace, double refused) {
            this.pace = pace;
            this.refused = refused;
        }

        SimulatedProvider limit(SimulatedProvider provider) {
            return switch (this) {
                case REFILLING -> provider.requests(new Even(1200, MINUTE, NEARLY_SPENT), EXACT_RESET);
                case FULL_AT_FIRST -> provider.requests(new Even(1200, MINUTE, 1), EXACT_RESET);
                case TOKENS -> provider.tokens(new Even(240_000, MINUTE, NEARLY_SPENT), EXACT_RESET, job -> 200);
                case SILENT -> provider.requests(new Fixed(20, 1000), NOT);
                case FEW_AT_ONCE -> provider.refusingAbove(10);
            };
        }
    }

    @ParameterizedTest
    @EnumSource
    void twoKeysOfOneAccountCauseFewRefusals(Account account) {
        for (int seed = 0; seed < SEEDS; seed++) {
            PoolSimulation sim = keysOf(account, 2, 3000, seed);

            assertThat(sim.failedTasks).isZero();
            assertThat(sim.refusedPart()).as("refused, seed %d", seed).isLessThan(account.refused);
            double idealMs = account.limit(sim.provider()).idealMs(Collections.nCopies(3000, Job.small()), 500);
            assertThat(idealMs / (sim.lastArrivalAt() + 500))
                    .as("pace, seed %d", seed)
                    .isGreaterThan(account.pace);
        }
    }

    @Test
    void keysThatKeepTakingEachOthersSlotsRestButForOne() {
        PoolSimulation sim = keysOf(Account.FEW_AT_ONCE, 4, 6000, 1);

        assertThat(sim.refusedPart()).isLessThan(0.06);
        assertThat(sim.arrivals.subList(5000, 6000).stream()
                        .map(Arrival::member)
                        .distinct())
                .hasSize(1);
    }

    private static PoolSimulation keysOf(Account account, int keys, int tasks, int seed) {
        var sim = new PoolSimulation(store, seed);
        SimulatedProvider shared = account.limit(sim.provider());
        IntStream.range(0, keys).forEach(key -> sim.member("key" + key, shared));
        return sim.backlog(tasks, Job::small).run();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.15, 0.6})
    void separateAccountsThatAreRefusedTogetherForAWhileAreNotTakenForOne(double refusedPart) {
        var sim = new PoolSimulation(store, 2);
        for (String name : List.of("east", "west")) {
            sim.member(
                    name,
                    Account.SILENT
                            .limit(sim.provider())
                            .failing((job, now) -> now > 25_000 && now < 50_000 && sim.random.nextDouble() < refusedPart
                                    ? Kind.RATE_LIMITED
                                    : null));
        }
        sim.backlog(6000, Job::small).run();

        assertThat(sim.arrivals.subList(5000, 6000).stream()
                        .map(Arrival::member)
                        .distinct())
                .hasSize(2);
    }
}
