package dev.sluice.upgrade;

import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Bodies.parse;
import static dev.sluice.testing.Bodies.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Client;
import dev.sluice.testing.SseReader;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Reads a route as JSON, and compares that with an earlier release's answer. */
final class Reads {
    static final String EVENTS = "/api/events?after=0";

    /** Forecasts. A pending callback's next attempt is one too, and may be made at any moment. */
    private static final Pattern OF_THE_MOMENT =
            Pattern.compile(".*/(tasksPerSecond|etaSeconds|hold/until|pendingCallback/(?!status).*)");

    private Reads() {}

    static JsonNode read(Client api, String path) {
        var answer = api.get(path);
        if (!path.endsWith("/content")) {
            return answer.expect(200);
        }
        assertThat(answer.status()).as(path).isEqualTo(200);
        return object("text", answer.text());
    }

    static JsonNode events(Client api, int count) {
        try (SseReader stream = api.stream(EVENTS)) {
            return Json.MAPPER.valueToTree(stream.next(count).stream()
                    .map(frame -> object("id", frame.id(), "event", frame.event(), "data", frame.json()))
                    .toList());
        }
    }

    /** Every old value that is gone or has changed. New fields are no difference. */
    static List<String> differences(String path, JsonNode old, JsonNode now) {
        List<String> found = new ArrayList<>();
        // Written and read again, so that a number's Java type plays no part.
        compare(path + " ", old, parse(text(now)), found);
        return found;
    }

    private static void compare(String where, JsonNode old, JsonNode now, List<String> found) {
        if (OF_THE_MOMENT.matcher(where).matches() && !now.isMissingNode()) {
            return;
        }
        if (old.isObject() && now.isObject()) {
            JsonNode current = withReservationsUsed(now);
            old.properties()
                    .forEach(field -> compare(
                            where + "/" + label(old, field.getKey()),
                            field.getValue(),
                            current.path(field.getKey()),
                            found));
        } else if (old.isArray() && now.isArray() && old.size() == now.size()) {
            for (int i = 0; i < old.size(); i++) {
                compare(where + "/" + i, old.get(i), now.get(i), found);
            }
        } else if (!old.equals(now)) {
            found.add("%s was %.300s and is %.300s"
                    .formatted(where, text(old), now.isMissingNode() ? "missing" : text(now)));
        }
    }

    private static String label(JsonNode parent, String field) {
        JsonNode value = parent.path(field);
        if (field.equals("callback") && value.path("status").asText().equals("pending")) {
            return "pendingCallback";
        }
        // A wait ends at the next probe or the like, unless it is for the time that the task itself names.
        return field.equals("waiting") && !value.path("reason").asText().equals("not_before") ? "waiting/hold" : field;
    }

    /** Format 1's {@code tokensUsed} took in what is now {@code tokensReserved}. */
    private static JsonNode withReservationsUsed(JsonNode now) {
        return now.has("tokensReserved")
                ? now.<ObjectNode>deepCopy()
                        .put(
                                "tokensUsed",
                                now.path("tokensUsed").asInt()
                                        + now.path("tokensReserved").asInt())
                : now;
    }
}
