package dev.sluice.intake;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.config.CallbackSettings;
import dev.sluice.model.JobNames;
import dev.sluice.model.Names;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.Scope;
import dev.sluice.model.Submission;
import dev.sluice.model.TaskSpec;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.TenantSettings;
import dev.sluice.model.Tenants;
import dev.sluice.model.Tier;
import dev.sluice.model.TierChoice;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.provider.routing.Providers;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.JsonFields;
import dev.sluice.support.json.JsonMembers;
import dev.sluice.support.json.JsonStrings;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads and checks one task in a single pass, keeping its input byte for byte. Any thread may use it. */
public final class TaskParser {
    public static final int MAX_BYTES = 20 << 20;

    private static final int MAX_TITLE = 2000;
    private static final int MAX_RETRIES = 1000;
    private static final int MAX_TIMEOUT_SECONDS = 86_400;

    /**
     * What a task gets where it says nothing.
     *
     * @param usualQueue where neither the task nor the call names one
     * @param named the queue and group that the call names
     * @param type for a request whose line does not tell
     * @param keyName a stored name, which tells the tenant
     */
    public record Defaults(
            String usualQueue,
            Scope named,
            @Nullable String model,
            @Nullable TaskType type,
            String keyName,
            @Nullable String traceparent,
            TierChoice tier) {

        public Defaults(
                String usualQueue,
                Scope named,
                @Nullable String model,
                @Nullable TaskType type,
                String keyName,
                @Nullable String traceparent) {
            this(usualQueue, named, model, type, keyName, traceparent, TierChoice.STANDARD);
        }
    }

    private static final class Draft {
        @Nullable
        String id;

        @Nullable
        TaskType type;

        @Nullable
        String title;

        @Nullable
        String callbackUrl;

        @Nullable
        String queue;

        @Nullable
        String group;

        int priority;
        int maxRetries = TaskSpec.DEFAULT_MAX_RETRIES;
        long timeoutMs;
        long notBefore;
        long deadline;
        long standardAfter;

        @Nullable
        Tier tier;

        @Nullable
        RequestShape shape;

        byte[] input = {};
        boolean hasMetadata;
        byte @Nullable [] metadata;

        Draft(Defaults defaults) {
            queue = defaults.named().queue();
            group = defaults.named().group();
        }
    }

    private final Scheduler loop;
    private final Providers providers;
    private final Pipelines pipelines;
    private final CallbackSettings callbacks;
    private final Supplier<Tenants> tenants;

    public TaskParser(
            Scheduler loop,
            Providers providers,
            Pipelines pipelines,
            CallbackSettings callbacks,
            Supplier<Tenants> tenants) {
        this.tenants = tenants;
        this.loop = loop;
        this.providers = providers;
        this.pipelines = pipelines;
        this.callbacks = callbacks;
    }

    /** Throws a {@link ApiError} that names the field at fault. {@code line} is its place in a file, or 0. */
    public Submission parse(byte[] bytes, int offset, int length, Defaults defaults, long line) {
        var draft = new Draft(defaults);
        JsonFields.readObject(bytes, offset, length, "A task", (field, json) -> {
            if (json.currentToken() != JsonToken.VALUE_NULL) {
                read(draft, field, json, bytes, offset);
            }
        });
        if (draft.type == null || draft.shape == null) {
            throw ApiError.badField(draft.type == null ? "type" : "input", "is required");
        }
        if (draft.deadline > 0 && draft.deadline <= draft.notBefore) {
            throw ApiError.badField("deadline", "must be after notBefore");
        }
        if (draft.hasMetadata) {
            draft.metadata = new JsonMembers(bytes, offset, length, "A task").value("metadata");
        }
        if (defaults.model() != null && draft.type.endpoint() != null) {
            draft.input = RequestLine.withModel(draft.input, defaults.model());
            draft.shape = RequestShape.of(draft.input);
        }
        return submission(draft, draft.type, pipelines.of(draft.type).check(draft.input, draft.shape), defaults, line);
    }

    /** A line of a bulk request: a task or, failing that, a {@link RequestLine}. */
    public Submission parseLine(RecordReader.Slice slice, Defaults defaults) {
        try {
            return parse(slice.bytes(), slice.offset(), slice.length(), defaults, slice.line());
        } catch (ApiError notATask) {
            JsonMembers fields = RequestLine.fieldsOf(slice);
            if (OtherFile.withLine(fields) == OtherFile.TASKS) {
                throw notATask;
            }
            return parseRequest(new RequestLine(fields, defaults.model()), defaults, slice.line());
        }
    }

