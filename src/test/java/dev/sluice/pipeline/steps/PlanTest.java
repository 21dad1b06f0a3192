package dev.sluice.pipeline.steps;

import static dev.sluice.pipeline.steps.Plans.json;
import static dev.sluice.pipeline.steps.Plans.plan;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.pipeline.steps.template.Template;
import dev.sluice.pipeline.steps.template.Values;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonMembers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlanTest {
    private static final Template.Limits LIMITS = new Template.Limits(10_000, 10_000);
    private static final List<String> COLUMNS = List.of("id", " Ticket  TEXT", "user.name", "tags", "role");
    private static final String FIND = """
            {'name': 'find', 'model': 'a', 'prompt': '{{ticket text}}', 'schema': {'type': 'object', 'properties': {
              'topic': {'type': 'string'}, 'people': {'type': 'array', 'items': {'$ref': '#/$defs/person'}}},
              '$defs': {'person': {'properties': {'who': {'type': 'string'}, 'role': {'type': 'string'}}}}}}""";

    @Test
    void tellsItsOrderModelsAndColumns() {
        Plan plan = plan("""
                {'name': 'sum', 'model': 'c', 'prompt': '{{#judge}}{{.}}{{/judge}}', 'if': 'id'},
                {'name': 'judge', 'model': 'b', 'forEach': 'find.people', 'prompt': '{{item.who}} {{User.Name}}'},
                {'name': 'cast', 'split': '{{#find.people}}{{role}}{{/find.people}}'},""" + FIND);

        plan.check(COLUMNS, column -> false);

        assertThat(plan.inRunningOrder()).map(Step::name).containsExactly("find", "judge", "sum", "cast");
        assertThat(plan.models().keySet()).containsExactly("a", "b", "c");
        assertThat(plan.columnsRead(plan.steps().get(0), COLUMNS)).containsExactly("id", " Ticket  TEXT", "user.name");
        assertThat(plan.columnsRead(plan.steps().get(2), COLUMNS)).containsExactly(" Ticket  TEXT");
        assertThat(plan.resultColumns())
                .map(Plan.ResultColumn::name)
                .containsExactly("sum", "judge", "cast", "find.topic", "find.people");
        byte[] outputs = Json.bytes(json("{'find': {'topic': 'tax'}}"));
        byte[] topic = plan.resultColumns().get(3).valueIn(new JsonMembers(outputs, 0, outputs.length, "A row"));
        assertThat(Json.tree(topic)).isEqualTo(json("'tax'"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'prompt': '{{tikcet}}'                                   | steps[1].prompt uses "tikcet", which is not a column
            'prompt': '{{#id}}{{rol}}{{/id}}'                        | "rol", which is not a column
            'prompt': '{{^id}}{{rol}}{{/id}}'                        | "rol", which is not a column
            'prompt': '{{id.part}}'                                  | "id.part", which is not a column
            'prompt': '{{item}}'                                     | "item", which is not a column
            'prompt': '{{find.topci}}'                               | has no field "topci"; its fields are topic, people
            'prompt': '{{find.people.who}}'                          | people is a list
            'prompt': '{{#find.people}}{{age}}{{/find.people}}'      | "age", which is not
            'prompt': '{{item.age}}', 'forEach': 'find.people'       | item has no field "age"
            'prompt': 'x', 'forEach': 'find.topic'                   | steps[1].forEach names "find.topic", which is not a list
            'prompt': 'x', 'forEach': 'id'                           | which holds no list
            'prompt': 'x', 'if': '{{id}}'                            | steps[1].if must be a path
            'prompt': '{{next}}'                                     | next reads next
            'prompt': '{{>secret}}'                                  | partial
            'prompt': '{{.}}'                                        | outside a section
            'prompt': 'Read {{id}'                                   | that no }} closes
            'prompt': '{{#id}}'                                      | not a valid Mustache template
            'prompt': '{{}}'                                         | empty tag
            'promt': 'x'                                             | steps[1].promt is not a field
            'prompt': 'x', 'embed': 'x'                              | exactly one of
            'embed': 'x', 'system': 'x'                              | steps[1].system is not a field of a step with embed
            'prompt': 'x', 'params': {'stream': true}                | steps[1].params.stream cannot be set
            'prompt': 'x', 'params': {'n': 2}                        | params.n cannot
            'prompt': 'x', 'params': {'messages': []}                | params.messages cannot
            'prompt': 'x', 'schema': {'type': 'text'}                | steps[1].schema is not a valid JSON Schema: /type
            'prompt': 'x', 'schema': {'mood': 'string'}              | schema.mood is not a JSON Schema keyword
            'prompt': 'x', 'schema': {'$ref': 'other.json'}          | schema.$ref must point at a schema within
            'prompt': 'x', 'schema': {'$ref': '#/$defs/none'}        | schema.$ref must point at a schema within
            'prompt': 'x', 'schema': {'anyOf': [{'$ref': '#'}]}      | leads back to itself
            'prompt': 'x', 'schema': {'pattern': '(?=a)'}            | schema.pattern cannot use look-ahead
            'prompt': 'x', 'schema': {'pattern': '((a{99}){99}){9}'} | repeats too much
            """)
    void refusesByName(String fields, String complaint) {
        assertThatThrownBy(() -> plan(FIND + ", {'name': 'next', 'model': 'm', " + fields + "}")
                        .check(COLUMNS, "tags"::equals))
                .isInstanceOfSatisfying(
                        ApiError.class, error -> assertThat(error.status()).isEqualTo(400))
                .hasMessageContaining(complaint);
    }

    @Test
    void refusesCyclesAndClashes() {
        assertThatThrownBy(() -> plan("{'name': 'a', 'split': '{{b}}'}, {'name': 'b', 'split': 'x', 'if': 'a'}"))
                .hasMessageContaining("a reads b reads a");
        assertThatThrownBy(() -> plan("{'name': 'a', 'split': 'x'}, {'name': 'A', 'split': 'x'}"))
                .hasMessageContaining("steps[1].name");
        assertThatThrownBy(() -> plan("{'name': 'Role', 'split': 'x'}").check(COLUMNS, column -> false))
                .hasMessageContaining("clashes with the column \"role\"");
        assertThatThrownBy(() -> plan(FIND).check(List.of("ticket text", "Find.Topic"), column -> false))
                .hasMessageContaining("clashes with the column \"Find.Topic\"");
        assertThatThrownBy(() -> plan(FIND).check(List.of("ticket text", "Ticket Text"), column -> false))
                .hasMessageContaining("could be any of");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {{TICKET text}}                                          | <b> & {{id}}
            {{user.name}} {{id}} {{none}}                            | Åsa 7 null
            {{tags}} {{tags.1.k}} {{tags.5}}.                        | [{"k":1},{"k":2}] 2 .
            {{#tags}}{{-index}}={{k}}/{{id}};{{/tags}}               | 1=1/7;2=2/7;
            {{#find.people}}{{who}}:{{role}};{{/find.people}}        | Bo:chef;Li:;
            {{#vip}}yes{{/vip}}{{^vip}}no{{/vip}}{{#id}}{{.}}{{/id}} | no7
            {{#tags}}{{class}}{{value}}{{/tags}}!                    | !
            {{=< >=}}{{<id>}}                                        | {{7}}
            """)
    void renders(String template, String expected) {
        assertThat(render(template)).isEqualTo(expected);
    }

    @Test
    void stopsAtItsLimits() {
        assertThat(render("{{#many}}{{many}}{{/many}}")).isNull();
        assertThat(render("{{#many}}".repeat(8) + "{{/many}}".repeat(8))).isNull();
        assertThatThrownBy(() -> render("{{#id}}".repeat(9) + "{{/id}}".repeat(9)))
                .hasMessageContaining("more than 8 deep");
        assertThatThrownBy(() -> render("{{#id}}".repeat(15_000) + "{{/id}}".repeat(15_000)))
                .hasMessageContaining("more than 1000 tags");
    }

    private static String render(String template) {
        Plan plan = plan(FIND + ", {'name': 'next', 'split': '" + template + "'}");
        JsonNode row = json("""
                {'id': 7, ' Ticket  Text': '<b> & {{id}}', 'user.name': 'Åsa', 'tags': [{'k': 1}, {'k': 2}],
                 'role': 'column', 'none': null, 'vip': 'FALSE', 'many': [%s0]}""".formatted("0,".repeat(99)));
        JsonNode found = json("{'people': [{'who': 'Bo', 'role': 'chef'}, {'who': 'Li'}]}");
        return ((Step.Split) plan.steps().get(1).action()).text().render(Values.of(row, Map.of("find", found)), LIMITS);
    }
}
