package dev.sluice.pipeline.steps;

import static dev.sluice.pipeline.steps.Plans.json;
import static dev.sluice.testing.Bodies.each;
import static dev.sluice.testing.Bodies.object;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Echo;
import dev.sluice.testing.HttpTest;
import dev.sluice.testing.Latch;
import dev.sluice.testing.Reply;
import io.quarkus.test.junit.QuarkusTest;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

@QuarkusTest
class StepsTest extends HttpTest {
    private static final String TRIAGE = """
            {'name': 'triage', 'model': 'MODEL', 'prompt': 'Sort: {{Ticket Text}}', 'schema': {'type': 'object',
              'required': ['kind'], 'properties': {'kind': {'enum': ['bill', 'fault']}}}}""";
    private static final JsonNode TICKET = object("ticket text", "No \"power\"");
    private static final Reply FITTING = Reply.saying("{\"kind\": \"fault\"}").withAmpleQuota();
    private static final Reply UNFIT = Reply.saying("{\"kind\": \"spam\"}").withAmpleQuota();

    private ObjectNode pipeline(String steps, JsonNode row) {
        JsonNode input = object("steps", json("[" + steps.replace("MODEL", model) + "]"), "row", row);
        return object("type", "pipeline", "queue", name, "group", name, "input", input);
    }

    private JsonNode failed(String steps, JsonNode row) {
        return api.await(api.submit(pipeline(steps, row)), "failed");
    }

    @Test
    void extractsJudgesEachItemAndSummarises() {
        warmUp(model);
        var together = new Latch();
        provider.on(
                model,
                call -> call.prompt().startsWith("Find")
                        ? Reply.saying("Here:\n```json\n{\"claims\": [{\"says\": \"a\", \"firm\": true},"
                                + " {\"says\": \"b\", \"firm\": false}, {\"says\": \"c\", \"firm\": true}]}\n```")
                        : Reply.saying("<" + call.prompt() + ">").after(together));

        String id = api.submit(pipeline("""
                {'name': 'sum', 'model': 'MODEL', 'system': 'For {{who}}', 'prompt': '{{#judge}}{{.}},{{/judge}}',
                 'params': {'temperature': 0.5, 'stop': ['END']}},
                {'name': 'find', 'model': 'MODEL', 'prompt': 'Find in {{doc}}', 'schema': {'properties': {'claims':
                  {'items': {'properties': {'says': {'type': 'string'}, 'firm': {'type': 'boolean'}}}}}}},
                {'name': 'judge', 'model': 'MODEL', 'forEach': 'find.claims', 'if': 'item.firm',
                 'prompt': 'Judge {{item.says}}'},
                {'name': 'tone', 'model': 'MODEL', 'prompt': 'Tone of {{doc}}'},
                {'name': 'skipped', 'model': 'MODEL', 'prompt': 'Never', 'if': 'note'}
                """, object("doc", "{{who}}", "who", "Bo", "note", "")));
        provider.awaitCalls(model, 5);
        together.release();

        JsonNode result = api.await(id, "completed").path("result");
        assertThat(result.path("judge")).isEqualTo(json("['<Judge a>', null, '<Judge c>']"));
        assertThat(result.path("sum").asText()).isEqualTo("<<Judge a>,null,<Judge c>,>");
        assertThat(result.path("tone").asText()).isEqualTo("<Tone of {{who}}>");
        assertThat(result.path("skipped").isNull()).isTrue();
        assertThat(each(api.requests(id), "step")).containsExactlyInAnyOrder("find", "tone", "judge", "judge", "sum");
        JsonNode last = provider.calls(model).get(5).json();
        assertThat(last.at("/messages/0/content").asText()).isEqualTo("For Bo");
        assertThat(List.of(last.path("temperature"), last.path("stop"))).containsExactly(json("0.5"), json("['END']"));
    }

    @Test
    void splitsAndEmbedsEachPart() {
        String text = "One sentence of a long report. ".repeat(1500);

        JsonNode result = api.complete(pipeline("""
                        {'name': 'parts', 'split': '{{text}}', 'tokens': 300},
                        {'name': 'vectors', 'model': 'MODEL', 'forEach': 'parts', 'embed': '{{item}}',
                         'params': {'user': 'u'}}""", object("text", text))).path("result");

        List<String> parts =
                result.path("parts").valueStream().map(JsonNode::asText).toList();
        assertThat(parts).hasSizeGreaterThan(32);
        assertThat(String.join("", parts)).isEqualTo(text);
        assertThat(result.path("vectors"))
                .map(vector -> vector.valueStream().map(JsonNode::floatValue).toList())
                .isEqualTo(parts.stream().map(Echo::embedding).toList());
        assertThat(provider.calls(model).stream()
                        .flatMap(call -> call.json().path("input").valueStream()))
                .hasSameSizeAs(parts);
        assertThat(provider.calls(model))
                .allMatch(call -> call.json().path("user").asText().equals("u"));
    }