    private Submission parseRequest(RequestLine request, Defaults defaults, long line) {
        var draft = new Draft(defaults);
        String customId = request.customId();
        draft.id = customId == null ? null : id(request.idField(), customId);
        draft.input = request.body();
        draft.metadata = request.metadata();
        TaskType type = request.type(defaults.type());
        return submission(draft, type, request.target(type, providers), defaults, line);
    }

    private Submission submission(Draft draft, TaskType type, RequestEstimate first, Defaults defaults, long line) {
        Tenant tenant = Tenant.of(defaults.keyName());
        if (type.hasSteps()) {
            TenantSettings granted = tenants.get().require(tenant);
            if (granted.models() != null) {
                pipelines.of(type).models(draft.input).forEach(granted::requireModel);
            }
        }
        TierChoice tier = defaults.tier().changed(draft.tier, draft.standardAfter);
        if (tier.tier() != Tier.STANDARD) {
            providers.requireOffer(tier.tier(), type.endpoint(), first.model());
            pipelines.of(type).models(draft.input).forEach(model -> providers.requireOffer(tier.tier(), null, model));
        }
        var spec = new TaskSpec(
                tenant.stored(draft.id == null ? newId() : draft.id),
                type,
                draft.title,
                Objects.requireNonNullElse(draft.queue, defaults.usualQueue()),
                tenant.stored(Objects.requireNonNullElse(draft.group, "")),
                draft.priority,
                draft.maxRetries,
                draft.timeoutMs > 0 ? draft.timeoutMs : TaskSpec.defaultTimeoutMs(tier.tier()),
                draft.notBefore,
                draft.deadline,
                draft.callbackUrl == null ? null : callbacks.check(draft.callbackUrl),
                defaults.keyName(),
                Submission.storedBytes(draft.input, draft.metadata),
                defaults.traceparent(),
                tier);
        JobNames.refuseReserved("id", spec.id());
        JobNames.refuseReserved("group", spec.group());
        return new Submission(
                spec,
                tier.applyTo(first, loop.now()),
                draft.input,
                draft.metadata,
                new Scope(draft.queue, draft.group),
                line);
    }

    private static void read(Draft draft, String field, JsonParser json, byte[] bytes, int offset) throws IOException {
        switch (field) {
            case "id" -> draft.id = id(field, JsonFields.text(json));
            case "type" -> draft.type = TaskType.named(JsonFields.text(json));
            case "title" -> draft.title = title(JsonFields.text(json));
            case "queue" -> draft.queue = Names.check(field, JsonFields.text(json));
            case "group" -> draft.group = Names.check(field, JsonFields.text(json));
            case "priority" -> draft.priority = (int) JsonFields.whole(json, Integer.MIN_VALUE, Integer.MAX_VALUE);
            case "maxRetries" -> draft.maxRetries = (int) JsonFields.whole(json, 0, MAX_RETRIES);
            case "timeout" -> draft.timeoutMs = timeoutMs(json);
            case "notBefore" -> draft.notBefore = JsonFields.time(json);
            case "deadline" -> draft.deadline = JsonFields.time(json);
            case "tier" -> draft.tier = Tier.named(field, JsonFields.text(json));
            case "standardAfter" -> draft.standardAfter = JsonFields.time(json);
            case "callbackUrl" -> draft.callbackUrl = JsonFields.text(json);
            case "input" -> {
                int from = JsonFields.startOfObject(json);
                draft.shape = RequestShape.read(json, new JsonStrings(bytes, offset));
                draft.input = JsonFields.objectSince(from, json, bytes, offset);
            }
            // Any JSON value. Few tasks have one, so a second pass costs little.
            case "metadata" -> draft.hasMetadata = true;
            default -> throw JsonFields.unknown(field, "a task");
        }
    }

    private static String id(String field, String id) {
        if (id.equals(".") || id.equals("..")) {
            throw ApiError.badField(field, "cannot be . or .., which a URL's path cannot hold");
        }
        return Names.check(field, id);
    }

    private static String title(String title) {
        if (title.codePointCount(0, title.length()) > MAX_TITLE) {
            throw ApiError.badField("title", "must have at most " + MAX_TITLE + " characters");
        }
        return title;
    }

    private static long timeoutMs(JsonParser json) throws IOException {
        double seconds = json.currentToken().isNumeric() ? json.getDoubleValue() : 0;
        if (seconds <= 0 || seconds > MAX_TIMEOUT_SECONDS) {
            throw ApiError.badField(
                    "timeout", "must be a number of seconds above 0 and at most " + MAX_TIMEOUT_SECONDS);
        }
        return (long) Math.ceil(seconds * 1000);
    }

    /** Time first, so that new ids fall together at the end of their index. */
    private String newId() {
        HexFormat hex = HexFormat.of();
        return "task_" + hex.toHexDigits(loop.now(), 12)
                + hex.toHexDigits(ThreadLocalRandom.current().nextLong());
    }
}
