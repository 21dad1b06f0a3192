package dev.sluice.intake;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.TaskType;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonMembers;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A line of a file of requests, for a batch or a bulk request. It wraps its request in {@code body}, as the batch files
 * of OpenAI, Azure, Together and Mistral do, or it is bare: the request itself. Either way the fields that describe the
 * line, {@code metadata} among them, are not sent to the provider.
 */
public final class RequestLine {
    private static final String MODEL = "model";
    private static final List<String> AROUND_A_BODY = List.of("custom_id", "method", "url", "metadata", "body");
    private static final List<String> NOT_OF_A_BARE_REQUEST = List.of("custom_id", "id", "method", "url", "metadata");

    private final JsonMembers line;
    private final boolean bare;
    private final byte[] body;
    private final JsonMembers request;

    /** {@code model} is for a request that names none. */
    RequestLine(JsonMembers line, @Nullable String model) {
        OtherFile other = OtherFile.withLine(line);
        if (other != null) {
            throw other.refusal();
        }
        this.line = line;
        this.bare = !line.has("body") && line.hasAny("messages", "input", MODEL);
        this.body = withModel(bare ? line.without(NOT_OF_A_BARE_REQUEST) : wrappedBody(line), model);
        this.request = fieldsOf(body);
        String method = line.text("method");
        if (method != null && !method.equalsIgnoreCase("POST")) {
            throw ApiError.badField("method", "must be POST");
        }
    }

    public static RequestLine read(RecordReader.Slice slice, @Nullable String model) {
        return new RequestLine(fieldsOf(slice), model);
    }

    static JsonMembers fieldsOf(RecordReader.Slice slice) {
        return new JsonMembers(slice.bytes(), slice.offset(), slice.length(), "A line");
    }

    private static JsonMembers fieldsOf(byte[] request) {
        return new JsonMembers(request, 0, request.length, "A request");
    }

    /** The request, with this model if it names none. */
    public static byte[] withModel(byte[] request, @Nullable String model) {
        if (model == null) {
            return request;
        }
        JsonMembers fields = fieldsOf(request);
        return fields.has(MODEL) ? request : fields.with(MODEL, model);
    }

    private static byte[] wrappedBody(JsonMembers line) {
        byte[] body = line.value("body");
        if (body == null) {
            throw missing("body", "is required");
        } else if (line.kind("body") != JsonToken.START_OBJECT) {
            throw ApiError.badField("body", "must be a JSON object");
        }
        for (String name : line.names()) {
            if (line.has(name) && !AROUND_A_BODY.contains(name)) {
                throw ApiError.badField(
                        name,
                        "is not a field of a line with a body; put it in body to send it, or in metadata to keep it");
            }
        }
        return body;
    }

    public static ApiError missing(String field, String complaint) {
        return ApiError.badField(field, complaint).coded("missing_required_parameter");
    }

    public boolean isBare() {
        return bare;
    }

    /** What is sent to the provider. */
    public byte[] body() {
        return body;
    }

    public byte @Nullable [] metadata() {
        return line.value("metadata");
    }

    /** A row's number is taken as its digits. */
    public @Nullable String customId() {
        String field = idField();
        return line.kind(field) == JsonToken.VALUE_NUMBER_INT
                ? line.read(field, JsonParser::getText)
                : line.text(field);
    }

    String idField() {
        return line.has("id") && !line.has("custom_id") ? "id" : "custom_id";
    }

    /** Refuses a line that says, by its URL or else by its fields, that it is for another endpoint. */
    public void requireType(TaskType type) {
        String url = line.text("url");
        if (url != null && TaskType.atUrl(url) != type) {
            throw ApiError.badField("url", "must be the batch's endpoint, " + type.url())
                    .coded("invalid_url");
        } else if (url == null && request.has("messages") != type.hasMessages()) {
            String complaint = type.hasMessages() ? "is required by" : "does not fit";
            throw ApiError.badField(path("messages"), complaint + " the batch's endpoint, " + type.url());
        }
    }

    /** By the line's URL or else by its fields. {@code given} is the caller's word where the fields fit two types. */
    TaskType type(@Nullable TaskType given) {
        String url = line.text("url");
        if (url != null) {
            TaskType type = TaskType.atUrl(url);
            if (type == null) {
                throw ApiError.badField("url", "must be " + TaskType.URLS);
            }
            return type;
        } else if (request.has("messages")) {
            return given == TaskType.MESSAGES ? given : TaskType.CHAT;
        } else if (!request.has("input")) {
            throw missing(path("messages"), "or " + path("input") + " is required");
        }
        return given == null ? typeOfInput() : given;
    }

    /** Embeddings and responses both take a model and an input, and a wrong guess would be paid for. */
    private TaskType typeOfInput() {
        JsonToken firstItem =
                request.kind("input") == JsonToken.START_ARRAY ? request.read("input", JsonParser::nextToken) : null;
        if (firstItem == JsonToken.START_OBJECT
                || request.hasAny("instructions", "max_output_tokens", "reasoning", "temperature", "text", "tools")) {
            return TaskType.RESPONSES;
        }
        if (firstItem != null
                || request.hasAny("dimensions", "encoding_format")
                || model().toLowerCase(Locale.ROOT).contains("embed")) {
            return TaskType.EMBEDDINGS;
        }
        throw ApiError.badField(
                path("input"), "could be for embeddings or for responses; add ?type=embeddings or ?type=responses");
    }

    private String model() {
        if (request.kind(MODEL) != JsonToken.VALUE_STRING) {
            throw ApiError.badField(
                    path(MODEL),
                    "is required, as a string: on the line, as a bulk request's ?model= or as a batch's model");
        }
        return Objects.requireNonNull(request.text(MODEL));
    }

    /** The request as the scheduler sees it, if Sluice can run it. */
    public RequestEstimate target(TaskType type, Providers providers) {
        RequestShape shape = RequestShape.of(body);
        if (shape.stream()) {
            throw ApiError.badField(path("stream"), "cannot be true: a task stores one whole answer")
                    .coded("streaming_unsupported");
        }
        Endpoint endpoint = Objects.requireNonNull(type.endpoint());
        WireFormat.of(endpoint).checkForTask(endpoint, body, path(""));
        String model = model();
        RequestEstimate target = shape.target(endpoint, body.length, path(MODEL));
        try {
            providers.require(model, path(MODEL));
        } catch (ApiError unknown) {
            throw unknown.coded("model_not_found");
        }
        return target;
    }

    /** A field of the request, as the line spells it. */
    private String path(String field) {
        return bare ? field : "body." + field;
    }
}
