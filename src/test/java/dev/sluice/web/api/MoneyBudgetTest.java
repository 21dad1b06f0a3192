package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.MeteredModel.bill;
import static dev.sluice.testing.MeteredModel.capOf;
import static dev.sluice.testing.MeteredModel.prompt;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MeteredModel;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.math.BigDecimal;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@QuarkusTest
class MoneyBudgetTest extends HttpTest {
    private final String group = "/api/groups/" + name;

    @BeforeEach
    void meter() {
        meter(model);
    }

    @Test
    void itShowsWhatIsReservedAndThenExactlyWhatIsSpent() {
        var latch = new Latch();
        provider.on(model, call -> MeteredModel.answer(call).after(latch));
        assertThat(api.get(group).expect(200)).isEqualTo(object("group", name, "budget", null));
        api.put(group, budget(20)).expect(200);
        api.setQueue(name, "budget", object("usd", 5, "per", "month"));
        api.submit(writing(100, 1));

        Call call = provider.awaitCalls(model, 1).get(0);
        BigDecimal most = BigDecimal.valueOf(2L * call.body().length + 8L * MeteredModel.LONGEST_ANSWER, 6);
        assertThat(capOf(call)).isZero();
        assertBalance(api.get(group).expect(200), BigDecimal.ZERO, most);
        assertBalance(api.setQueue(name), BigDecimal.ZERO, most);

        latch.release();
        api.await(id(1), "completed");
        assertBalance(api.get(group).expect(200), billed(), BigDecimal.ZERO);
        assertThat(api.get(group).text()).contains("\"usd\":20,\"per\":null,\"spent\":0.000816,\"reserved\":0,");
        JsonNode queue = api.setQueue(name);
        assertThat(queue.at("/budget/renewsAt").asText()).contains("-01T00:00:00");
        assertThat(api.put("/api/queues/" + name, queue).expect(200)).isEqualTo(queue);
        assertBalance(api.get("/api/groups?" + inQueue).expect(200).at("/items/0"), billed(), BigDecimal.ZERO);
    }

    @Test
    void whatWasSpentCountsBeforeItIsSetAndHoweverItIsChanged() {
        api.complete(writing(1000, 1));
        assertBalance(api.put(group, budget(1)).expect(200), billed(), BigDecimal.ZERO);
        provider.answer(model, Reply.stall());
        api.submit(writing(10, 2));
        provider.awaitCalls(model, 2);
        JsonNode held = api.get(group).expect(200).path("budget");
        api.cancel(id(2));
        eventually(() -> assertThat(api.get(group).json().at("/budget/reserved").asDouble())
                .isZero());

        BigDecimal spent = api.get(group).json().at("/budget/spent").decimalValue();
        assertThat(spent).isGreaterThan(held.path("spent").decimalValue());
        assertBalance(api.put(group, budget(2)).expect(200), spent, BigDecimal.ZERO);
        JsonNode monthly = object("budget", object("usd", 2, "per", "month"));
        assertBalance(api.put(group, monthly).expect(200), spent, BigDecimal.ZERO);
        assertThat(api.put(group, object("budget", null))
                        .expect(200)
                        .path("budget")
                        .isNull())
                .isTrue();
        assertBalance(api.put(group, budget(3)).expect(200), spent, BigDecimal.ZERO);
    }

    @Test
    void aModelWithNoPriceWaitsForOneOnlyUnderABudget() {
        String unpriced = model + "-new";
        api.put(group, budget(1)).expect(200);
        api.submit(chat(unpriced, 1));
        api.complete(chat(unpriced, 2).put("group", name + "-other"));

        assertThat(api.awaitWaiting(inGroup, "no_price").path("detail").asText())
                .contains(unpriced);
        assertThat(api.task(id(1)).at("/waiting/reason").asText()).isEqualTo("no_price");
        assertThat(api.snapshot(inGroup).path("etaSeconds").isNull()).isTrue();
        assertThat(provider.calls(unpriced)).hasSize(1);

        meter(unpriced);
        api.await(id(1), "completed");
    }

