package dev.sluice.provider.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Endpoint;
import dev.sluice.quota.facts.Observation;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonMembers;
import io.vertx.core.MultiMap;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** OpenAI's Batch API, as OpenAI, Azure and Groq speak it. It does no I/O. */
public final class BatchFormat {
    public static final int MOST_LINES = 50_000;
    public static final int MOST_EMBEDDING_INPUTS = 50_000;

    /** Groq's limit. The others take twice as much. */
    public static final long MOST_BYTES = 100_000_000;

    public static final String LINE_END = "}\n";

    private static final String MARK = "sluice_batch";
    private static final Set<String> FINAL = Set.of("completed", "failed", "expired", "cancelled");
    private static final Pattern CUSTOM_ID = Pattern.compile("line-(\\d{1,18})");
    private static final Pattern CUSTOM_ID_FIELD = Pattern.compile("\"custom_id\"\\s*:\\s*\"line-(\\d{1,18})\"");
    private static final Pattern NEVER_RUN = Pattern.compile("expired|cancel");
    private static final Pattern STATED_LIMIT =
            Pattern.compile("(?i)limit(?::| of) (\\d[\\d,]{0,15}(?:\\.\\d{1,3})?)([KMB]\\b)?");

    /** A line of a result file. A line that the provider never ran has none. */
    public record Result(long line, int status, @Nullable String requestId, byte[] body) {}

    /** Why the provider refused a batch, in the shape of an error's body. {@code place} counts from 1, and is 0 for none. */
    public record Objection(int place, byte[] body) {}

    /** A batch as the provider shows it. */
    public record Status(JsonNode batch) {
        public @Nullable String id() {
            return text("id");
        }

        public String state() {
            return batch.path("status").asText().toLowerCase(Locale.ROOT);
        }

        public boolean isFinal() {
            return FINAL.contains(state());
        }

        public boolean mayBeCancelled() {
            return state().equals("validating") || state().equals("in_progress");
        }

        public boolean isOf(String mark, String inputFile) {
            return mark.equals(batch.path("metadata").path(MARK).asText()) || inputFile.equals(text("input_file_id"));
        }

        public @Nullable String outputFile() {
            return text("output_file_id");
        }

        public @Nullable String errorFile() {
            return text("error_file_id");
        }

        /** How many lines the provider has billed. */
        public long completed() {
            return batch.path("request_counts").path("completed").asLong();
        }

        public List<Objection> objections() {
            List<Objection> objections = new ArrayList<>();
            for (JsonNode error : batch.path("errors").path("data")) {
                objections.add(new Objection(error.path("line").asInt(), errorBody(error)));
            }
            return objections;
        }

        private @Nullable String text(String field) {
            String text = batch.path(field).textValue();
            return text == null || text.isEmpty() ? null : text;
        }
    }

    private BatchFormat() {}

    /** What stands before a request's body in the input file. {@link #LINE_END} follows it. */
    public static String lineStart(long line, Endpoint endpoint) {
        return "{\"custom_id\":\"line-" + line + "\",\"method\":\"POST\",\"url\":\"/v1" + endpoint.path()
                + "\",\"body\":";
    }

    public static long lineBytes(long line, Endpoint endpoint, int bodyBytes) {
        return (long) lineStart(line, endpoint).length() + bodyBytes + LINE_END.length();
    }

    public static int embeddingInputs(Endpoint endpoint, byte[] request) {
        return endpoint == Endpoint.EMBEDDINGS ? new SentRequest(request).embeddingInputs() : 0;
    }

    public static byte[] creation(String inputFile, Endpoint endpoint, String mark) {
        ObjectNode batch = Json.MAPPER
                .createObjectNode()
                .put("input_file_id", inputFile)
                .put("endpoint", "/v1" + endpoint.path())
                .put("completion_window", "24h");
        batch.putObject("metadata").put(MARK, mark);
        return Json.bytes(batch);
    }

