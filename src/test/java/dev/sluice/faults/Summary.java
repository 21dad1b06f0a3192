package dev.sluice.faults;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Sighting;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.Work;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** How much a run has put to the test. */
final class Summary {
    private Summary() {}

    static Map<String, Long> of(History history) {
        var seen = new Evidence(history);
        Map<String, Long> counts = new TreeMap<>();
        for (Task task : seen.tasks.values()) {
            Work work = seen.works.get(task.work());
            counts.merge(task.status(), 1L, Long::sum);
            if (work != null && task.status().equals(History.COMPLETED)) {
                counts.merge("completed " + work.kind().name().toLowerCase(Locale.ROOT), 1L, Long::sum);
            }
        }
        List<Request> sound =
                seen.requests.stream().filter(request -> !request.spoiled()).toList();
        counts.put(
                "requests", seen.requests.stream().map(Request::id).distinct().count());
        counts.put(
                "packs",
                sound.stream().collect(groupingBy(Request::id, counting())).values().stream()
                        .filter(size -> size > 1)
                        .count());
        counts.put(
                "lines of batches",
                sound.stream()
                        .filter(request -> request.replica().equals(Request.IN_BATCH))
                        .count());
        counts.put(
                "live calls",
                sound.stream()
                        .filter(request -> request.model().equals(Limits.LIVE_MODEL))
                        .count());
        counts.put(
                "cut by a budget",
                seen.requests.stream().filter(Request::cutShort).count());
        counts.put(
                "asked again",
                sound.size()
                        - sound.stream()
                                .map(request -> request.work() + request.question())
                                .distinct()
                                .count());
        counts.put(
                "callbacks",
                history.calls().sightings().stream()
                        .filter(Sighting::byCallback)
                        .count());
        counts.put("erased", (long) history.calls().erased().size());
        return counts;
    }
}
