package dev.sluice.replicas;

import static dev.sluice.testing.Bodies.chatTask;

import dev.sluice.testing.Call;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.SluiceProcess;
import dev.sluice.testing.StoreKind;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Two replicas on one new database. Each calls the provider under a path of its own, which shows who sent what. */
final class Pair implements AutoCloseable {
    final MockProvider provider = new MockProvider();
    final Map<String, String> store = StoreKind.POSTGRES.fresh();
    final List<SluiceProcess> both = List.of(replica(0), replica(1));

    /** Starts, side by side, whichever are not running. */
    void start() {
        both.stream().filter(replica -> !replica.isAlive()).forEach(SluiceProcess::launch);
        both.forEach(SluiceProcess::awaitReady);
    }

    /** Runs a task to see which replica sends its request. */
    SluiceProcess dispatcher() {
        String model = "probe-" + UUID.randomUUID();
        both.get(0).client().complete(chatTask(model, "Who dispatches?").put("queue", "bulk"));
        return senderOf(provider.calls(model).get(0));
    }

    SluiceProcess otherThan(SluiceProcess replica) {
        return both.get(1 - both.indexOf(replica));
    }

    SluiceProcess senderOf(Call call) {
        return both.get(Integer.parseInt(call.path().substring(1, 2)));
    }

    @Override
    public void close() {
        both.forEach(SluiceProcess::close);
        provider.close();
    }

    private SluiceProcess replica(int number) {
        return new SluiceProcess().with(store).with("OPENAI_BASE_URL", provider.url("/" + number + "/v1"));
    }
}
