package dev.sluice.faults;

import static dev.sluice.testing.Bodies.object;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.SimulatedBatches;
import java.util.List;
import java.util.stream.IntStream;

/** Gives every question an answer of its own, in the form that was asked for, and says what that costs. */
final class Model {
    static final long OUTPUT_TOKEN_COST = 20_000;
    static final ObjectNode PRICE =
            object("input", 1, "output", 20, "flex", 0.5, "batch", 0.5, "maxOutputTokens", Workload.OUTPUT_TOKENS);
    /** The question of a digest's last step, whose wording changes when a candidate is erased. */
    static final String RELATE = "relate";
    /** The work of a request that has no mark. */
    static final String PROBE = "default/probe";

    private static final long INPUT_TOKEN_COST = 1000;
    private static final int INPUT_TOKENS = 2;

    record Question(String work, String text) {}

    /** {@code tokens} and {@code cost} are those of each question. An answer that was cut short is empty. */
    record Answer(JsonNode body, List<String> numbers, int tokens, long cost, boolean capped) {}

    private int answers;

    static List<Question> questionsIn(JsonNode request) {
        JsonNode input = request.path("input");
        List<String> texts = input.isArray()
                ? input.valueStream().map(JsonNode::asText).toList()
                : List.of(SimulatedBatches.promptOf(request));
        return texts.stream()
                .map(text -> new Question(
                        Marks.keysIn(text).stream().findFirst().orElse(PROBE),
                        formOf(request).equals("relations") ? RELATE : text))
                .toList();
    }

    Answer answer(JsonNode request, boolean inBatch) {
        List<Question> questions = questionsIn(request);
        List<String> numbers =
                questions.stream().map(question -> String.valueOf(++answers)).toList();
        boolean flex = request.path("service_tier").asText().equals("flex");
        int cap = request.path("max_tokens")
                .asInt(request.path("max_completion_tokens").asInt(Integer.MAX_VALUE));
        boolean chat = request.has("messages");
        int output = chat ? Math.min(cap, Workload.OUTPUT_TOKENS) : 0;
        boolean cut = chat && output < Workload.OUTPUT_TOKENS;
        ObjectNode body = chat
                ? object(
                        "choices",
                        List.of(object(
                                "message",
                                object(
                                        "role",
                                        "assistant",
                                        "content",
                                        cut ? "Well" : say(request, questions.get(0), numbers.get(0))),
                                "finish_reason",
                                cut ? "length" : "stop")))
                : object(
                        "data",
                        IntStream.range(0, numbers.size())
                                .mapToObj(i -> object("index", i, "embedding", Marks.vectorAnswer(numbers.get(i))))
                                .toList());
        body.put("service_tier", flex ? "flex" : "default")
                .set("usage", object("prompt_tokens", INPUT_TOKENS * questions.size(), "completion_tokens", output));
        long cost = (INPUT_TOKENS * INPUT_TOKEN_COST + output * OUTPUT_TOKEN_COST) / (flex || inBatch ? 2 : 1);
        return new Answer(
                body, cut ? List.of("") : numbers, INPUT_TOKENS + output, cost, !chat || cap < Integer.MAX_VALUE);
    }

    private static String say(JsonNode request, Question question, String number) {
        String mark = Marks.of(question.work);
        String answer = Marks.textAnswer(number);
        JsonNode candidate =
                request.at("/response_format/json_schema/schema/properties/relations/items/properties/target/enum/0");
        return switch (formOf(request)) {
            case "" -> mark + " " + answer;
            // A merged note keeps the numbers of the notes on its parts.
            case "note" ->
                Bodies.text(object(
                        "title",
                        mark,
                        "summary",
                        Marks.answersIn(question.text).stream()
                                .map(Marks::textAnswer)
                                .collect(joining(" ", "", " " + answer))));
            case "relations" ->
                Bodies.text(object(
                        "relations",
                        List.of(object(
                                "target", candidate, "type", "EXTENDS", "confidence", 0.9, "description", answer))));
            default ->
                Bodies.text(object(
                        "items",
                        IntStream.rangeClosed(0, Integer.parseInt(number) % 3)
                                .mapToObj(i -> mark + " item " + i + " of " + answer)
                                .toList()));
        };
    }

    private static String formOf(JsonNode request) {
        return request.at("/response_format/json_schema/name").asText();
    }
}
