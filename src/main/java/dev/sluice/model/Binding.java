package dev.sluice.model;

import com.fasterxml.jackson.core.JsonParser;
import dev.sluice.support.json.JsonStrings;
import java.io.IOException;

/**
 * Finds what ties a request to one account, as its strings pass by. The tie is a key: a hash of the id or the encrypted
 * text, under which the provider that made it is recorded.
 */
public final class Binding {
    public static final long NONE = 0;

    /** The key of what no answer makes, such as an uploaded file. */
    public static final long MADE_ELSEWHERE = 1;

    private static final long FNV_OFFSET = 0xcbf29ce484222325L;
    private static final long FNV_PRIME = 0x100000001b3L;

    /** From the weakest evidence of an account to the strongest. */
    private enum Tie {
        UPLOAD,
        ITEM,
        ENCRYPTED,
        RESPONSE
    }

    private final JsonStrings strings;
    private Tie strongest = Tie.UPLOAD;
    private long key = NONE;
    private long itemId = NONE;
    private boolean itemIsReference;

    Binding(JsonStrings strings) {
        this.strings = strings;
    }

    long key() {
        return key;
    }

    /** The parser is at a string of {@code field}, which lies in the request's own field {@code section}. */
    void read(String section, String field, JsonParser json) throws IOException {
        switch (field) {
            case "previous_response_id" -> tie(section, Tie.RESPONSE, keyOf(json, strings));
            case "encrypted_content" -> tie(section, Tie.ENCRYPTED, keyOf(json, strings));
            case "container", "container_id" -> tie(section, Tie.ITEM, keyOf(json, strings));
            case "file_id", "file_ids", "vector_store_ids", "conversation" ->
                tie(section, Tie.UPLOAD, json.getTextLength() == 0 ? NONE : MADE_ELSEWHERE);
            case "id" -> readId(section, json);
            case "type" ->
                itemIsReference |= section.equals("input") && json.getText().equals("item_reference");
            default -> {}
        }
    }

    private void readId(String section, JsonParser json) throws IOException {
        switch (section) {
            case "conversation", "prompt" -> tie(section, Tie.UPLOAD, MADE_ELSEWHERE);
            case "container" -> tie(section, Tie.ITEM, keyOf(json, strings));
            case "input" -> {
                itemId = keyOf(json, strings);
                // The provider looks a reasoning item up by its id, whatever else the item holds.
                itemIsReference |= json.getText().startsWith("rs_");
            }
            default -> {}
        }
    }

    void endObject() {
        if (itemIsReference) {
            tie("input", Tie.ITEM, itemId);
        }
        itemIsReference = false;
        itemId = NONE;
    }

    /** Callers name the fields of their metadata and schemas as they like. */
    private void tie(String section, Tie tie, long to) {
        boolean callersOwn = section.equals("metadata") || section.equals("response_format") || section.equals("text");
        if (to != NONE && !callersOwn && tie.compareTo(strongest) >= 0) {
            strongest = tie;
            key = to;
        }
    }

    /** The key of the string that the parser is at, or {@link #NONE} if it is empty. */
    public static long keyOf(JsonParser json, JsonStrings strings) throws IOException {
        long[] hash = {FNV_OFFSET};
        strings.read(json, (chars, offset, length) -> hash[0] = mix(hash[0], chars, offset, length));
        return hash[0] == FNV_OFFSET ? NONE : hash[0];
    }

    public static long keyOf(String id) {
        return mix(FNV_OFFSET, id.toCharArray(), 0, id.length());
    }

    private static long mix(long from, char[] chars, int offset, int length) {
        long hash = from;
        for (int i = offset; i < offset + length; i++) {
            hash = (hash ^ chars[i]) * FNV_PRIME;
        }
        return hash;
    }
}
