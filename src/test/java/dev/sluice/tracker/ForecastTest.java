package dev.sluice.tracker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.sluice.model.Counts;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tier;
import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.quota.facts.Allowance;
import dev.sluice.quota.facts.Outlook;
import dev.sluice.store.SavedState;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.store.tasks.LaneSizes.Size;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Patience;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import dev.sluice.tracker.Paces.Pace;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Queues and groups that share a model whose allowance is spent, and refills by ten requests a second. */
class ForecastTest {
    private static final Outlooks SPENT = new Outlooks(Map.of(
            "m", new Outlook("p", List.of(new Allowance(0, 600, 60_000, Allowance.EVENLY)), List.of(), false)));
    private static final Waiting RATIONED = new Waiting(Reason.RATE_LIMIT, 1, "");
    private static final Pace BURST = new Pace(70, 0, 0);

    @Test
    void groupsTakeTurnsAndAHigherPriorityGoesFirst() {
        var queue = queue(
                QueueSettings.open("q"),
                lane("q", "urgent", 1, 100),
                lane("q", "small", 0, 200),
                lane("q", "large", 0, 1000));
        var forecast = new Forecast(
                0, List.of(queue), SPENT, new Waits(Map.of(new Waits.Key("q", "m"), RATIONED)), tenant -> 1);

        assertThat(Stream.of("urgent", "small", "large").map(group -> seconds(forecast, new Scope(null, group))))
                .containsExactly(10.0, 50.0, 130.0);
        assertThat(seconds(forecast, Scope.ALL)).isEqualTo(130);
    }

    @Test
    void anotherTenantTakesItsWeightsShareWhateverItsGroups() {
        var heavy = new Tenant("heavy");
        var queue = queue(
                QueueSettings.open("q"),
                lane("q", "a", 1, 500),
                lane("q", "b", 1, 500),
                lane("q", heavy.stored("c"), 0, 300));
        var waits = new Waits(Map.of(new Waits.Key("q", "m"), RATIONED));
        var forecast = new Forecast(0, List.of(queue), SPENT, waits, tenant -> tenant.equals(heavy) ? 3 : 1);

        assertThat(seconds(forecast, Scope.of(heavy))).isEqualTo(40);
        assertThat(seconds(forecast, Scope.of(Tenant.DEFAULT))).isEqualTo(130);
    }

    @Test
    void aSlowQueueSetsTheEndOfAllAndTakesLittleFromAFastOne() {
        var slow = queue(new QueueSettings("slow", -1, 1, 1000, false, false, false, -1), lane("slow", "", 0, 5000));
        var fast = queue(QueueSettings.open("fast"), lane("fast", "", 0, 900));
        var waits = new Waits(Map.of(
                new Waits.Key("slow", "m"),
                new Waiting(Reason.INTERVAL, 1000, ""),
                new Waits.Key("fast", "m"),
                RATIONED));
        var forecast = new Forecast(0, List.of(slow, fast), SPENT, waits, tenant -> 1);

        assertThat(seconds(forecast, new Scope("fast", null))).isCloseTo(100, withinPercentage(1));
        assertThat(seconds(forecast, new Scope("slow", null))).isEqualTo(5000);
        assertThat(seconds(forecast, Scope.ALL)).isEqualTo(5000);
    }

    @Test
    void aPoolsMembersAddUpEachUnderItsTightestLimit() {
        var tenASecond = new Allowance(0, 600, 60_000, Allowance.EVENLY);
        var fiveASecond = new Allowance(0, 300, 60_000, Allowance.EVENLY);
        var onceADay = new Allowance(400, 1000, 86_400_000, 86_400_000);
        Outlook pool = Outlook.ofPool(List.of(
                new Outlook("a", List.of(tenASecond), List.of(fiveASecond), false),
                new Outlook("b", List.of(tenASecond, onceADay), List.of(), false)));
        var queue = queue(QueueSettings.open("q"), lane("q", "", 0, 1000));
        var waits = new Waits(Map.of(new Waits.Key("q", "m"), RATIONED));

        // One member runs dry after 400, and the other takes the remaining 600 at five a second.
        assertThat(seconds(
                        new Forecast(0, List.of(queue), new Outlooks(Map.of("m", pool)), waits, tenant -> 1),
                        Scope.ALL))
                .isCloseTo(120, withinPercentage(0.1));
    }

    @ParameterizedTest
    @EnumSource
    void aReplicaThatDoesNotDispatchGoesByTheMemos(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            world.write(tx -> {
                IntStream.range(0, 300).forEach(i -> SteppedStore.add(tx, i < 50 ? "few" : "", "text", null));
                SavedState.save(tx.sql(), Outlooks.SAVED_AS, SPENT.toJson());
                SavedState.save(
                        tx.sql(), Waits.SAVED_AS, new Waits(Map.of(new Waits.Key("bulk", "m"), RATIONED)).toJson());
                return true;
            });
            var tracker = new Tracker(world.store, world, () -> null, () -> null);

            assertThat(Stream.of(Scope.ALL, new Scope(null, "few"))
                            .map(scope -> tracker.snapshot(scope, 0).await().atMost(Patience.LIMIT))
                            .map(snapshot -> Json.tree(Json.bytes(snapshot))
                                    .path("etaSeconds")
                                    .asInt()))
                    .containsExactly(30, 10);
        }
    }

    private static double seconds(Forecast forecast, Scope scope) {
        return forecast.seconds(scope, Counts.NONE, BURST).orElseThrow();
    }

    private static Size lane(String queue, String group, int priority, long tasks) {
        return new Size(new LaneKey(queue, group, "m", Tier.STANDARD), priority, TaskType.CHAT, tasks);
    }

    private static Forecast.Queue queue(QueueSettings settings, Size... lanes) {
        return new Forecast.Queue(
                settings,
                Counts.NONE.plus(
                        Status.QUEUED, Stream.of(lanes).mapToLong(Size::tasks).sum()),
                BURST,
                List.of(lanes));
    }
}