    @Test
    void aPlanNeedNotMakeARequest() {
        JsonNode task = api.complete(pipeline("{'name': 'parts', 'split': '{{text}}'}", object("text", "Short.")));

        assertThat(task.path("result")).isEqualTo(json("{'parts': ['Short.']}"));
    }

    @Test
    void asksOnceMoreWithTheComplaint() {
        provider.answer(model, UNFIT, FITTING);

        JsonNode task = api.complete(pipeline(TRIAGE, TICKET));

        assertThat(task.path("result")).isEqualTo(json("{'triage': {'kind': 'fault'}}"));
        List<Call> calls = provider.calls(model);
        assertThat(calls.get(0).prompt()).isEqualTo("Sort: No \"power\"");
        JsonNode format = calls.get(0).json().at("/response_format/json_schema");
        assertThat(format.path("strict").asBoolean()).isTrue();
        assertThat(format.at("/schema/properties/kind/type").asText()).isEqualTo("string");
        assertThat(calls.get(1).json().at("/messages/2/content").asText()).contains("spam");
        assertThat(calls.get(1).prompt()).contains("/kind", "bill");
    }

    @Test
    void failsOnASecondMisfitAndStartsAfreshOnRetry() {
        provider.answer(model, Reply.saying("noted"), UNFIT, UNFIT, UNFIT, FITTING);
        String steps = "{'name': 'note', 'model': 'MODEL', 'prompt': 'Note'}," + TRIAGE.replace("Sort", "{{note}}");

        JsonNode task = failed(steps, TICKET);

        assertThat(task.path("errorCode").asText()).isEqualTo("invalid_answer");
        assertThat(task.path("error").asText()).startsWith("Step triage: ").contains("/kind");
        assertThat(task.path("result")).isEqualTo(json("{'note': 'noted'}"));
        assertThat(provider.calls(model)).hasSize(3);
        api.retry(task.path("id").asText());
        api.await(task.path("id").asText(), "completed");
        assertThat(provider.calls(model))
                .map(call -> call.json().path("messages").size())
                .containsExactly(1, 2, 4, 2, 4);
    }

    @Test
    void stepsDownForAProviderThatRefusesASchema() {
        provider.on(
                model,
                call -> call.json().at("/response_format/json_schema").isObject()
                        ? Reply.error(400, "invalid_request_error", "response_format json_schema is not supported")
                        : Reply.saying("```json\n[{\"n\": 1}]\n```"));
        String list = "{'name': 'list', 'model': 'MODEL', 'prompt': 'Go', 'schema': {'items': {'type': 'object'}}}";

        assertThat(api.complete(pipeline(list, object())).path("result")).isEqualTo(json("{'list': [{'n': 1}]}"));

        List<Call> calls = provider.calls(model);
        assertThat(calls.get(0).json().at("/response_format/json_schema/strict").asBoolean())
                .isFalse();
        assertThat(calls.get(1).json().at("/messages/0/content").asText()).contains("JSON", "\"items\"");
    }

    @Test
    void truncatesNothing() {
        provider.answer(model, Reply.of(200, json("""
                {'choices': [{'message': {'role': 'assistant', 'content': 'Half a'}, 'finish_reason': 'length'}]}""")));
        String each = "{'name': 'each', 'model': 'MODEL', 'forEach': 'list', 'prompt': 'Go {{item}}'}";

        JsonNode cut = failed(each, object("list", List.of(1)));
        JsonNode many = failed(each, object("list", Collections.nCopies(1001, 1)));

        assertThat(each(List.of(cut, many), "errorCode")).containsExactly("cut_off", "too_large");
        assertThat(cut.path("error").asText()).startsWith("Step each.0: ");
        assertThat(provider.calls(model)).hasSize(1);
    }

    @Test
    void repeatsOnlyTheItemThatFailed() {
        warmUp(model);
        provider.on(
                model,
                call -> call.prompt().equals("b") && !provider.prompts(model).contains("b")
                        ? Reply.error(500, "server_error", "Try again").header("retry-after-ms", 1)
                        : Reply.echo());
        String each = "{'name': 'each', 'model': 'MODEL', 'forEach': 'list', 'prompt': '{{item}}'}";

        api.complete(pipeline(each, object("list", List.of("a", "b", "c"))));

        assertThat(provider.prompts(model)).containsExactlyInAnyOrder("warm-up", "a", "b", "b", "c");
    }

    @Test
    void refusesBeforeAnyRequest() {
        assertThat(api.post("/api/tasks", pipeline(TRIAGE, object("ticket", "x")))
                        .expect(400)
                        .toString())
                .contains("input.steps[0].prompt", "Ticket Text");
        assertThat(api.post("/api/tasks", pipeline(TRIAGE, json("[]")))
                        .expect(400)
                        .toString())
                .contains("input.row");
        assertThat(api.post("/api/tasks", pipeline("", TICKET)).expect(400).toString())
                .contains("input.steps");
        assertThat(provider.calls(model)).isEmpty();
    }
}
