package dev.sluice.dispatch;

import static dev.sluice.testing.Bodies.object;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.dispatch.lanes.LaneSearch;
import dev.sluice.lifecycle.TenantPatch;
import dev.sluice.model.Tenant;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.MeteredModel;
import dev.sluice.testing.Reply;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Two tenants of weights 1 and 3 compete. */
class TenantSharesTest {
    private static final Tenant LIGHT = new Tenant("light");
    private static final Tenant HEAVY = new Tenant("heavy");
    private static final long AMPLE = 100_000_000;
    private static final int TOKENS_A_MINUTE = 200_000;

    /** Until then, nothing is known of the quota. */
    private static final Duration LEARNING = ofSeconds(15);

    private record Served(long at, boolean light, long tokens) {}

    private final DispatchRig rig = new DispatchRig();
    private final Random random = new Random(Long.getLong("seed", 1));
    private final List<Served> served = new CopyOnWriteArrayList<>();

    @BeforeEach
    void makeTenants() {
        rig.store
                .write(new TenantPatch(LIGHT, Json.bytes(object("weight", 1)))::apply)
                .await()
                .indefinitely();
        rig.store
                .write(new TenantPatch(HEAVY, Json.bytes(object("weight", 3)))::apply)
                .await()
                .indefinitely();
        rig.latencyMs = call -> 200 + random.nextInt(600);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void requestsAreSharedByWeightWhateverTheGroupsPrioritiesAndSizes() {
        limit(300, AMPLE);
        add(
                LIGHT,
                200,
                () -> 2000,
                task -> task.put("group", "g" + random.nextInt(9)).put("priority", 1));
        add(HEAVY, 400, () -> 10, task -> {});

        rig.begin().runFor(LEARNING.plus(ofMinutes(1)));

        assertShared(request -> 1, 300);
    }

    @ParameterizedTest(name = "{0} tokens against {1}, in the {2}")
    @CsvSource({"4000, 400, prompt", "200, 3000, prompt", "2500, 400, answer", "200, 2500, answer"})
    void tokensAreSharedByWeightWhenTheyAreWhatIsShort(int lightTokens, int heavyTokens, String part) {
        limit(10_000, TOKENS_A_MINUTE);
        rig.begin();
        addTokens(LIGHT, TOKENS_A_MINUTE, lightTokens, part);
        addTokens(HEAVY, 5 * TOKENS_A_MINUTE / 2, heavyTokens, part);

        rig.runFor(LEARNING.plus(ofMinutes(2)));

        assertShared(Served::tokens, 2 * TOKENS_A_MINUTE);
    }

    private void addTokens(Tenant tenant, int inAll, int usual, String part) {
        IntSupplier size = () -> usual / 2 + random.nextInt(usual);
        if (part.equals("answer")) {
            add(tenant, inAll / usual, size, task -> {});
        } else {
            add(
                    tenant,
                    inAll / usual,
                    () -> 10,
                    task -> ((ObjectNode) task.at("/input/messages/0"))
                            .put("content", tenant.name() + " the".repeat(size.getAsInt())));
        }
    }

    @Test
    void liveCallsCountTowardsTheShare() {
        limit(300, AMPLE);
        add(HEAVY, 400, () -> 10, task -> {});
        rig.begin();
        for (int caller = 0; caller < 20; caller++) {
            rig.keepCalling(
                    LIGHT,
                    Bodies.chatTask(DispatchRig.MODEL, MeteredModel.prompt(10, LIGHT.name()))
                            .get("input"));
        }

        rig.runFor(LEARNING.plus(ofMinutes(1)));

        assertShared(request -> 1, 300);
    }

    @Test
    void aShareThatIsNotUsedGoesToTheOthersAndIsNotSavedUp() {
        limit(300, AMPLE);
        add(LIGHT, 400, () -> 10, task -> {});
        rig.begin().runFor(LEARNING.plus(ofSeconds(20)));
        assertThat(since(LEARNING)).hasSizeGreaterThanOrEqualTo(98);

        Duration joined = Duration.ofMillis(rig.now());
        add(HEAVY, 200, () -> 10, task -> {});
        rig.runFor(ofSeconds(8));

        assertThat(since(joined).stream().filter(Served::light).count()).isCloseTo(10, within(2L));
    }

    @ParameterizedTest(name = "over {0} models")
    @ValueSource(ints = {1, 9})
    void aQueuesStartsAreSharedByWeight(int models) {
        limit(AMPLE, AMPLE);
        rig.setQueue("bulk", "concurrency", 1);
        add(
                LIGHT,
                100,
                () -> 10,
                task -> task.put("priority", 1).withObject("input").put("model", "m" + random.nextInt(models)));
        add(HEAVY, 150, () -> 10, task -> task.withObject("input").put("model", "m0"));

        rig.begin().runUntil(ofMinutes(2), () -> since(LEARNING).size() == 100);

        assertThat(since(LEARNING).stream().filter(Served::light).count()).isCloseTo(25, within(3L));
    }

    @Test
    void tenantsOfASlowQueueTakeSingleTurnsBesideAFastOne() {
        limit(AMPLE, AMPLE);
        rig.latencyMs = call -> 50;
        rig.setQueue("bulk", "concurrency", 1);
        rig.setQueue("fast", "concurrency", 50);
        add(LIGHT, 40, () -> 10, task -> {});
        add(HEAVY, 120, () -> 10, task -> {});
        rig.add(IntStream.range(0, 4000)
                .mapToObj(i -> Bodies.chatTask("another", "fast").put("queue", "fast"))
                .toList());

        rig.begin().runUntil(ofMinutes(1), () -> served.size() == 4160);

        String order = rig.arrivals.stream()
                .filter(arrival -> !arrival.prompt().equals("fast"))
                .map(arrival -> arrival.prompt().contains(LIGHT.name()) ? "l" : "h")
                .collect(joining());
        assertThat(order).doesNotContain("ll", "hhhhh");
    }

    @Test
    void moreGroupsThanFitInMemoryKeepNoOtherTenantWaiting() {
        limit(AMPLE, AMPLE);
        rig.setQueue("bulk", "paused", true, "concurrency", 1);
        rig.begin();
        add(
                LIGHT,
                LaneSearch.MOST_LANES + 1000,
                () -> 10,
                task -> task.put("group", "g" + random.nextLong()).put("priority", 1));
        add(HEAVY, 3, () -> 10, task -> {});

        rig.setQueue("bulk", "paused", false);
        rig.runUntil(ofMinutes(1), () -> served.size() == 6);

        assertThat(served).filteredOn(request -> !request.light).hasSize(3);
    }

    private void assertShared(ToLongFunction<Served> amount, long allowed) {
        double all = (double) since(LEARNING).stream().mapToLong(amount).sum();
        double light = (double)
                since(LEARNING).stream().filter(Served::light).mapToLong(amount).sum();
        assertThat(light / all).isCloseTo(0.25, within(0.03));
        assertThat(all).isGreaterThanOrEqualTo(0.98 * (double) allowed);
    }

    private List<Served> since(Duration time) {
        return served.stream().filter(request -> request.at >= time.toMillis()).toList();
    }

    private void add(Tenant tenant, int count, IntSupplier answerTokens, Consumer<ObjectNode> change) {
        List<ObjectNode> tasks = IntStream.range(0, count)
                .mapToObj(i ->
                        Bodies.chatTask(DispatchRig.MODEL, MeteredModel.prompt(answerTokens.getAsInt(), tenant.name())))
                .toList();
        tasks.forEach(change);
        rig.add(tasks, tenant.stored("app"));
    }

    /** The provider admits a request whose prompt fits, and charges its answer too. */
    private void limit(long requestsAMinute, long tokensAMinute) {
        var requests = new MinuteLimit(requestsAMinute);
        var tokens = new MinuteLimit(tokensAMinute);
        rig.answer(call -> {
            Reply reply = admit(call, requests, tokens);
            requests.announce(reply, "requests");
            tokens.announce(reply, "tokens");
            return reply;
        });
    }

    private Reply admit(Call call, MinuteLimit requests, MinuteLimit tokens) {
        long used = MeteredModel.tokensOf(call);
        boolean hasRequest = requests.has(1, rig.now());
        if (!tokens.has(MeteredModel.input(call), rig.now()) || !hasRequest) {
            return Reply.error(429, "rate_limit_exceeded", "Slow down.");
        }
        requests.level--;
        tokens.level -= (double) used;
        served.add(new Served(rig.now(), call.prompt().contains(LIGHT.name()), used));
        return Reply.of(200, MeteredModel.body(call, "Words."));
    }
}
