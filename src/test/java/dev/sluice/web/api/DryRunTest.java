package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.JobClient.step;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Answer;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Client;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.Reply;
import dev.sluice.testing.UnevenRows;
import dev.sluice.testing.UnevenRows.Answers;
import dev.sluice.testing.UnevenRows.Lengths;
import io.quarkus.test.junit.QuarkusTest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@QuarkusTest
class DryRunTest extends HttpTest {
    private static final int TRIAL = 20;

    private JobClient job;

    @BeforeEach
    void setAPrice() {
        job = new JobClient(api, name);
        api.put("/api/prices/" + model, object("input", 2, "output", 8, "flex", 0.5, "maxOutputTokens", 4000))
                .expect(200);
    }

    @Test
    void itStoresAndSendsNothingAndHonoursTheLimit() {
        job.rows("n,text", "1,a", "2,b", "3,c", "4,");
        job.steps(step("copy", model, "{{text}}").set("params", object("max_tokens", 100)));
        JsonNode before = job.read();

        JsonNode all = dryRun("");

        assertCounts(all, 4, 3, 3);
        assertThat(all.path("outputTokens").asInt()).isEqualTo(300);
        assertThat(all.path("trialRows").asInt()).isZero();
        assertThat(all.path("seconds").isNull()).isTrue();
        assertThat(highest(all)).isGreaterThan(likely(all)).isLessThan(0.004);
        assertCounts(dryRun("&limit=2"), 2, 2, 2);
        assertThat(job.read()).isEqualTo(before);
        assertThat(provider.calls(model)).isEmpty();

        job.runFirst(2);
        assertCounts(dryRun("&limit=2"), 0, 0, 0);
        assertThat(likely(dryRun("&limit=3"))).isEqualTo(0.000038);
        api.post(job.path() + "/run?dryRun=yes").expectProblem(400, "dryRun");
        api.post("/api/jobs/" + id("none") + "/run?dryRun=true").expectProblem(404);
    }

    @Test
    void theTierSetsTheLikelyCostAndATimeToLeaveItTheHighest() {
        job.rows("text", "a", "b");
        job.steps(step("copy", model, "{{text}}"));
        JsonNode ordinary = dryRun("");

        api.put(job.path(), object("tier", "flex")).expect(200);
        assertThat(likely(dryRun(""))).isEqualTo(likely(ordinary) / 2);
        assertThat(highest(dryRun(""))).isEqualTo(highest(ordinary) / 2);

        JsonNode file = bulk(chats(2), "").expect(200);
        JsonNode atFirst =
                bulk(chats(2), "&tier=flex&standardAfter=2999-01-01T00:00:00Z").expect(200);
        assertThat(likely(atFirst)).isEqualTo(likely(file) / 2);
        assertThat(highest(atFirst)).isEqualTo(highest(file));
    }

    @Test
    void keptAnswersAreFreeAndTheRealRunAgrees() {
        job.rows("text,more", "a,", "b,x", "c,x");
        job.steps(step("copy", model, "{{text}}"), step("again", model, "{{copy}}!"));
        assertCounts(dryRun(""), 3, 3, 6);
        job.run();

        job.steps(step("copy", model, "{{text}}"), step("again", model, "{{copy}}!{{more}}"));
        assertCounts(dryRun(""), 3, 2, 2);
        job.run();
        assertThat(provider.calls(model)).hasSize(8);

        // Two new rows ask the first question of the row that has left, and only one can have its answer.
        job.rows("text,more", "a,", "b,x", "c,y", "c,z");
        assertCounts(dryRun(""), 2, 2, 3);
        job.run();
        assertThat(provider.calls(model)).hasSize(11);
        assertCounts(dryRun(""), 0, 0, 0);
    }

    @Test
    void splitsAndConditionsOnCellsAreCountedWithoutATrial() {
        job.rows("text,wanted", "word ".repeat(2000) + ",yes", "word ".repeat(2000) + ",FALSE", "short,yes");
        job.steps(
                object("name", "parts", "split", "{{text}}", "tokens", 300),
                step("each", model, "{{item}}").put("forEach", "parts").put("if", "wanted"),
                step("all", model, "{{each}}").put("if", "wanted"));

        int requests = dryRun("").path("requests").asInt();
        job.run();

        assertThat(provider.calls(model)).hasSize(requests).hasSizeGreaterThan(8);
    }

