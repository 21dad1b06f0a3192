package dev.sluice.dispatch;

import dev.sluice.model.Event;
import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.Router;
import dev.sluice.store.tasks.Backlog.Position;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Tasks that wait for particular members of a pool while others have room. They stand outside their lanes meanwhile, so
 * that a task bound to an account which is down does not hold up the backlog behind it.
 */
final class SidelinedTasks {
    /** Past this many, such a task waits at the head of its lane like any other. */
    private static final int MOST = 8_192;

    private final Router router;
    private final QuotaLine line;
    private final Map<String, TreeMap<Position, Task>> byRoute = new HashMap<>();
    private final Map<Long, Place> places = new HashMap<>();

    private record Place(String route, Task task) {}

    SidelinedTasks(Router router, QuotaLine line) {
        this.router = router;
        this.line = line;
    }

    /** Takes a task that its quota does not allow now, if it stands in the way of others. */
    boolean take(Task task) {
        String route = router.narrowRoute(task.next(), task.seq());
        if (route == null || places.size() >= MOST) {
            return false;
        }
        remove(task.seq());
        places.put(task.seq(), new Place(route, task));
        byRoute.computeIfAbsent(route, first -> new TreeMap<>()).put(Position.of(task), task);
        return true;
    }

    /** Gives back the first task of each route that has room. */
    void release(Consumer<Task> toLane) {
        if (places.isEmpty()) {
            return;
        }
        for (TreeMap<Position, Task> waiting : List.copyOf(byRoute.values())) {
            Task first = waiting.firstEntry().getValue();
            if (line.checkStart(first) == null) {
                remove(first.seq());
                toLane.accept(first);
            }
        }
    }

    /** Forgets a task whose row has changed since. */
    void withdraw(Event event) {
        Place place = places.isEmpty() ? null : places.get(event.taskSeq());
        if (place != null && place.task.version() < event.id()) {
            remove(event.taskSeq());
        }
    }

    Stream<Task> all() {
        return places.values().stream().map(Place::task);
    }

    private void remove(long seq) {
        Place place = places.remove(seq);
        if (place != null) {
            byRoute.computeIfPresent(place.route, (route, waiting) -> {
                waiting.remove(Position.of(place.task));
                return waiting.isEmpty() ? null : waiting;
            });
        }
    }
}