    @ParameterizedTest
    @CsvSource({
        "chat, default-, max_tokens",
        "chat, gpt-5-, max_completion_tokens",
        "chat, azure-, max_completion_tokens",
        "responses, default-, max_output_tokens",
        "messages, default-, max_tokens"
    })
    void anAnswerThatTheCapCutsWaitsForMore(String type, String family, String field) {
        String capped = family + name;
        meter(capped);
        ObjectNode task = writing(3000, 1).put("type", type);
        ObjectNode input = task.withObject("input").put("model", capped);
        if (type.equals("responses")) {
            input.put("input", prompt(3000, 1)).remove("messages");
        } else if (type.equals("messages")) {
            input.put("max_tokens", 3500);
        }
        api.put(group, budget(0.01)).expect(200);
        api.submit(task);

        eventually(() -> assertThat(each(api.requests(id(1)), "outcome")).containsExactly("cut_by_budget"));
        api.awaitWaiting(inGroup, "budget");
        Call cut = provider.calls(capped).get(0);
        assertThat(cut.json().path(field).asInt()).isBetween(1200, 1249);
        assertThat(((ObjectNode) cut.json().deepCopy()).<JsonNode>without(field))
                .isEqualTo(input.deepCopy().without(field));
        assertThat(api.task(id(1)).path("status").asText()).isEqualTo("queued");

        api.put(group, budget(1)).expect(200);
        assertThat(api.await(id(1), "completed").path("finishReason").asText()).isEqualTo("stop");
        assertThat(provider.calls(capped))
                .hasSize(2)
                .last()
                .extracting(Call::json)
                .isEqualTo(input);
    }

    @Test
    void theCapIsSharedAmongTheAnswersAskedFor() {
        api.put(group, budget(0.01)).expect(200);
        ObjectNode task = writing(3000, 1);
        task.withObject("input").put("n", 3).putNull("max_tokens");
        api.submit(task);

        assertThat(capOf(provider.awaitCalls(model, 1).get(0))).isBetween(400, 416);
    }

    @Test
    void aCallersOwnCapCompletesItsTaskAsBefore() {
        api.put(group, budget(0.01)).expect(200);
        ObjectNode task = writing(3000, 1);
        task.withObject("input").put("max_tokens", 500);

        assertThat(api.complete(task).path("finishReason").asText()).isEqualTo("length");
    }

    @Test
    void aJobStopsAtItsBudgetAndGoesOnWhenThatIsRaisedDuringTheRun() {
        var job = new JobClient(api, name);
        job.steps(JobClient.step("first", model, "500 {{n}}"), JobClient.step("second", model, "400 {{n}} {{first}}"));
        job.rows("n", "1", "2", "3", "4", "5");
        api.put(job.path(), budget(0.02)).expect(200);
        job.start();

        eventually(() -> assertThat(api.awaitWaiting(job.inGroup(), "budget").path("detail"))
                .asString()
                .contains("could pass"));
        eventually(() -> assertThat(job.read().at("/counts/processing").asInt()).isZero());
        assertThat(billed()).isBetween(new BigDecimal("0.0196"), new BigDecimal("0.02"));
        api.put("/api/groups/" + job.read().path("group").asText(), budget(1)).expectProblem(400, "job");

        api.put(job.path(), budget(1)).expect(200);
        JsonNode done = job.awaitEnd();
        assertThat(done.at("/counts/completed").asInt()).isEqualTo(5);
        assertBalance(done, billed(), BigDecimal.ZERO);
        assertThat(provider.calls(model))
                .filteredOn(call -> !MeteredModel.cuts(call))
                .hasSize(10);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            20                           | budget must
            {}                           | budget.usd is required
            {"usd": -1}                  | budget.usd must
            {"usd": "20"}                | budget.usd must
            {"usd": 1e999999999}         | budget.usd must
            {"usd": 20, "per": "week"}   | budget.per must
            {"usd": 20, "per": ["day"]}  | budget.per must
            {"usd": 20, "eur": 1}        | budget.eur is not
            """)
    void aBadOneIsRefusedAndChangesNothing(String budget, String complaint) {
        JsonNode before = api.setQueue(name, "budget", object("usd", 1));
        byte[] body = ("{\"paused\": true, \"budget\": " + budget + "}").getBytes(UTF_8);

        api.send("PUT", "/api/queues/" + name, Client.JSON, body).expectProblem(400, complaint);

        assertThat(api.setQueue(name)).isEqualTo(before);
    }

    private void meter(String metered) {
        api.put("/api/prices/" + metered, MeteredModel.price()).expect(200);
        provider.on(metered, MeteredModel::answer);
    }

    private ObjectNode writing(int outputTokens, int label) {
        return chat(prompt(outputTokens, label)).put("id", id(label));
    }

    private BigDecimal billed() {
        return bill(provider.calls(model));
    }

    private static JsonNode budget(Number dollars) {
        return object("budget", object("usd", dollars));
    }

    private static void assertBalance(JsonNode owner, BigDecimal spent, BigDecimal reserved) {
        assertThat(owner.at("/budget/spent").decimalValue()).isEqualByComparingTo(spent);
        assertThat(owner.at("/budget/reserved").decimalValue()).isEqualByComparingTo(reserved);
    }
}
