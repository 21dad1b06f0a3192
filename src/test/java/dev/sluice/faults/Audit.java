package dev.sluice.faults;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.faults.History.Event;
import dev.sluice.faults.History.Row;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.View;
import dev.sluice.request.MinimalRequest;
import dev.sluice.support.json.Json;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import dev.sluice.testing.SseReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads back, through the API, what a service at rest says of a run. */
final class Audit {
    private Audit() {}

    static List<Task> tasks(Client api) {
        return api.with("Accept", Client.JSON_LINES)
                .get("/api/tasks")
                .text()
                .lines()
                .map(Bodies::parse)
                .map(task -> new Task(
                        task.path("id").asText(),
                        task.path("queue").asText(),
                        task.path("group").asText(),
                        task.path("status").asText(),
                        Bodies.said(task),
                        task.path("maxRetries").asInt(),
                        task.path("attempts").asInt(),
                        ledger(api, task.path("id").asText())))
                .toList();
    }

    static long probes(Client api) {
        return api.get("/api/usage?by=key")
                .expect(200)
                .path("items")
                .valueStream()
                .filter(item -> item.path("key").asText().equals(MinimalRequest.REQUESTER))
                .mapToLong(item -> item.path("requests").asLong())
                .sum();
    }

    /** The events end with the outcome of {@code lastTask}. */
    static View view(Fleet.Replica replica, List<Task> tasks, String lastTask) {
        Client api = replica.process().client();
        List<Event> events;
        try (SseReader stream = api.stream("/api/events?after=0")) {
            events = stream.until(frame -> Follower.eventOf(frame).finishes(lastTask)).stream()
                    .map(Follower::eventOf)
                    .toList();
        }
        Map<String, Map<String, Long>> counts = new HashMap<>();
        tasks.forEach(task -> counts.computeIfAbsent(task.group(), group -> counts(api, group)));
        return new View(replica.name(), events, counts);
    }

    private static Map<String, Long> counts(Client api, String group) {
        JsonNode snapshot = api.snapshot("tasks=0&group=" + group);
        Map<String, Long> counts = new HashMap<>();
        for (String status :
                List.of(History.QUEUED, History.PROCESSING, History.COMPLETED, History.FAILED, History.CANCELLED)) {
            counts.put(status, snapshot.path(status).asLong());
        }
        counts.values().removeIf(count -> count == 0);
        return counts;
    }

    /** Not through the {@link Client}, which takes minutes for the many thousand calls of a long run. */
    private static List<Row> ledger(Client api, String id) {
        try (InputStream body =
                api.uri(Client.taskPath(id) + "/requests").toURL().openStream()) {
            List<Row> rows = new ArrayList<>();
            for (JsonNode row : Json.tree(body.readAllBytes()).path("items")) {
                rows.add(new Row(
                        Bodies.instant(row, "sentAt").toEpochMilli(),
                        row.path("outcome").asText()));
            }
            return rows;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
