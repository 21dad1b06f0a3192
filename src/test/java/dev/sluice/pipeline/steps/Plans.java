package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Bodies;

/** JSON written with single quotes, which keeps a plan readable in a Java string. */
final class Plans {
    private Plans() {}

    static JsonNode json(String singleQuoted) {
        return Bodies.parse(singleQuoted.replace('\'', '"'));
    }

    static Plan plan(String steps) {
        return Plan.parse(json("[" + steps + "]"), "steps");
    }
}
