package dev.sluice.dispatch.lanes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Tier;
import dev.sluice.quota.TenantTurns;
import dev.sluice.store.tasks.Backlog.LaneKey;
import dev.sluice.store.tasks.Backlog.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContendersTest {
    private final TenantTurns tenantTurns = new TenantTurns(() -> 0, () -> 0);
    private final Contenders contenders = new Contenders("q", tenantTurns);
    private final Map<String, LaneOrder> byModel = new HashMap<>();
    private long turns;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void aWalkGivesEachModelsFirstLaneInTheOrderThatASortWould(int seed) {
        var random = new Random(seed);
        List<Lane.Group> groups =
                IntStream.range(0, 5).mapToObj(n -> new Lane.Group(++turns)).toList();
        List<Lane> lanes = new ArrayList<>();
        for (int step = 0; step < 2000; step++) {
            var front = new Position(random.nextInt(3), step);
            int choice = lanes.isEmpty() ? 0 : random.nextInt(4);
            if (choice == 0) {
                int group = random.nextInt(groups.size());
                var key = new LaneKey("q", "g" + group, "m" + random.nextInt(12), Tier.STANDARD);
                var lane = new Lane(key, groups.get(group), front, ++turns);
                lanes.add(lane);
                orderOf(lane).add(lane);
            } else if (choice == 1) {
                Lane lane = lanes.remove(random.nextInt(lanes.size()));
                if (!orderOf(lane).remove(lane)) {
                    byModel.remove(lane.key.model());
                }
            } else {
                takeTurn(lanes.get(random.nextInt(lanes.size())), front);
            }

            List<Lane> walked = new ArrayList<>();
            contenders.walk((lane, model) -> walked.add(lane));

            assertThat(walked)
                    .isEqualTo(byModel.values().stream()
                            .map(LaneOrder::first)
                            .sorted(Lane.ACROSS_MODELS)
                            .toList());
        }
    }

    private void takeTurn(Lane lane, Position front) {
        lane.horizon = front;
        orderOf(lane).move(lane, () -> {
            lane.priority = front.priority();
            lane.turn = ++turns;
            lane.group.turn = turns;
        });
        orderOf(lane).refile(lane);
    }

    private LaneOrder orderOf(Lane lane) {
        return byModel.computeIfAbsent(
                lane.key.model(), first -> new LaneOrder(new ModelLanes(), contenders, () -> tenantTurns));
    }
}
