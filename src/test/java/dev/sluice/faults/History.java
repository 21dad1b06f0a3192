package dev.sluice.faults;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;

/**
 * All that the callers and the provider saw in one run, and what Sluice says of it afterwards. Times are epoch
 * milliseconds on the one clock that all share, and money is in billionths of a dollar. A key is a tenant's name, a
 * slash and a name that any other tenant uses too.
 *
 * @param commitLagMs how long an answer may take from the provider to the disk
 * @param findings what was wrong on its face, such as a 500, each starting with its invariant's name
 */
record History(
        Calls calls,
        List<Request> requests,
        List<Loss> losses,
        List<Limit> limits,
        Books books,
        long commitLagMs,
        List<String> findings) {
    static final String QUEUED = "queued";
    static final String PROCESSING = "processing";
    static final String COMPLETED = "completed";
    static final String FAILED = "failed";
    static final String CANCELLED = "cancelled";

    static boolean isFinal(String status) {
        return !status.equals(QUEUED) && !status.equals(PROCESSING);
    }

    static String tenantOf(String key) {
        return key.substring(0, key.indexOf('/'));
    }

    static String nameOf(String key) {
        return key.substring(key.indexOf('/') + 1);
    }

    static long billionths(JsonNode dollars) {
        return Math.round(dollars.asDouble() * 1e9);
    }

    /**
     * What the callers did and were told.
     *
     * @param erased the keys of the work whose erasure was acknowledged
     * @param followed the events as one client of each tenant got them, who resumed on any replica
     */
    record Calls(
            List<Order> orders,
            List<Intent> intents,
            List<Sighting> sightings,
            List<String> erased,
            List<Event> followed) {}

    /** What Sluice says at rest. */
    record Books(List<Task> tasks, List<View> views, List<Usage> usage, List<Balance> balances) {}

    enum Kind {
        CHAT,
        EMBEDDINGS,
        DIGEST,
        PIPELINE,
        /** Of a job, which stands as its group. */
        ROW,
        LIVE
    }

    /** A task, a job's row or a live call. Every text that is sent for it holds the {@link Marks mark} of its key. */
    record Work(String key, Kind kind, String queue, String group) {
        /** A scope is a tenant, a queue, or the key of a group or of one work. */
        boolean within(String scope) {
            return scope.equals(key) || scope.equals(group) || scope.equals(queue) || scope.equals(tenantOf(key));
        }
    }

    /** One submission, of one work or several. */
    record Order(List<Work> works, boolean acknowledged) {}

    enum Verb {
        CANCEL,
        /** Retries a task, or runs a job again. */
        REDO,
        ERASE
    }

    /** A call that may have taken effect, at some time between these two. */
    record Intent(Verb verb, String scope, long from, long until) {}

    /** An outcome that a caller or a callback's receiver was told during the run. */
    record Sighting(String work, String status, List<String> answers, boolean byCallback) {}

    /**
     * One question in a request, as the provider saw it. Those of a pack have the same id.
     *
     * @param answer what the provider said, which is never the same twice; empty if it was spoiled, refused or cut short
     * @param cost what the provider bills for it
     * @param replica the process that sent it, or {@link #IN_BATCH}
     * @param answered whether the answer was written whole, at {@code endedAt}
     */
    record Request(
            String id,
            String work,
            String question,
            String model,
            String replica,
            String answer,
            int tokens,
            long cost,
            long arrivedAt,
            long endedAt,
            boolean answered) {
        static final String IN_BATCH = "batch";

        boolean spoiled() {
            return answer.isEmpty();
        }

        /** By the output cap of a budget. */
        boolean cutShort() {
            return spoiled() && cost > 0;
        }
    }

    /** A time in which a process was cut off, or died, so that its requests in flight may be lost. */
    record Loss(String replica, long from, long until, boolean fatal) {}

    /** A limit on the work in some scopes. */
    sealed interface Limit {
        List<String> scopes();
    }

    /** {@code gate} tells a queue's limit on tasks from a provider's on requests. */
    record Concurrency(List<String> scopes, int most, boolean gate) implements Limit {}

    record Rate(List<String> scopes, int most, long windowMs, boolean inTokens) implements Limit {}

    /** The most that may have been spent before a time. */
    record Budget(List<String> scopes, long most, long until, boolean inTokens) implements Limit {}

    /** {@code key} and {@code group} are Sluice's names, which for a job's row are not those of its work. */
    record Task(
            String key,
            String work,
            String group,
            String status,
            String errorCode,
            List<String> answers,
            int maxRetries,
            boolean callsBack,
            int attempts,
            List<Row> ledger) {}

    /** {@code request} is empty if no answer came, and {@code cost} 0 if it is unknown. */
    record Row(long sentAt, String outcome, String request, int sharedBy, long cost) {}

    record Event(long id, String task, String queue, String status) {
        static Event of(String tenant, long id, JsonNode data) {
            return new Event(
                    id,
                    tenant + "/" + data.path("id").asText(),
                    data.path("queue").asText(),
                    data.path("status").asText());
        }
    }

    /** A replica's events from the start, and its counts by group and status, without the zeros. */
    record View(List<Event> events, Map<String, Map<String, Long>> counts) {}

    record Usage(String group, String model, long requests, long cost) {}

    record Balance(String scope, long spent, long reserved) {}
}