    @Test
    void listsAndConditionsThatAModelDecidesFollowTheTrial() {
        provider.on(model, call -> {
            int words = wordsOf(call.prompt());
            return call.prompt().startsWith("List")
                    ? answer(
                            call,
                            Bodies.text(object(
                                    "urgent",
                                    words % 2 == 0,
                                    "topics",
                                    Collections.nCopies(words / 20, "one two three"))),
                            words,
                            words / 4)
                    : answer(call, "Fine.", words, 50);
        });
        var random = new Random(1);
        List<Integer> sizes = Lengths.LOG_NORMAL.draw(random, 120);
        // The trial's rows are shorter than the rest, and every other row is urgent.
        job.rows(Stream.concat(
                        Stream.of("text"),
                        IntStream.range(0, sizes.size())
                                .mapToObj(row -> UnevenRows.text(
                                        sizes.get(row) / (row < TRIAL ? 4 : 2) * 2 + 20 + row % 2, random)))
                .toArray(String[]::new));
        job.steps(
                step("list", model, "List {{text}}").set("schema", parse("""
                        {"type": "object", "required": ["urgent", "topics"], "properties": {"urgent": {"type": "boolean"},
                         "topics": {"type": "array", "maxItems": 200, "items": {"type": "string"}}}}""")),
                step("explain", model, "Explain {{item}}").put("forEach", "list.topics"),
                step("reply", model, "Reply to {{text}}").put("if", "list.urgent"));
        double trial = job.runFirst(TRIAL).at("/usage/cost").asDouble();
        int asked = provider.calls(model).size();

        JsonNode estimate = dryRun("");
        double real = job.run().at("/usage/cost").asDouble() - trial;

        assertThat(likely(estimate)).isCloseTo(real, withinPercentage(20));
        assertThat(estimate.path("requests").asInt())
                .isCloseTo(provider.calls(model).size() - asked, withinPercentage(20));
        assertThat(highest(estimate)).isGreaterThan(real);
    }

    @ParameterizedTest
    @CsvSource({"UNIFORM, SUMMARY, 1", "LOG_NORMAL, TRANSLATION, 2", "TWO_KINDS, LABEL, 3", "LOG_NORMAL, SUMMARY, 4"})
    void afterATrialTheLikelyCostIsWithinAFifthForAJobAndForAFile(Lengths lengths, Answers answers, int seed) {
        var random = new Random(seed);
        // Past the size of the sample, in one of the cases.
        List<String> texts = lengths.draw(random, lengths == Lengths.TWO_KINDS ? 12_000 : 300).stream()
                .map(words -> UnevenRows.text(words, random))
                .toList();
        ToLongFunction<String> output = text -> answers.tokens(wordsOf(text), new Random(text.hashCode()));
        provider.on(model, call -> answer(call, "Done.", wordsOf(call.prompt()), output.applyAsLong(call.prompt())));
        double real = texts.stream()
                .skip(TRIAL)
                .mapToDouble(
                        text -> (2.0 * UnevenRows.inputTokens(wordsOf(text)) + 8.0 * output.applyAsLong(text)) / 1e6)
                .sum();
        job.rows(Stream.concat(Stream.of("text"), texts.stream()).toArray(String[]::new));
        job.steps(step("work", model, "{{text}}"));
        job.runFirst(TRIAL);
        List<ObjectNode> tasks = IntStream.range(0, texts.size())
                .mapToObj(n -> chat(n).<ObjectNode>set("input", Bodies.chatInput(model, texts.get(n))))
                .toList();
        api.submitAll(tasks.subList(0, TRIAL));
        api.awaitCount(inGroup, "completed", TRIAL);

        for (JsonNode estimate : List.of(dryRun(""), bulk(tasks, "").expect(200))) {
            assertThat(likely(estimate)).isCloseTo(real, withinPercentage(20));
            assertThat(estimate.path("requests").asInt()).isEqualTo(texts.size() - TRIAL);
            assertThat(estimate.path("trialRows").asInt()).isEqualTo(TRIAL);
        }
    }

