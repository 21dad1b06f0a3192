package dev.sluice.model;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** The ids by which a request to the Responses API would have a provider read what it has stored. */
public final class StoredReferences {
    private static final int MOST = 10_000;

    /** The fields of an input item that tell whether it stands for itself. */
    private static final Set<String> ITEM_FIELDS = Set.of("id", "type", "role", "encrypted_content");

    @FunctionalInterface
    private interface ObjectReader {
        void read(JsonParser json) throws IOException;
    }

    private final Set<String> ids = new LinkedHashSet<>();

    private StoredReferences() {}

    public static Set<String> in(byte[] request) {
        var found = new StoredReferences();
        JsonFields.readObject(request, 0, request.length, "A request", (field, json) -> {
            switch (field) {
                case "previous_response_id", "conversation" -> found.readId(json);
                case "input" -> forEachObject(json, found::readItem);
                case "tools" -> forEachObject(json, found::readTool);
                default -> {}
            }
        });
        return found.ids;
    }

    private static void forEachObject(JsonParser json, ObjectReader reader) throws IOException {
        if (json.hasToken(JsonToken.START_ARRAY)) {
            for (; json.nextToken() != JsonToken.END_ARRAY; json.skipChildren()) {
                if (json.hasToken(JsonToken.START_OBJECT)) {
                    reader.read(json);
                }
            }
        }
    }

    /** An id, or an object that has one. */
    private void readId(JsonParser json) throws IOException {
        if (json.hasToken(JsonToken.VALUE_STRING)) {
            add(json.getText());
        } else if (json.hasToken(JsonToken.START_OBJECT)) {
            JsonFields.readFields(json, (field, value) -> {
                if (field.equals("id")) {
                    readId(value);
                }
            });
        }
    }

    private void readTool(JsonParser json) throws IOException {
        JsonFields.readFields(json, (field, value) -> {
            if (field.equals("container")) {
                readId(value);
            }
        });
    }

    /** An item that brings its content along is not looked up, whatever id it has. */
    private void readItem(JsonParser json) throws IOException {
        Map<String, String> item = new HashMap<>();
        JsonFields.readFields(json, (field, value) -> {
            if (ITEM_FIELDS.contains(field) && value.hasToken(JsonToken.VALUE_STRING) && value.getTextLength() > 0) {
                item.put(field, field.equals("encrypted_content") ? "" : value.getText());
            }
        });
        boolean lookedUp = switch (item.getOrDefault("type", item.containsKey("role") ? "message" : "item_reference")) {
            case "message", "function_call", "function_call_output" -> false;
            default -> !item.containsKey("encrypted_content");
        };
        if (lookedUp && item.containsKey("id")) {
            add(item.get("id"));
        }
    }

    private void add(String id) {
        if (ids.add(id) && ids.size() > MOST) {
            throw ApiError.badField("input", "may refer to at most " + MOST + " stored items");
        }
    }
}
