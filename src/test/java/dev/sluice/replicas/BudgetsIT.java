package dev.sluice.replicas;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.chatTask;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.MeteredModel.bill;
import static dev.sluice.testing.MeteredModel.capOf;
import static dev.sluice.testing.MeteredModel.prompt;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Client;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MeteredModel;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SluiceProcess;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** A tenant's tasks and live calls on two replicas, against the provider's own bill. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BudgetsIT {
    private static final String OPERATOR = "operator-0123456789abcdef";
    private static final String CHAT = "/v1/chat/completions";
    private static final BigDecimal NEARLY_ALL = new BigDecimal("0.98");

    private final Pair pair = new Pair();
    private final MockProvider provider = pair.provider;
    private SluiceProcess dispatcher;
    private SluiceProcess standby;
    private Client operator;
    private String key;

    /** This test's tenant and model. */
    private String name;

    @BeforeAll
    void start() {
        pair.both.forEach(replica -> replica.with("SLUICE_API_KEYS", OPERATOR));
        pair.start();
        pair.both.get(0).client().withKey(OPERATOR).complete(chatTask("first", "Who dispatches?"));
        dispatcher = pair.senderOf(provider.calls("first").get(0));
        standby = pair.otherThan(dispatcher);
        operator = standby.client().withKey(OPERATOR);
    }

    @BeforeEach
    void createTenant() {
        name = "t" + UUID.randomUUID().toString().substring(0, 8);
        provider.on(name, MeteredModel::answer);
        operator.put("/api/prices/" + name, MeteredModel.price()).expect(200);
        operator.put("/api/tenants/" + name, object()).expect(200);
        key = operator.post("/api/tenants/" + name + "/keys", object("name", "app"))
                .json()
                .path("key")
                .asText();
        eventually(() -> on(dispatcher).get("/api/me").expect(200));
    }

    @AfterAll
    void stop() {
        pair.close();
    }

    @Test
    void aSpentTenantIsRefusedOnEveryReplicaAndOthersGoOn() {
        on(standby).post(CHAT, asking(500, "before")).expect(200);
        assertThat(setBudget("0.01").path("spent").decimalValue()).isEqualByComparingTo(billed());

        JsonNode cut = on(standby).post(CHAT, asking(2000, "long")).expect(200);
        assertThat(cut.at("/choices/0/finish_reason").asText()).isEqualTo("length");
        for (SluiceProcess replica : pair.both) {
            Answer refused = on(replica).post(CHAT, asking(10, "late"));
            assertThat(refused.expect(429).at("/error/code").asText()).isEqualTo("insufficient_quota");
            assertThat(refused.header("x-should-retry")).isEqualTo("false");
        }
        assertThat(provider.calls(name)).hasSize(2);
        assertThat(on(standby)
                        .post(CHAT, chatInput("unpriced", "Hello"))
                        .expect(403)
                        .at("/error/code")
                        .asText())
                .isEqualTo("no_price");
        on(standby).get("/v1/models").expect(200);
        String waiting = on(standby).submit(task(10, "waits"));
        assertThat(on(standby)
                        .awaitWaiting("queue=bulk", "budget")
                        .path("detail")
                        .asText())
                .contains("tenant " + name);
        operator.complete(task(10, "another's"));
        operator.post(CHAT, asking(10, "another's")).expect(200);

        setBudget("1");
        on(standby).await(waiting, "completed");
        on(dispatcher).post(CHAT, asking(10, "again")).expect(200);
    }

    @Test
    void aCallWaitsForReservationsAndThenGoesAheadOfTheBacklog() {
        var latch = new Latch();
        provider.on(name, call -> MeteredModel.answer(call).after(latch));
        setBudget("0.03");
        on(standby).submitAll(IntStream.range(0, 3).mapToObj(i -> task(10, i)).toList());
        provider.awaitCalls(name, 1);

        CompletableFuture<Answer> live = inBackground(() -> on(standby).post(CHAT, asking(10, "live")));
        eventually(() -> assertThat(wantedUntil()).isPositive());
        latch.release();

        live.join().expect(200);
        on(standby).awaitCount("queue=bulk", "completed", 3);
        assertThat(provider.prompts(name).get(1)).endsWith("live");
    }

    @Test
    void aCallWhoseCapIsRefusedIsSentWithTheOtherField() {
        provider.on(
                name,
                call -> call.json().has("max_tokens")
                        ? Reply.error(400, "unsupported_parameter", "Unsupported parameter: 'max_tokens'.")
                        : MeteredModel.answer(call));
        setBudget("0.01");

        on(standby).post(CHAT, asking(10, "live")).expect(200);

        assertThat(provider.calls(name)).hasSize(2).last().matches(call -> capOf(call) > 0);
    }

    @Test
    void aResponseThatGoesOnInTheBackgroundCountsAsAllThatItReserved() {
        provider.answer(name, Reply.of(200, object("id", "resp_1", "object", "response", "status", "queued")));
        setBudget("1");

        on(standby)
                .post("/v1/responses", object("model", name, "input", "Think.", "background", true))
                .expect(200);

        eventually(() -> assertThat(budget().path("spent").asDouble()).isBetween(0.032, 0.033));
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void itIsUsedUpAndNeverPassedThoughTheDispatcherIsKilled() {
        var random = new Random(1);
        setBudget("0.3");
        on(standby)
                .submitAll(IntStream.range(0, 200)
                        .mapToObj(i -> task(300 + random.nextInt(1200), i))
                        .map(task -> random.nextBoolean() ? task : capped(task))
                        .toList());
        spendItAll(pair.both);
        assertThat(billed()).isBetween(new BigDecimal("0.3").multiply(NEARLY_ALL), new BigDecimal("0.3"));
        assertThat(budget().path("spent").decimalValue()).isEqualByComparingTo(billed());

        provider.on(name, call -> pair.senderOf(call) == dispatcher ? Reply.stall() : MeteredModel.answer(call));
        int before = provider.calls(name).size();
        // The tasks would reserve all of the raise, and the call would wait for answers that never come.
        operator.setQueue("bulk", "paused", true);
        setBudget("0.7");
        CompletableFuture<Answer> lost = inBackground(() -> on(dispatcher).post(CHAT, asking(3000, "lost")));
        eventually(() -> assertThat(provider.prompts(name)).contains(prompt(3000, "lost")));
        operator.setQueue("bulk", "paused", false);
        provider.awaitCalls(name, before + 2);
        dispatcher.kill();
        spendItAll(List.of(standby));

        assertThat(lost).isCompletedExceptionally();
        assertThat(provider.calls(name)).last().extracting(pair::senderOf).isSameAs(standby);
        assertThat(budget().path("spent").decimalValue()).isBetween(billed(), new BigDecimal("0.7"));
    }

    /** Makes live calls side by side on each replica until they are refused, and waits for the tasks to stop too. */
    private void spendItAll(List<SluiceProcess> replicas) {
        IntStream.range(0, 4)
                .mapToObj(caller -> inBackground(() -> {
                    Answer answer;
                    do {
                        answer = on(replicas.get(caller % replicas.size())).post(CHAT, asking(700, "live"));
                    } while (answer.status() == 200 || answer.status() == 503);
                    return answer.expect(429).at("/error/code").asText();
                }))
                .toList()
                .forEach(code -> assertThat(code.join()).isEqualTo("insufficient_quota"));
        eventually(() -> {
            assertThat(on(standby).snapshot("queue=bulk").at("/waiting/detail").asText())
                    .contains("could pass");
            assertThat(budget().path("reserved").asDouble()).isZero();
        });
    }

    private Client on(SluiceProcess replica) {
        return replica.client().withKey(key);
    }

    private JsonNode setBudget(String dollars) {
        return operator.put("/api/tenants/" + name, object("budget", object("usd", new BigDecimal(dollars))))
                .expect(200)
                .path("budget");
    }

    private JsonNode budget() {
        return on(standby).get("/api/me").expect(200).path("budget");
    }

    private long wantedUntil() throws SQLException {
        try (Connection connection = Postgres.connect(pair.store.get("SLUICE_DATABASE_URL"));
                PreparedStatement query =
                        connection.prepareStatement("SELECT wanted_until FROM budgets WHERE name = ?")) {
            query.setString(1, name);
            try (ResultSet row = query.executeQuery()) {
                return row.next() ? row.getLong(1) : 0;
            }
        }
    }

    private BigDecimal billed() {
        return bill(provider.calls(name));
    }

    private JsonNode asking(int outputTokens, String label) {
        return chatInput(name, prompt(outputTokens, label));
    }

    private ObjectNode task(int outputTokens, Object label) {
        return chatTask(name, prompt(outputTokens, label)).put("queue", "bulk");
    }

    private static ObjectNode capped(ObjectNode task) {
        task.withObject("input").put("max_tokens", 1500);
        return task;
    }
}
