package dev.sluice.faults;

import static dev.sluice.testing.Background.inBackground;
import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.faults.History.Event;
import dev.sluice.testing.SseReader;
import dev.sluice.testing.SseReader.Frame;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/** Follows the events, and resumes on any replica when its stream ends, and now and then when it does not. */
final class Follower implements AutoCloseable {
    private final Queue<Event> events = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<?> following;
    private String lastId = "0";
    private volatile boolean stopped;

    Follower(Fleet fleet, long seed) {
        var random = new Random(seed);
        following = inBackground(() -> {
            while (!stopped) {
                followAWhile(fleet, random);
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            }
            return true;
        });
    }

    static Event eventOf(Frame frame) {
        return new Event(
                Long.parseLong(frame.id()),
                frame.json().path("id").asText(),
                frame.json().path("status").asText());
    }

    /** Every event that has come, once the task's outcome has. */
    List<Event> through(String lastTask) {
        eventually(() -> {
            // Throws what ended it, if anything has.
            following.getNow(null);
            assertThat(events.stream().anyMatch(event -> event.finishes(lastTask)))
                    .as("the resumed stream has reached the outcome of %s", lastTask)
                    .isTrue();
        });
        return List.copyOf(events);
    }

    @Override
    public void close() {
        stopped = true;
    }

    private void followAWhile(Fleet fleet, Random random) {
        try (SseReader stream = fleet.any(random).with("Last-Event-ID", lastId).stream("/api/events")) {
            Frame frame;
            for (int left = random.nextInt(1, 300); left > 0 && (frame = stream.nextOrEnd()) != null; left--) {
                events.add(eventOf(frame));
                lastId = frame.id();
            }
        } catch (UncheckedIOException cut) {
            // Resumed by the caller.
        }
    }
}
