package dev.sluice.provider.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.model.Endpoint;
import dev.sluice.provider.wire.BatchFormat;
import dev.sluice.provider.wire.BatchFormat.Status;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import java.io.IOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A provider's files and batches. It repeats no change, and fails with a {@link BatchRefusal}. Emits on the event loop. */
public final class BatchApi {
    private static final byte[] NOTHING = {};

    /** By how much the provider's clock may be behind. */
    private static final long CLOCK_SLACK_MS = Duration.ofDays(1).toMillis();

    /** A request's body, as {@link BatchCall#send} takes it. */
    private record Body(String type, long bytes, Uni<byte[]> pieces) {
        static Body json(byte[] json) {
            return new Body(
                    "application/json",
                    json.length,
                    between(json, Uni.createFrom().item(NOTHING), NOTHING));
        }

        static Uni<byte[]> between(byte[] first, Uni<byte[]> middle, byte[] last) {
            Deque<byte[]> ends = new ArrayDeque<>(List.of(first, last, NOTHING));
            return Uni.createFrom()
                    .deferred(() -> ends.size() == 2
                            ? middle.map(piece -> piece.length == 0 ? ends.remove() : piece)
                            : Uni.createFrom().item(ends.remove()));
        }
    }

    private final Provider provider;
    private final Scheduler loop;
    private final MemoryBudget memory;

    public BatchApi(Provider provider, Scheduler loop, MemoryBudget memory) {
        this.provider = provider;
        this.loop = loop;
        this.memory = memory;
    }

    /** Emits the file's id. {@code pieces} is subscribed to until it gives an empty one, on the event loop. */
    public Uni<String> upload(String name, long bytes, Uni<byte[]> pieces) {
        String boundary = UUID.randomUUID().toString();
        byte[] head = String.join(
                        "\r\n",
                        "--" + boundary,
                        "Content-Disposition: form-data; name=\"purpose\"",
                        "",
                        "batch",
                        "--" + boundary,
                        "Content-Disposition: form-data; name=\"file\"; filename=\"" + name + "\"",
                        "Content-Type: application/octet-stream",
                        "",
                        "")
                .getBytes(US_ASCII);
        byte[] tail = ("\r\n--" + boundary + "--\r\n").getBytes(US_ASCII);
        var form = new Body(
                "multipart/form-data; boundary=" + boundary,
                head.length + bytes + tail.length,
                Body.between(head, pieces, tail));
        return call(HttpMethod.POST, "/files", form, null).map(answer -> idOf(tree(answer)));
    }

    /** Gives the file's lines to {@code onLines} a block at a time, and reads on when that has emitted. */
    public Uni<Void> download(String file, Function<byte[], Uni<Void>> onLines) {
        return call(HttpMethod.GET, "/files/" + encoded(file) + "/content", Body.json(NOTHING), onLines)
                .replaceWithVoid();
    }

    public Uni<Void> delete(String file) {
        return call(HttpMethod.DELETE, "/files/" + encoded(file), Body.json(NOTHING), null)
                .onFailure(BatchRefusal::isGone)
                .recoverWithItem(NOTHING)
                .replaceWithVoid();
    }

    /** Emits the batch's id. */
    public Uni<String> create(String inputFile, Endpoint endpoint, String mark) {
        return call(HttpMethod.POST, "/batches", Body.json(BatchFormat.creation(inputFile, endpoint, mark)), null)
                .map(answer -> idOf(tree(answer)));
    }

    public Uni<Status> status(String batch) {
        return get("/batches/" + encoded(batch)).map(Status::new);
    }

    public Uni<Void> cancel(String batch) {
        return call(HttpMethod.POST, "/batches/" + encoded(batch) + "/cancel", Body.json(NOTHING), null)
                .replaceWithVoid();
    }

    /** The id of the batch with this mark or this input, made since that time, or null. */
    public Uni<@Nullable String> findBatch(String mark, String inputFile, long since) {
        return find("/batches?limit=100", "", since, batch -> new Status(batch).isOf(mark, inputFile));
    }

    /** The id of the file with this name, uploaded since that time, or null. */
    public Uni<@Nullable String> findFile(String name, long since) {
        return find(
                "/files?purpose=batch",
                "",
                since,
                file -> name.equals(file.path("filename").asText()));
    }

    /** No list has a filter. Paging stops early only where the list is seen to run from new to old. */
    private Uni<@Nullable String> find(String list, String cursor, long since, Predicate<JsonNode> wanted) {
        return page(list + cursor).chain(page -> {
            JsonNode items = page.path("data");
            if (!page.has("data")) {
                throw new BatchRefusal(0, "the answer to " + list + " is not a list");
            }
            for (JsonNode item : items) {
                if (wanted.test(item)) {
                    return Uni.createFrom().item(idOf(item));
                }
            }
            JsonNode last = items.path(items.size() - 1);
            long oldest = last.path("created_at").asLong();
            boolean passed =
                    oldest < items.path(0).path("created_at").asLong() && oldest * 1000 < since - CLOCK_SLACK_MS;
            String groqCursor = page.path("paging").path("next_cursor").asText("");
            String next = !groqCursor.isEmpty()
                    ? "&cursor=" + encoded(groqCursor)
                    : page.path("has_more").asBoolean() && !items.isEmpty() ? "&after=" + encoded(idOf(last)) : null;
            if (cursor.equals(next)) {
                throw new BatchRefusal(0, "the pages of " + list + " do not advance");
            }
            return passed || next == null ? Uni.createFrom().nullItem() : find(list, next, since, wanted);
        });
    }

    /** A long list would seldom be read to its end if each broken connection led back to its first page. */
    private Uni<JsonNode> page(String path) {
        return Uni.createFrom()
                .deferred(() -> get(path))
                .onFailure(failure -> failure instanceof BatchRefusal refusal && refusal.status() == 0)
                .retry()
                .atMost(1);
    }

    private Uni<JsonNode> get(String path) {
        return call(HttpMethod.GET, path, Body.json(NOTHING), null).map(BatchApi::tree);
    }

    private Uni<byte[]> call(HttpMethod method, String path, Body body, @Nullable Function<byte[], Uni<Void>> onLines) {
        return Uni.createFrom()
                .<byte[]>emitter(caller -> new BatchCall(provider, loop, memory, caller, onLines)
                        .send(
                                provider.openBatchApi(method, path)
                                        .map(request -> request.putHeader(HttpHeaders.CONTENT_TYPE, body.type)
                                                .putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(body.bytes))),
                                body.pieces))
                .runSubscriptionOn(loop)
                .emitOn(loop);
    }

    private static JsonNode tree(byte[] answer) {
        try {
            return Json.MAPPER.readTree(answer);
        } catch (IOException notJson) {
            throw new BatchRefusal(0, "an answer is not JSON");
        }
    }

    private static String idOf(JsonNode object) {
        String id = object.path("id").asText("");
        if (!id.matches("[!-~]{1,500}")) {
            throw new BatchRefusal(0, "an answer has no id");
        }
        return id;
    }

    private static String encoded(String id) {
        return URLEncoder.encode(id, UTF_8);
    }
}
