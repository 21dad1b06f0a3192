package dev.sluice.pipeline.steps.template;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.support.schema.Subschemas;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What is known of a value before there is one: its fields, and whether it is a list. */
public final class Outline {
    /** Has neither fields nor items. */
    public static final Outline PLAIN = new Outline(Map.of(), null, false);

    /** May have any field, and may be a list. */
    public static final Outline ANYTHING = new Outline(Map.of(), () -> Outline.ANYTHING, true);

    private final Map<String, Supplier<Outline>> fields;
    private final @Nullable Supplier<Outline> items;
    private final boolean open;

    /** Parts are worked out on demand, since a schema may refer to itself. */
    private final Map<Supplier<Outline>, Outline> known = new ConcurrentHashMap<>();

    private Outline(Map<String, Supplier<Outline>> fields, @Nullable Supplier<Outline> items, boolean open) {
        this.fields = fields;
        this.items = items;
        this.open = open;
    }

    public static Outline listOf(Outline item) {
        return new Outline(Map.of(), () -> item, false);
    }

    /** A schema that names fields is taken to name them all, unless it describes further ones. */
    public static Outline of(JsonNode schema) {
        return of(schema, List.of(schema));
    }

    private static Outline of(JsonNode root, List<JsonNode> schemas) {
        var properties = new LinkedHashMap<String, List<JsonNode>>();
        var items = new ArrayList<JsonNode>();
        var types = new ArrayList<String>();
        boolean further = false;
        for (JsonNode schema : withBranches(root, schemas)) {
            schema.path("properties")
                    .properties()
                    .forEach(property -> properties
                            .computeIfAbsent(property.getKey(), name -> new ArrayList<>())
                            .add(property.getValue()));
            schema.path("required").forEach(name -> properties.putIfAbsent(name.asText(), new ArrayList<>()));
            items.addAll(oneOrMany(schema.path("items")));
            items.addAll(oneOrMany(schema.path("prefixItems")));
            oneOrMany(schema.path("type")).forEach(type -> types.add(type.asText()));
            schema.path("enum")
                    .forEach(value -> types.add(value.isArray() ? "array" : value.isObject() ? "object" : ""));
            JsonNode others = schema.path("additionalProperties");
            further |= others.isObject() || others.booleanValue() || schema.has("patternProperties");
        }
        if (types.isEmpty() && properties.isEmpty() && items.isEmpty()) {
            return ANYTHING;
        }
        var fields = new LinkedHashMap<String, Supplier<Outline>>();
        properties.forEach((name, choices) -> fields.put(name, () -> of(root, choices)));
        return new Outline(
                fields,
                types.contains("array") || !items.isEmpty() ? () -> of(root, items) : null,
                further || (types.contains("object") && fields.isEmpty()));
    }

    private static List<JsonNode> withBranches(JsonNode root, List<JsonNode> schemas) {
        var found = new ArrayList<JsonNode>();
        Set<JsonNode> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (var pending = new ArrayDeque<>(schemas); !pending.isEmpty(); ) {
            JsonNode schema = pending.poll();
            if (schema.isObject() && seen.add(schema)) {
                found.add(schema);
                pending.add(Subschemas.target(root, schema));
                for (String keyword : List.of("allOf", "anyOf", "oneOf", "then", "else")) {
                    pending.addAll(oneOrMany(schema.path(keyword)));
                }
            }
        }
        return found;
    }

    private static List<JsonNode> oneOrMany(JsonNode value) {
        return value.isArray() ? value.valueStream().toList() : value.isMissingNode() ? List.of() : List.of(value);
    }

    public List<String> fieldNames() {
        return List.copyOf(fields.keySet());
    }

    /** Null if this cannot be a list. */
    public @Nullable Outline item() {
        return items == null ? null : known.computeIfAbsent(items, Supplier::get);
    }

    /** Whether it may have fields that are not named. */
    public boolean isOpen() {
        return open;
    }

    boolean names(String field) {
        return fields.containsKey(field);
    }

    /** The field of this name or the item at this position, or null if there can be none. */
    @Nullable
    Outline part(String name) {
        Supplier<Outline> field = fields.get(name);
        if (field != null) {
            return known.computeIfAbsent(field, Supplier::get);
        }
        return open ? ANYTHING : Path.position(name) >= 0 ? item() : null;
    }

    /** What a section over this value has as its context. */
    Outline inSection() {
        Outline item = item();
        return item == null ? this : item;
    }
}
