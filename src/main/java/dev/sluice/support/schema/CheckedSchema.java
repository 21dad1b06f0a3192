package dev.sluice.support.schema;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.networknt.schema.Error;
import com.networknt.schema.ExecutionConfig;
import com.networknt.schema.OutputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaException;
import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import com.networknt.schema.path.PathType;
import dev.sluice.support.ApiError;
import dev.sluice.support.Texts;
import dev.sluice.support.json.Json;
import io.quarkus.runtime.annotations.RegisterResourceBundle;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A caller's JSON Schema, which reads nothing outside itself and validates in bounded time. Any thread may use it. */
@RegisterResourceBundle(bundleName = "jsv-messages")
public final class CheckedSchema {
    private static final int MAX_BYTES = 200_000;
    private static final int MAX_COMPLAINTS = 5;
    private static final int MAX_COMPLAINT_LENGTH = 300;

    /** Any other format is only a hint to the model. */
    private static final Set<String> CHECKED_FORMATS =
            Subschemas.words("date time date-time duration email hostname ipv4 ipv6 uuid uri");

    private static final Map<String, SpecificationVersion> DRAFTS = Map.of(
            "draft-04/", SpecificationVersion.DRAFT_4,
            "draft-06/", SpecificationVersion.DRAFT_6,
            "draft-07/", SpecificationVersion.DRAFT_7,
            "draft/2019-09/", SpecificationVersion.DRAFT_2019_09,
            "draft/2020-12/", SpecificationVersion.DRAFT_2020_12,
            "schema", SpecificationVersion.DRAFT_2020_12);

    private static final Map<SpecificationVersion, CheckedSchema> META_SCHEMAS = new ConcurrentHashMap<>();

    private final JsonNode tree;
    private final Schema validator;
    private final ExecutionConfig config;

    private CheckedSchema(JsonNode tree, Schema validator, boolean formats) {
        this.tree = tree;
        this.validator = validator;
        this.config = ExecutionConfig.builder()
                .locale(Locale.ENGLISH)
                .formatAssertionsEnabled(formats)
                .build();
    }

    /** Throws a {@link ApiError} that names the part of {@code field} that is at fault. */
    public static CheckedSchema of(JsonNode given, String field) {
        byte[] bytes = Json.bytes(given);
        if (bytes.length > MAX_BYTES) {
            throw ApiError.badField(field, "is larger than " + MAX_BYTES + " bytes");
        }
        if (!(Json.tree(bytes) instanceof ObjectNode tree)) {
            throw ApiError.badField(field, "must be a JSON Schema, as an object");
        }
        SpecificationVersion draft = draftOf(tree, field);
        SchemaRules.enforce(tree, field);
        String complaint =
                META_SCHEMAS.computeIfAbsent(draft, CheckedSchema::metaSchema).complaint(tree);
        if (complaint != null) {
            throw ApiError.badField(field, "is not a valid JSON Schema: " + complaint);
        }
        ObjectNode enforced = tree.deepCopy();
        Subschemas.walk(enforced, "", (path, schema) -> {
            if (schema instanceof ObjectNode object
                    && !CHECKED_FORMATS.contains(object.path("format").asText())) {
                object.remove("format");
            }
        });
        try {
            Schema validator = registry(draft).getSchema(enforced);
            validator.initializeValidators();
            return new CheckedSchema(tree, validator, true);
        } catch (SchemaException | StackOverflowError e) {
            throw ApiError.badField(field, "has a $ref or a number that the validator cannot use");
        }
    }

    private static SpecificationVersion draftOf(JsonNode schema, String field) {
        String name = schema.path("$schema").asText("schema").replaceFirst("^https?://json-schema\\.org/", "");
        return DRAFTS.entrySet().stream()
                .filter(draft -> name.startsWith(draft.getKey()))
                .map(Map.Entry::getValue)
                .findAny()
                .orElseThrow(() -> ApiError.badField(field + ".$schema", "must name a draft from 4 to 2020-12"));
    }

    private static CheckedSchema metaSchema(SpecificationVersion draft) {
        Schema validator = registry(draft).getSchema(SchemaLocation.of(draft.getDialectId()));
        validator.initializeValidators();
        return new CheckedSchema(validator.getSchemaNode(), validator, false);
    }

    /** One for each schema, since a registry keeps what it has seen. */
    private static SchemaRegistry registry(SpecificationVersion draft) {
        SchemaRegistryConfig config = SchemaRegistryConfig.builder()
                .regularExpressionFactory(LinearRegex::new)
                .pathType(PathType.JSON_POINTER)
                .locale(Locale.ENGLISH)
                .build();
        return SchemaRegistry.withDefaultDialect(draft, registry -> registry.schemaRegistryConfig(config));
    }

    /** The schema without what has no bearing on a value. Not to be changed. */
    public JsonNode tree() {
        return tree;
    }

    /** What is wrong with the value, or null if it fits. */
    public @Nullable String complaint(JsonNode value) {
        List<Error> errors = errors(value);
        if (errors == null) {
            return "it is too large or too intricate to check";
        }
        return errors.isEmpty()
                ? null
                : errors.stream()
                        .limit(MAX_COMPLAINTS)
                        .map(CheckedSchema::describe)
                        .distinct()
                        .collect(joining("; "));
    }

    /** A copy of the value without the fields that are null where the schema allows no null. */
    public JsonNode withoutRefusedNulls(JsonNode value) {
        JsonNode copy = value.deepCopy();
        List<Error> errors = errors(value);
        for (Error error : errors == null ? List.<Error>of() : errors) {
            var at = error.getInstanceLocation();
            if (at.getParent() != null
                    && value.at(at.toString()).isNull()
                    && copy.at(at.getParent().toString()) instanceof ObjectNode holder) {
                holder.remove(at.getName(-1));
            }
        }
        return copy;
    }

    private @Nullable List<Error> errors(JsonNode value) {
        var effort = new Effort(config);
        try {
            return effort.on(() -> validator.validate(effort, value, OutputFormat.DEFAULT));
        } catch (Effort.Exhausted | NumberFormatException | ArithmeticException | StackOverflowError e) {
            // A number beyond a double has no decimal form, and the formats' own patterns recurse on a long text.
            return null;
        }
    }

    private static String describe(Error error) {
        String place = error.getInstanceLocation().toString();
        String text = place.isEmpty() ? error.getMessage() : place + ": " + error.getMessage();
        return Texts.shortened(text, MAX_COMPLAINT_LENGTH);
    }
}
