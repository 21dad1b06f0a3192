package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.JobClient.step;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.JobClient;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each run pays for exactly what has changed since the last. */
@QuarkusTest
class JobRerunsTest extends HttpTest {
    private final JsonNode first = step("first", model, "1:{{text}}");
    private final JsonNode second = step("second", model, "2:{{first}}");
    private JobClient job;
    private int paid;

    @BeforeEach
    void nameTheJob() {
        job = new JobClient(api, name);
    }

    /** The prompts that were sent since it was last asked. */
    private List<String> newlyPaid() {
        List<String> all = provider.prompts(model);
        List<String> fresh = all.subList(paid, all.size());
        paid = all.size();
        return fresh;
    }

    private void runAndForget() {
        job.run();
        newlyPaid();
    }

    @Test
    void changingTheSecondPromptDoesNotRepayTheFirst() {
        job.steps(first, second);
        job.rows("text", "a", "b");
        runAndForget();

        JsonNode changed = job.steps(first, step("second", model, "two:{{first}}"));
        assertThat(changed.at("/counts/pending").asInt()).isEqualTo(2);
        assertThat(job.each("/status")).containsOnly("pending");
        JsonNode done = job.run();

        assertThat(newlyPaid()).containsExactlyInAnyOrder("two:1:a", "two:1:b");
        assertThat(job.each("/outputs/first")).containsExactly("1:a", "1:b");
        assertThat(done.at("/usage/inputTokens").asInt()).isEqualTo(6 * Echo.INPUT_TOKENS);
        assertThat(job.each("/usage/inputTokens")).containsOnly(String.valueOf(Echo.INPUT_TOKENS));
    }

    @Test
    void aFileSentAgainPaysOnlyForNewAndEditedRows() {
        job.steps(first, second);
        job.rows("text,note", "a,x", "b,x", "c,x", "d,x");
        runAndForget();
        List<String> tasks = api.ids(job.inGroup());

        JsonNode sent = job.rows("Remark; TEXT ", "y;d", "y;new", "y;b2", "y;a");
        assertThat(sent.at("/counts/completed").asInt()).isEqualTo(2);
        assertThat(job.each("/status")).containsExactly("completed", "pending", "pending", "completed");
        job.run();

        assertThat(newlyPaid()).containsExactlyInAnyOrder("1:new", "2:1:new", "1:b2", "2:1:b2");
        assertThat(job.each("/outputs/second")).containsExactly("2:1:d", "2:1:new", "2:1:b2", "2:1:a");
        assertThat(api.ids(job.inGroup())).hasSize(4).startsWith(tasks.get(0), tasks.get(3));
    }

    @Test
    void anEditedRowKeepsTheAnswersThatItStillAsksFor() {
        job.steps(first, step("second", model, "2:{{first}}:{{tone}}"));
        job.rows("text,tone", "a,kind", "b,kind");
        runAndForget();

        job.rows("text,tone", "a,kind", "b,curt");
        job.run();

        assertThat(newlyPaid()).containsExactly("2:1:b:curt");
    }

    @Test
    void identicalRowsAndItemsAreEachAskedAndKeepTheirOwnAnswers() {
        var samples = new AtomicInteger();
        provider.on(model, call -> Reply.saying("sample " + samples.incrementAndGet()));
        JsonNode each = step("each", model, "{{item}}").put("forEach", "items");
        String row = "{\"items\": [\"same\", \"same\"]}";
        job.steps(each);
        job.rows(row, row);
        job.run();
        assertThat(newlyPaid()).hasSize(4);
        List<JsonNode> before = job.results();

        job.rows(row, row, row);
        job.steps(each, step("last", model, "Sum up {{each}}"));
        job.run();

        assertThat(newlyPaid()).hasSize(2 + 3);
        for (int i = 0; i < before.size(); i++) {
            assertThat(job.results().get(i).at("/outputs/each"))
                    .isEqualTo(before.get(i).at("/outputs/each"));
        }
    }

    @Test
    void aTrialOfOtherStepsAndAWrongFileLoseNothing() {
        job.steps(first, second);
        job.rows("text", "a", "b");
        runAndForget();

        job.steps(step("first", model, "one:{{text}}"), second);
        job.runFirst(1);
        assertThat(newlyPaid()).containsExactly("one:a", "2:one:a");
        job.rows("text", "wrong");
        job.rows("text", "b", "a");
        job.steps(step("renamed", model, "1:{{text}}"), step("second", model, "2:{{renamed}}"));

        assertThat(job.run().at("/counts/completed").asInt()).isEqualTo(2);
        assertThat(newlyPaid()).isEmpty();
    }

    @Test
    void aFailedRowRunsAgainFromWhereItFailedAndKeepsItsLaterAnswers() {
        job.steps(first, second, step("third", model, "3:{{second}}"));
        job.rows("text", "a");
        runAndForget();
        provider.answer(model, Reply.error(400, "invalid_request_error", "Not now."), Reply.saying("2:1:a"));

        job.steps(first, step("second", model, "two:{{first}}"), step("third", model, "3:{{second}}"));
        assertThat(job.run().at("/counts/failed").asInt()).isEqualTo(1);
        assertThat(job.each("/outputs/first")).containsExactly("1:a");
        assertThat(job.run().at("/counts/completed").asInt()).isEqualTo(1);

        assertThat(newlyPaid()).containsExactly("two:1:a", "two:1:a");
    }

    @Test
    void anAnswerIsKeptUnderItsStepsRequestEvenIfItTookASecondAsking() {
        JsonNode schema = parse("""
                {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}""");
        JsonNode count = step("count", model, "Count {{text}}").set("schema", schema);
        provider.answer(model, Reply.saying("{\"n\": \"many\"}"), Reply.saying("{\"n\": 2}"), Reply.echo());
        job.steps(count);
        job.rows("text", "a");
        job.run();
        assertThat(newlyPaid()).hasSize(2);

        job.steps(count, step("say", model, "It is {{count.n}}"));
        job.run();

        assertThat(newlyPaid()).containsExactly("It is 2");
    }

    @Test
    void anotherModelOrParameterIsAnotherRequest() {
        job.steps(first);
        job.rows("text", "a");
        runAndForget();

        job.steps(step("first", model, "1:{{text}}").set("params", object("temperature", 0)));
        job.run();
        job.steps(step("first", model + "-2", "1:{{text}}").set("params", object("temperature", 0)));
        job.run();

        assertThat(newlyPaid()).containsExactly("1:a");
        assertThat(provider.prompts(model + "-2")).containsExactly("1:a");
    }

    @Test
    void editingOnePartOfADocumentEmbedsOnlyThatPart() {
        String text = "{\"text\": \"Apples grow on trees.\\n\\n%s\\n\\nRivers run to the sea.\"}";
        job.steps(
                object("name", "parts", "split", "{{text}}", "tokens", 10),
                object("name", "vectors", "model", model, "embed", "{{item}}", "forEach", "parts"));
        job.rows(text.formatted("Bees make their honey."));
        job.run();
        assertThat(newlyPaid()).hasSize(1);
        assertThat(provider.calls(model).get(0).json().path("input")).hasSize(3);
        JsonNode before = job.results().get(0).at("/outputs/vectors");

        job.rows(text.formatted("Cows give their milk."));
        job.run();

        assertThat(newlyPaid()).hasSize(1);
        assertThat(provider.calls(model).get(1).json().path("input"))
                .singleElement()
                .asString()
                .contains("Cows");
        assertThat(job.results().get(0).at("/outputs/vectors"))
                .hasSize(3)
                .startsWith(before.get(0))
                .endsWith(before.get(2));
    }
}
