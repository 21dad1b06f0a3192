package dev.sluice.provider.demo;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.schema.CheckedSchema;
import dev.sluice.testing.Bodies;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DemoJsonTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'properties': {'kind': {'enum': ['bill', 'fault', 'else']}, 'urgent': {'type': 'boolean'}}}",
                "{'type': 'integer', 'exclusiveMinimum': 100, 'maximum': 200, 'multipleOf': 7}",
                "{'type': 'number', 'minimum': -1, 'exclusiveMaximum': 0}",
                "{'type': ['string', 'null'], 'minLength': 40, 'maxLength': 45}",
                "{'type': 'string', 'pattern': '^(INV|PO)-[A-Z]{2}\\\\d{4,6}(\\\\.\\\\w+)?$'}",
                "{'type': 'array', 'items': {'enum': [1, 2, 3, 4]}, 'minItems': 3, 'uniqueItems': true}",
                "{'prefixItems': [{'format': 'date'}, {'format': 'email'}, {'format': 'uuid'}], 'items': false}",
                "{'type': 'object', 'additionalProperties': {'type': 'integer'}, 'minProperties': 2}",
                "{'allOf': [{'properties': {'a': {'type': 'integer'}}}, {'properties': {'a': {'minimum': 50}}}]}",
                "{'oneOf': [{'type': 'integer', 'not': {'multipleOf': 2}}, {'type': 'boolean'}]}",
                "{'required': ['n', 'next'], 'properties': {'next': {'anyOf': [{'$ref': '#'}, {'type': 'null'}]}}}"
            })
    void fitsAndVaries(String text) {
        JsonNode schema = Bodies.parse(text.replace('\'', '"'));

        List<JsonNode> values = IntStream.range(0, 20)
                .mapToObj(row ->
                        Bodies.parse(DemoJson.fitting(schema, "Ticket " + row).toString()))
                .toList();

        assertThat(values).map(CheckedSchema.of(schema, "schema")::complaint).containsOnlyNulls();
        assertThat(values.stream().distinct()).hasSizeGreaterThan(3);
    }
}