    /** The results among these whole lines of a result file. */
    public static List<Result> results(byte[] lines) {
        List<Result> results = new ArrayList<>();
        for (int from = 0, to = 0; from < lines.length; from = ++to) {
            while (to < lines.length && lines[to] != '\n') {
                to++;
            }
            Result result = result(lines, from, to - from);
            if (result != null) {
                results.add(result);
            }
        }
        return results;
    }

    private static @Nullable Result result(byte[] bytes, int offset, int length) {
        try {
            var line = new JsonMembers(bytes, offset, length, "A line");
            Matcher id = CUSTOM_ID.matcher(String.valueOf(line.text("custom_id")));
            return id.matches() ? result(Long.parseLong(id.group(1)), line) : null;
        } catch (ApiError unreadable) {
            // It was run all the same, so it must not pass for missing.
            Matcher id = CUSTOM_ID_FIELD.matcher(new String(bytes, offset, length, ISO_8859_1));
            return id.find() ? new Result(Long.parseLong(id.group(1)), 200, null, new byte[0]) : null;
        }
    }

    private static @Nullable Result result(long id, JsonMembers line) {
        JsonNode error = Objects.requireNonNullElse(line.read("error", Json::subtree), Json.MAPPER.createObjectNode());
        if (NEVER_RUN.matcher(error.path("code").asText()).find()) {
            return null;
        }
        byte[] json = line.value("response");
        JsonMembers response = json == null ? null : new JsonMembers(json, 0, json.length, "A response");
        if (response == null || !response.has("status_code")) {
            return new Result(id, 500, null, errorBody(error));
        }
        int status = Objects.requireNonNull(response.read("status_code", JsonParser::getValueAsInt));
        return new Result(
                id,
                status,
                response.kind("request_id") == JsonToken.VALUE_STRING ? response.text("request_id") : null,
                Objects.requireNonNullElseGet(response.value("body"), () -> errorBody(error)));
    }

    private static byte[] errorBody(JsonNode error) {
        return Json.bytes(Json.MAPPER.createObjectNode().<ObjectNode>set("error", error));
    }

    /** As a live answer would be judged. The status 0 stands for an answer that the provider no longer has. */
    public static Verdict judge(Endpoint endpoint, byte[] request, Result result, long now) {
        if (result.status == 0) {
            return new Verdict(
                    Observation.of(Observation.Kind.UNAVAILABLE),
                    Fault.PROVIDER_ERROR.errorCode(),
                    "The provider no longer has the results of the batch.",
                    null);
        }
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        if (result.requestId != null && result.requestId.matches("[!-~]+")) {
            headers.add("x-request-id", result.requestId);
        }
        return WireFormat.OPENAI.judge(endpoint, request, result.status, headers, result.body, now);
    }

    /** Judges the refusal of a call to the Batch API itself. */
    public static Verdict judgeRefusal(int status, byte[] body) {
        return new ReplyReader(SentRequest.UNKNOWN, Math.max(300, status), MultiMap.caseInsensitiveMultiMap(), 0)
                .judge(Endpoint.MODELS, body);
    }

    /** Whether the error says that the model's queue is full. */
    public static boolean isQueueFull(byte[] error) {
        ErrorBody parsed = ErrorBody.parse(error);
        return parsed.labelled(Set.of("token_limit_exceeded"))
                || parsed.message().toLowerCase(Locale.ROOT).contains("enqueued");
    }

    /** The limit on enqueued tokens that such an error names, as "Limit: 2,000,000" or "limit of 30K", or else 0. */
    public static long statedLimit(byte[] error) {
        String message = ErrorBody.parse(error).message();
        Matcher limit = STATED_LIMIT.matcher(message);
        if (!limit.find() || message.contains("enqueued requests")) {
            return 0;
        }
        int zeros =
                limit.group(2) == null ? 0 : 3 * ("KMB".indexOf(limit.group(2).toUpperCase(Locale.ROOT)) + 1);
        return new BigDecimal(limit.group(1).replace(",", ""))
                .scaleByPowerOfTen(zeros)
                .longValue();
    }
}
