package dev.sluice.faults;

import java.util.List;
import java.util.Map;

/**
 * All that the callers and the provider saw in one run, and what Sluice says of it afterwards. Times are epoch
 * milliseconds on the one clock that the processes share.
 *
 * @param followed the events as one client got them, who resumed on any replica whenever its stream ended
 * @param views what each replica says at the end
 * @param surprises answers that no fault explains, such as a 500
 */
record History(
        List<Order> orders,
        List<Cancel> cancels,
        List<Sighting> sightings,
        List<Request> requests,
        List<Loss> losses,
        List<Limit> limits,
        List<Task> tasks,
        List<Event> followed,
        List<View> views,
        List<String> surprises) {
    static final String QUEUED = "queued";
    static final String PROCESSING = "processing";
    static final String COMPLETED = "completed";
    static final String FAILED = "failed";
    static final String CANCELLED = "cancelled";

    static boolean isFinal(String status) {
        return !status.equals(QUEUED) && !status.equals(PROCESSING);
    }

    /** One submission, of one task or several. A task's prompt is its id. */
    record Order(List<String> ids, boolean acknowledged) {}

    /** A cancel of a task, group or queue that was sent, whether or not it was answered. */
    record Cancel(String target) {}

    /** An outcome that a caller was told during the run. */
    record Sighting(String task, String status, String answer) {}

    /**
     * A request as the provider saw it.
     *
     * @param answer what the provider said, which names the prompt and the request; empty if it was sabotaged
     * @param answered whether the answer was written whole, at {@code endedAt}
     */
    record Request(
            String task, String replica, String answer, int tokens, long arrivedAt, long endedAt, boolean answered) {
        boolean sabotaged() {
            return answer.isEmpty();
        }
    }

    /** A time in which a replica was dead, frozen or cut off, so that its requests in flight may be lost. */
    record Loss(String replica, long from, long until) {}

    /** A limit on the tasks of some queues. */
    sealed interface Limit {
        List<String> queues();
    }

    /** {@code gate} tells a queue's limit on tasks from a provider's on requests. */
    record Concurrency(List<String> queues, int most, boolean gate) implements Limit {}

    record Rate(List<String> queues, int most, long windowMs, boolean inTokens) implements Limit {}

    /** The most tokens that the queues may have used before a time. */
    record Budget(List<String> queues, long tokens, long until) implements Limit {}

    record Task(
            String id,
            String queue,
            String group,
            String status,
            String answer,
            int maxRetries,
            int attempts,
            List<Row> ledger) {}

    record Row(long sentAt, String outcome) {}

    record Event(long id, String task, String status) {
        boolean finishes(String taskId) {
            return task.equals(taskId) && isFinal(status);
        }
    }

    /** A replica's events from the start, and its counts by group and status, without the zeros. */
    record View(String replica, List<Event> events, Map<String, Map<String, Long>> counts) {}
}