    @Test
    void aFileIsCheckedAsARealOneAndItsKnownIdsAreFree() {
        api.complete(chat(0));
        List<ObjectNode> tasks = new ArrayList<>(chats(2500));
        tasks.addAll(List.of(chat(1), chat(2499)));

        JsonNode estimate = bulk(tasks, "").expect(200);

        assertThat(estimate.path("tasks").asInt()).isEqualTo(2499);
        assertThat(estimate.path("duplicates").asInt()).isEqualTo(3);
        assertThat(api.snapshot(inGroup).path("total").asInt()).isOne();
        assertThat(provider.calls(model)).hasSize(1);

        ObjectNode changed = chat("other").put("id", id(0));
        bulk(List.of(changed), "").expectProblem(409, "replace");
        assertThat(bulk(List.of(changed), "&replace=true")
                        .expect(200)
                        .path("tasks")
                        .asInt())
                .isOne();
        tasks.add(chat("other").put("id", id(1)));
        bulk(tasks, "").expectProblem(409, "other content");
        bulk(List.of(chat(1).put("queue", id("none"))), "").expectProblem(400, "queue");
    }

    @Test
    void pipelinesAndDigestsInAFileCountAllTheirRequests() {
        ObjectNode pipeline = chat("steps")
                .put("type", "pipeline")
                .set(
                        "input",
                        object(
                                "row",
                                object("text", "a"),
                                "steps",
                                List.of(step("copy", model, "{{text}}"), step("again", model, "{{copy}}!"))));
        ObjectNode digest = chat("digest")
                .put("type", "digest")
                .set(
                        "input",
                        object("text", "Some words.", "collection", name, "chatModel", model, "embeddingModel", model));

        JsonNode estimate = bulk(List.of(pipeline, digest), "").expect(200);

        assertThat(estimate.path("requests").asInt()).isEqualTo(2 + 3);
        assertThat(highest(estimate)).isGreaterThan(likely(estimate));
    }

    @Test
    void withNoPriceTheCostIsUnknownUnlessTheProviderStatedItInTheTrial() {
        api.delete("/api/prices/" + model).expect(204);
        JsonNode unknown = bulk(chats(5), "").expect(200);
        assertThat(unknown.path("cost")).isEqualTo(object("likely", null, "highest", null));
        assertThat(unknown.path("unpricedModels")).map(JsonNode::asText).containsExactly(model);

        provider.on(
                model,
                call -> Reply.of(200, Echo.chat(call, "Yes.").set("usage", object("total_tokens", 9, "cost", 0.25))));
        api.complete(chat(0));

        assertThat(bulk(chats(5), "").expect(200).path("cost")).isEqualTo(object("likely", 1, "highest", null));
    }

    @Test
    void theTimeFollowsTheLearnedQuotaAndTheQueue() {
        provider.on(
                model,
                call -> Reply.echo()
                        .header("x-ratelimit-limit-requests", 60)
                        .header("x-ratelimit-remaining-requests", 59)
                        .header("x-ratelimit-reset-requests", "1s"));
        api.complete(chat(0));

        assertThat(bulk(chats(1000), "").expect(200).path("seconds").asInt()).isCloseTo(940, withinPercentage(10));
        api.setQueue(name, "intervalCap", 1, "interval", 10_000);
        assertThat(bulk(chats(1000), "").expect(200).path("seconds").asInt()).isCloseTo(9980, withinPercentage(1));
    }

    private JsonNode dryRun(String query) {
        return api.post(job.path() + "/run?dryRun=true" + query).expect(200);
    }

    private Answer bulk(List<ObjectNode> tasks, String query) {
        return api.post("/api/tasks/bulk?dryRun=true" + query, Client.JSON_LINES, lines(tasks));
    }

    private static void assertCounts(JsonNode estimate, int rows, int rowsToAsk, int requests) {
        assertThat(Stream.of("rows", "rowsToAsk", "requests")
                        .map(field -> estimate.path(field).asInt()))
                .containsExactly(rows, rowsToAsk, requests);
    }

    private static double likely(JsonNode estimate) {
        return estimate.at("/cost/likely").asDouble();
    }

    private static double highest(JsonNode estimate) {
        return estimate.at("/cost/highest").asDouble();
    }

    private static int wordsOf(String text) {
        return text.split(" ", -1).length;
    }

    private static Reply answer(Call call, String content, int words, long outputTokens) {
        JsonNode usage = object("prompt_tokens", UnevenRows.inputTokens(words), "completion_tokens", outputTokens);
        return Reply.of(200, Echo.chat(call, content).set("usage", usage)).withAmpleQuota();
    }
}
