package dev.sluice.testing;

import static dev.sluice.testing.Bodies.object;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;

/**
 * A model that writes as many tokens as its prompt begins with, unless a cap stops it first, and the bill for that. It
 * speaks chat, responses and messages.
 */
public final class MeteredModel {
    public static final int LONGEST_ANSWER = 4000;

    private static final int INPUT_RATE = 2;
    private static final int OUTPUT_RATE = 8;

    private MeteredModel() {}

    public static ObjectNode price() {
        return object("input", INPUT_RATE, "output", OUTPUT_RATE, "maxOutputTokens", LONGEST_ANSWER);
    }

    public static String prompt(int outputTokens, Object label) {
        return outputTokens + " " + label;
    }

    /** The cap that the request came with, or 0. */
    public static int capOf(Call call) {
        return Stream.of("max_tokens", "max_completion_tokens", "max_output_tokens")
                .mapToInt(field -> call.json().path(field).asInt())
                .max()
                .orElseThrow();
    }

    public static int tokensOf(Call call) {
        return input(call) + output(call);
    }

    /** In dollars. */
    public static BigDecimal bill(List<Call> calls) {
        return BigDecimal.valueOf(
                calls.stream()
                        .mapToLong(call -> (long) input(call) * INPUT_RATE + (long) output(call) * OUTPUT_RATE)
                        .sum(),
                6);
    }

    public static boolean cuts(Call call) {
        return capOf(call) > 0 && capOf(call) < wanted(call);
    }

    public static Reply answer(Call call) {
        return Reply.of(200, body(call, "Words.")).withAmpleQuota();
    }

    public static ObjectNode body(Call call, String text) {
        boolean cut = cuts(call);
        if (call.path().endsWith("/chat/completions")) {
            ObjectNode chat = Echo.chat(call, text);
            ((ObjectNode) chat.at("/choices/0")).put("finish_reason", cut ? "length" : "stop");
            return chat.set("usage", object("prompt_tokens", input(call), "completion_tokens", output(call)));
        }
        JsonNode usage = object("input_tokens", input(call), "output_tokens", output(call));
        if (call.path().endsWith("/messages")) {
            return object("type", "message", "content", List.of(object("type", "text", "text", text)), "usage", usage)
                    .put("stop_reason", cut ? "max_tokens" : "end_turn");
        }
        JsonNode message = object("type", "message", "content", List.of(object("type", "output_text", "text", text)));
        return object("object", "response", "output", List.of(message), "usage", usage)
                .put("status", cut ? "incomplete" : "completed")
                .set("incomplete_details", cut ? object("reason", "max_output_tokens") : null);
    }

    public static int input(Call call) {
        return call.prompt().length() / 4 + 7;
    }

    private static int wanted(Call call) {
        String first = call.prompt().split(" ", 2)[0];
        return first.matches("\\d+") ? Integer.parseInt(first) : 1;
    }

    private static int output(Call call) {
        return (cuts(call) ? capOf(call) : wanted(call)) * call.json().path("n").asInt(1);
    }
}
