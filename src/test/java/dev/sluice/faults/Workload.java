package dev.sluice.faults;

import static dev.sluice.testing.Bodies.object;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.faults.History.Kind;
import dev.sluice.faults.History.Work;
import dev.sluice.testing.Bodies;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The tasks and steps that callers send. Every tenant counts its ids from 0, and has the same groups and collection. */
final class Workload {
    /** The most that a request may write, which the provider always does. */
    static final int OUTPUT_TOKENS = 40;

    static final int PART_TOKENS = 200;

    private static final int TASKS_IN_A_GROUP = 100;
    private static final int TIMEOUT_SECONDS = 4;

    /** A task as it is sent, and as it is known to the checker. */
    record Ordered(Work work, ObjectNode task) {}

    private final Deployment service;
    private final Map<String, Integer> numbers = new ConcurrentHashMap<>();

    Workload(Deployment service) {
        this.service = service;
    }

    /** A key that the tenant has not used. */
    String newKey(String tenant, String prefix) {
        return tenant + "/" + prefix + numbers.merge(tenant + "/" + prefix, 1, Integer::sum);
    }

    /** Mostly one task. Several have a group of their own, and are often embeddings, which can share requests. */
    List<Ordered> order(String tenant, Random random) {
        if (random.nextInt(5) > 0) {
            int group = numbers.getOrDefault(tenant + "/t", 0) / TASKS_IN_A_GROUP;
            return List.of(any(tenant + "/" + (random.nextInt(4) == 0 ? Limits.CAPPED_GROUP : "g" + group), random));
        }
        String group = newKey(tenant, "bulk");
        return random.nextBoolean()
                ? Stream.generate(() -> any(group, random))
                        .limit(random.nextInt(2, 6))
                        .toList()
                : Stream.generate(() -> task(Kind.EMBEDDINGS, Limits.FUNDED, group, Limits.POOLED, random))
                        .limit(random.nextInt(2, 12))
                        .toList();
    }

    /** A chat task that no budget holds up and no rate slows down. */
    Ordered urgent(String key) {
        Ordered chat = task(
                new Work(key, Kind.CHAT, Limits.OPEN, History.tenantOf(key) + "/urgent"),
                Bodies.chatInput(Limits.modelOf(Limits.OPEN), Marks.of(key)));
        chat.task.put("priority", 1);
        return chat;
    }

    static ObjectNode chat(String model, String key) {
        return Bodies.chatInput(model, Marks.of(key)).put("max_tokens", OUTPUT_TOKENS);
    }

    /** They fan out over what the model finds in the cell {@code text}. Only the last step depends on the version. */
    static List<ObjectNode> steps(String family, int version) {
        JsonNode list = object("type", "array", "items", object("type", "string"));
        JsonNode schema = object("type", "object", "required", List.of("items"), "properties", object("items", list));
        String model = family + Limits.CHAT;
        return List.of(
                object("name", "find", "model", model, "prompt", "List: {{text}}", "schema", schema),
                object(
                        "name",
                        "judge",
                        "model",
                        model,
                        "forEach",
                        "find.items",
                        "prompt",
                        "Judge: {{item}}",
                        "params",
                        object("max_tokens", OUTPUT_TOKENS)),
                object("name", "embed", "model", family + Limits.VECTORS, "forEach", "find.items", "embed", "{{item}}"),
                object(
                        "name",
                        "report",
                        "model",
                        model,
                        "prompt",
                        "Report " + version + ": {{text}} {{#judge}}{{.}} {{/judge}}"));
    }

    private Ordered any(String group, Random random) {
        if (random.nextBoolean()) {
            String queue = Limits.QUEUES.get(random.nextInt(Limits.QUEUES.size()));
            String key = newKey(History.tenantOf(group), "t");
            Ordered chat = task(new Work(key, Kind.CHAT, queue, group), chat(Limits.modelOf(queue), key));
            chat.task.put("maxRetries", random.nextInt(8) == 0 ? 0 : 3);
            return callingBack(chat, random);
        }
        Kind kind =
                List.of(Kind.CHAT, Kind.EMBEDDINGS, Kind.DIGEST, Kind.PIPELINE).get(random.nextInt(4));
        return task(
                kind,
                random.nextBoolean() ? Limits.FUNDED : Limits.FREE,
                group,
                random.nextInt(3) == 0 ? Limits.BATCHED : Limits.POOLED,
                random);
    }

    private Ordered task(Kind kind, String queue, String group, String family, Random random) {
        String key = newKey(History.tenantOf(group), "t");
        ObjectNode input = switch (kind) {
            case EMBEDDINGS -> object("model", family + Limits.VECTORS, "input", Marks.of(key));
            case DIGEST ->
                object(
                        "text",
                        document(key, random),
                        "collection",
                        "notes",
                        "chatModel",
                        family + Limits.CHAT,
                        "embeddingModel",
                        family + Limits.VECTORS);
            case PIPELINE -> object("row", object("text", Marks.of(key)), "steps", steps(family, 1));
            default -> chat(family + Limits.CHAT, key);
        };
        Ordered ordered = task(new Work(key, kind, queue, group), input);
        if (family.equals(Limits.BATCHED)) {
            ordered.task.put("tier", "batch");
            if (random.nextInt(4) == 0) {
                ordered.task.put(
                        "standardAfter",
                        Instant.ofEpochMilli(service.now() + random.nextInt(3000))
                                .toString());
            }
        } else if (kind == Kind.CHAT && random.nextBoolean()) {
            ordered.task.put("tier", "flex");
        }
        return callingBack(ordered, random);
    }

    private static Ordered task(Work work, JsonNode input) {
        return new Ordered(
                work,
                object(
                                "id",
                                History.nameOf(work.key()),
                                "type",
                                work.kind().name().toLowerCase(Locale.ROOT),
                                "input",
                                input)
                        .put("queue", work.queue())
                        .put("group", History.nameOf(work.group()))
                        .put("timeout", TIMEOUT_SECONDS));
    }

    private Ordered callingBack(Ordered ordered, Random random) {
        if (random.nextInt(4) == 0) {
            ordered.task.put(
                    "callbackUrl", service.providerUrl() + Receiver.PATH + History.tenantOf(ordered.work.key()));
        }
        return ordered;
    }

    /** Of one to three parts, each of which has the mark. */
    private static String document(String key, Random random) {
        return IntStream.range(0, random.nextInt(1, 30))
                .mapToObj(i -> Marks.of(key) + " says thing number " + i + ".")
                .collect(joining(" "));
    }
}
