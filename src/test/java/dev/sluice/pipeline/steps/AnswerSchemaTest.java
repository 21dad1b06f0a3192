package dev.sluice.pipeline.steps;

import static dev.sluice.pipeline.steps.Plans.json;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AnswerSchemaTest {
    private static AnswerSchema schema(String text) {
        return new AnswerSchema(json(text), "schema");
    }

    @Test
    void rewritesAnOrdinarySchemaForStrictMode() {
        AnswerSchema schema = schema("""
                {'$schema': 'http://json-schema.org/draft-07/schema#', 'type': 'object', 'required': ['kind'],
                 'properties': {'kind': {'enum': ['a', 'b']}, 'note': {'type': 'string', 'default': ''}}}""");

        assertThat(schema.strict()).isTrue();
        assertThat(schema.sent()).isEqualTo(json("""
                {'type': 'object', 'required': ['kind', 'note'], 'additionalProperties': false, 'properties': {
                  'kind': {'enum': ['a', 'b'], 'type': 'string'},
                  'note': {'anyOf': [{'type': 'string'}, {'type': 'null'}]}}}"""));
        assertThat(schema.read(json("{'kind': 'a', 'note': null}"))).isEqualTo(json("{'kind': 'a'}"));
        assertThatThrownBy(() -> schema.read(json("{'kind': null}"))).hasMessageContaining("/kind");
        assertThatThrownBy(() -> schema.read(json("{'kind': 'c'}"))).hasMessageContaining("/kind", "enumeration");
    }

    @Test
    void wrapsARootThatIsNoObject() {
        AnswerSchema schema = schema("{'type': 'array', 'items': {'$ref': '#/$defs/n'}, '$defs': {'n': {'const': 1}}}");

        assertThat(schema.strict()).isTrue();
        assertThat(schema.sent().at("/properties/value/type").asText()).isEqualTo("array");
        assertThat(schema.sent().at("/$defs/n/type").asText()).isEqualTo("number");
        assertThat(schema.read(json("{'value': [1]}"))).isEqualTo(schema.read(json("[1]")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'type': 'object'}",
                "{'type': 'object', 'additionalProperties': {'type': 'integer'}}",
                "{'properties': {'a': {}}}",
                "{'properties': {'a': {'type': 'array'}}}",
                "{'properties': {'a': {'type': 'string', 'not': {'const': 'x'}}}}",
                "{'properties': {'a': {'type': 'string'}}, 'required': ['b']}"
            })
    void sendsTheRestAsItIs(String text) {
        assertThat(schema(text).strict()).isFalse();
        assertThat(schema(text).sent().properties()).containsAll(json(text).properties());
    }

    @Test
    void checksFormatsAndPatterns() {
        assertThatThrownBy(() -> schema("{'format': 'date'}").read(json("'2031-02-30'")))
                .hasMessageContaining("date");
        assertThat(schema("{'pattern': '^[\\\\u4e00-\\\\u9fff]+$'}").read(json("'水门'")))
                .isEqualTo(json("'水门'"));
    }

    @Test
    @Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void validatesInBoundedTime() {
        String doubling = IntStream.range(0, 60)
                .mapToObj(i ->
                        "'d%d': {'allOf': [{'$ref': '#/$defs/d%d'}, {'$ref': '#/$defs/d%<d'}]},".formatted(i, i + 1))
                .collect(joining());

        assertThatThrownBy(() -> schema("{'$ref': '#/$defs/d0', '$defs': {" + doubling + "'d60': {'type': 'null'}}}")
                        .read(json("null")))
                .hasMessageContaining("too intricate");
        assertThatThrownBy(() -> schema("{'pattern': '^(a+)+$'}").read(json("'" + "a".repeat(5000) + "!'")))
                .hasMessageContaining("regex pattern");
    }
}
