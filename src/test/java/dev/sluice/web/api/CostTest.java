package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.JobClient.step;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.Reply;
import dev.sluice.testing.Scrape;
import io.quarkus.test.junit.QuarkusTest;
import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@QuarkusTest
class CostTest extends HttpTest {
    /** At this, one of {@link Echo}'s answers costs $0.000038. */
    private static final String PLAIN = "{'input':2,'output':8}";

    private static final String FULL = """
            {'input':2,'cachedInput':0.5,'cacheWrite':2.5,'cacheWrite1h':4,'output':8,'flex':0.5,'batch':0.6,
             'longPrompt':{'above':200000,'input':4,'cachedInput':1,'output':12}}""";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        `'usage':{'prompt_tokens':1000,'completion_tokens':100}` | 0.0028 | 0 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':100,'prompt_tokens_details':{'cached_tokens':600},'completion_tokens_details':{'reasoning_tokens':70}}` | 0.0019 | 600 | 70
        `'usage':{'input_tokens':1000,'output_tokens':100,'total_tokens':1100,'input_tokens_details':{'cached_tokens':200,'cache_write_tokens':400},'output_tokens_details':{'reasoning_tokens':5}}` | 0.0027 | 200 | 5
        `'usage':{'prompt_tokens':1000,'completion_tokens':10,'total_tokens':1100}` | 0.0028 | 0 | 90
        `'usage':{'prompt_tokens':1000,'completion_tokens':0,'prompt_cache_hit_tokens':1000}` | 0.0005 | 1000 | 0
        `'usage':{'input_tokens':50,'output_tokens':0,'cache_read_input_tokens':1000,'cache_creation_input_tokens':300,'cache_creation':{'ephemeral_1h_input_tokens':100}}` | 0.0015 | 1000 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':0,'cache_read_input_tokens':1000}` | 0.0005 | 1000 | 0
        `'usage':{'prompt_tokens':10,'completion_tokens':0,'prompt_tokens_details':{'cached_tokens':999}}` | 0.000005 | 10 | 0
        `'usage':{'prompt_tokens':200000,'completion_tokens':1000}` | 0.408 | 0 | 0
        `'usage':{'prompt_tokens':200001,'completion_tokens':1000}` | 0.812004 | 0 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':100},'service_tier':'flex'` | 0.0014 | 0 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':100},'service_tier':'priority'` | null | 0 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':100,'prompt_tokens_details':{'audio_tokens':900}}` | null | 0 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':100,'cost':1.2300000000000001e-7}` | 0.000000123 | 0 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':100,'cost':0}` | 0 | 0 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':100,'cost':0.01,'is_byok':true,'cost_details':{'upstream_inference_cost':0.2}}` | 0.21 | 0 | 0
        `'usage':{'prompt_tokens':1000,'completion_tokens':100,'cost':-1e999999999}` | 0.0028 | 0 | 0
        `'usage':null` | null | 0 | 0
        """)
    void pricesAnAnswerAsItsUsageSays(String fields, String cost, int cached, int reasoning) {
        price(FULL).expect(200);
        provider.answer(model, answerWith(fields));

        JsonNode task = api.complete(chat(1));

        assertThat(costsIn(api.get(Client.taskPath(id(1)) + "?bodies=false"))).containsExactly(cost);
        assertThat(costsIn(api.get(Client.taskPath(id(1)) + "/requests"))).containsOnly(cost);
        assertThat(task.at("/usage/cachedTokens").asInt()).isEqualTo(cached);
        assertThat(task.at("/usage/reasoningTokens").asInt()).isEqualTo(reasoning);
        assertThat(task.at("/usage/requestsWithoutCost").asInt()).isEqualTo(cost.equals("null") ? 1 : 0);
    }

    @Test
    void flexIsBilledAsTheAnswerSaysAndOtherwiseAsItWasAsked() {
        price(FULL).expect(200);
        String usage = "'usage':{'prompt_tokens':1000,'completion_tokens':100}";
        provider.answer(model, answerWith(usage), answerWith(usage + ",'service_tier':'default'"));

        for (String expected : List.of("0.0014", "0.0028")) {
            ObjectNode task = chat(expected);
            task.withObject("input").put("service_tier", "flex");
            assertThat(api.complete(task).at("/usage/cost").asText()).isEqualTo(expected);
        }
    }

    @Test
    void theSmallestPriceAtTheSmallestFactorStaysExactBesideHugeCosts() {
        price("{'input':0.00000001,'output':99999.99999999,'flex':0.0001}").expect(200);
        provider.answer(model, answerWith("'usage':{'prompt_tokens':1,'completion_tokens':0},'service_tier':'flex'"));
        api.complete(chat("tiny"));
        assertThat(costsIn(usage())).containsExactly("0.000000000000000001");

        // Their fractions, and their total, each pass what one integer holds.
        int groups = 60;
        provider.on(model, call -> answerWith("'usage':{'prompt_tokens':0,'completion_tokens':2000000000}"));
        api.submitAll(IntStream.range(0, groups)
                .mapToObj(n -> chat(n).put("group", id(n)))
                .toList());
        api.awaitCount(inQueue, "active", 0);

        assertThat(costsIn(usage())).containsExactly("11999999999.998800000000000001");
    }

    @Test
    void sumsAreExactAndKeepThePriceThatApplied() {
        price("{'input':0.1,'output':0.1}").expect(200);
        api.submitAll(chats(30));
        api.awaitCount(inGroup, "completed", 30);
        price(PLAIN).expect(200);
        api.complete(chat("later"));

        for (String path : List.of(
                "/api/usage?by=day&" + inGroup,
                "/api/groups?" + inQueue,
                "/api/queue/status?" + inGroup,
                "/api/queue/status?" + inQueue)) {
            assertThat(costsIn(api.get(path))).as(path).containsExactly("0.000068");
        }
        assertThat(Scrape.of(api).sum("sluice_cost_dollars_total", "model", model))
                .isEqualTo(0.000068);
    }

    @Test
    void aSumSaysHowManyRequestsItLacksAndARefusalIsNotAmongThem() {
        provider.answer(model, Reply.error(400, "invalid_request_error", "No."), Reply.echo());
        JsonNode refused = api.await(api.submit(chat("refused")), "failed");
        assertThat(refused.at("/usage/cost").asText()).isEqualTo("0");
        assertThat(each(api.requests(id("refused")), "cost")).containsExactly("0");

        api.complete(chat("unpriced"));
        assertThat(costsIn(usage())).containsExactly("null");
        assertThat(Scrape.of(api).series("sluice_cost_dollars_total", "model", model))
                .isEmpty();

        price(PLAIN).expect(200);
        api.complete(chat("priced"));
        provider.answer(model, Reply.error(504, "timeout", "The gateway gave up."));
        api.await(api.submit(chat("lost").put("maxRetries", 0)), "failed");

        assertThat(costsIn(usage())).containsExactly("0.000038");
        assertThat(usage().json().at("/items/0/requestsWithoutCost").asInt()).isEqualTo(2);
        assertThat(Scrape.of(api).sum("sluice_requests_without_cost_total", "model", model))
                .isEqualTo(2);
    }

    @Test
    void aPriceWithNoOutputServesEmbeddingsAndDoesNotMakeAnswersFree() {
        price("{'input':0.02}").expect(200);
        ObjectNode embedding =
                chat("vector").put("type", "embeddings").set("input", object("model", model, "input", "a"));

        api.complete(embedding);
        api.complete(chat("text"));

        assertThat(costsIn(api.get("/api/tasks?bodies=false&" + inGroup))).containsExactly("0.00000014", "null");
    }

    @Test
    void aJobHasItsCostInEveryFormOfResult() {
        price(PLAIN).expect(200);
        var job = new JobClient(api, name);
        job.rows("text", "a", "b");
        job.steps(step("copy", model, "{{text}}"), step("again", model, "{{copy}}!"));
        job.run();

        assertThat(costsIn(api.get(job.path()))).containsExactly("0.000152");
        assertThat(costsIn(job.download("format=jsonl"))).containsExactly("0.000076", "0.000076");
        assertThat(job.download("format=csv").text()).endsWith("b,b,b!,completed,,0.000076\r\n");
        var reader = new JobClient(api, id("workbook"));
        api.send(
                        "PUT",
                        reader.path() + "/rows",
                        "application/octet-stream",
                        job.download("format=xlsx").body())
                .expect(200);
        assertThat(reader.each("/row/sluice.cost"))
                .map(BigDecimal::new)
                .allMatch(cell -> cell.compareTo(new BigDecimal("0.000076")) == 0)
                .hasSize(2);
    }

    @Test
    void aBatchAndALiveCallHaveTheirCost() {
        price(PLAIN).expect(200);
        String line = Bodies.text(object(
                "custom_id", "a", "method", "POST", "url", "/v1/chat/completions", "body", chatInput(model, "Hi")));
        String file = api.request()
                .multiPart("purpose", "batch")
                .multiPart("file", "in.jsonl", line.getBytes(UTF_8))
                .post("/v1/files")
                .path("id");
        String batch = api.post(
                        "/v1/batches",
                        object("input_file_id", file, "endpoint", "/v1/chat/completions", "completion_window", "24h"))
                .expect(200)
                .path("id")
                .asText();
        api.post("/v1/chat/completions", chatInput(model, "Hi")).expect(200);

        eventually(() -> assertThat(costsIn(api.get("/v1/batches/" + batch))).containsExactly("0.000038"));
        eventually(() -> assertThat(api.usageOf(model).path("cost").asDouble()).isEqualTo(0.000076));
    }

    @Test
    void aProvidersOwnPriceComesFirstUntilItIsDeleted() {
        String path = "/api/prices/" + model + "/v2";
        String asked = "/api/prices?model=" + model + "/v2";
        api.put(path, object("input", 1)).expect(200);
        api.put(path + "?provider=spare", object("input", 2)).expect(200);
        JsonNode own = api.put(path + "?provider=default", object("input", 3, "output", 4))
                .expect(200);

        assertThat(((ObjectNode) own.deepCopy()).<JsonNode>without("asOf"))
                .isEqualTo(parse(json("""
                {'model':'%s/v2','provider':'default','source':'api','input':3,'cachedInput':3,'cacheWrite':3,
                 'cacheWrite1h':3,'output':4,'flex':1,'batch':1}""".formatted(model))));
        assertThat(api.get("/api/prices").expect(200).path("items")).contains(own);
        assertThat(api.get(asked).expect(200).path("items")).containsExactly(own);

        api.delete(path + "?provider=default").expect(204);
        assertThat(each(api.get(asked).expect(200).path("items"), "input")).containsExactly("1");
        api.delete(path).expect(204);
        assertThat(api.get(asked).expect(200).path("items")).isEmpty();
        api.delete(path).expectProblem(404, model);
    }

    @Test
    void aBadPriceIsRefusedAndLeavesTheOldOne() {
        price(PLAIN).expect(200);

        price("{'output':8}").expectProblem(400, "input", "required");
        price("{'input':-1}").expectProblem(400, "input", "from 0");
        price("{'input':'2'}").expectProblem(400, "input", "number");
        price("{'input':1e-9}").expectProblem(400, "input", "8 decimals");
        price("{'input':1e99999999999}").expectProblem(400, "input");
        price("{'input':2,'batch':50}").expectProblem(400, "batch", "from 0 to 1");
        price("{'input':2,'ouput':8}").expectProblem(400, "ouput");
        price("{'input':2,'longPrompt':{'input':4}}").expectProblem(400, "longPrompt.above");
        price("{'input':2,'longPrompt':4}").expectProblem(400, "longPrompt");
        api.put("/api/prices/" + model + "?provider=nobody", object("input", 1)).expectProblem(400, "provider");

        assertThat(api.complete(chat(1)).at("/usage/cost").asDouble()).isEqualTo(0.000038);
    }

    private Answer price(String body) {
        return api.send("PUT", "/api/prices/" + model, Client.JSON, json(body).getBytes(UTF_8));
    }

    private Answer usage() {
        return api.get("/api/usage?" + inQueue);
    }

    private static Reply answerWith(String fields) {
        return Reply.of(200, json("{'choices':[{'message':{'content':'Yes.'},'finish_reason':'stop'}]," + fields + "}"))
                .withAmpleQuota();
    }

    private static String json(String singleQuoted) {
        return singleQuoted.replace('\'', '"');
    }

    /** As they are spelt, since parsing would hide a wrong last digit. */
    private static List<String> costsIn(Answer answer) {
        return Pattern.compile("\"cost\":([^,}]+)")
                .matcher(answer.text())
                .results()
                .map(found -> found.group(1))
                .toList();
    }
}
