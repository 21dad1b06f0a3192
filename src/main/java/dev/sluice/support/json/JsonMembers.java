package dev.sluice.support.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.sluice.support.ApiError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where the fields of one JSON object lie, so that it can be taken apart without decoding or changing their values. */
public final class JsonMembers {
    /** No request comes near it, and it bounds the memory that a line of tiny fields takes. */
    private static final int MOST_FIELDS = 10_000;

    /** Reads one field's value, which the parser is at. */
    @FunctionalInterface
    public interface ValueReader<T> {
        @Nullable
        T read(JsonParser json) throws IOException;
    }

    private record Member(String name, JsonToken kind, int start, int valueStart, int end) {}

    private final byte[] bytes;
    private final Map<String, Member> members = new LinkedHashMap<>();
    private int scanned;

    /** Throws a {@link ApiError} for anything but one object. {@code subject} begins a sentence, as in "A line". */
    public JsonMembers(byte[] bytes, int offset, int length, String subject) {
        this.bytes = bytes;
        this.scanned = offset;
        JsonFields.readObject(bytes, offset, length, subject, (name, json) -> {
            long valueOffset = json.currentTokenLocation().getByteOffset();
            if (valueOffset < 0) {
                throw new ApiError(400, subject + " must be encoded in UTF-8.");
            }
            if (members.size() == MOST_FIELDS) {
                throw new ApiError(400, subject + " may have at most 10,000 fields.");
            }
            int start = nextQuote(scanned);
            int valueStart = offset + (int) valueOffset;
            JsonToken kind = json.currentToken();
            scanned = kind.isStructStart()
                    ? offset + (int) json.skipChildren().currentLocation().getByteOffset()
                    : kind == JsonToken.VALUE_STRING
                            ? nextQuote(valueStart + 1) + 1
                            : valueStart + json.getTextLength();
            members.put(name, new Member(name, kind, start, valueStart, scanned));
        });
    }

    /** The next quote that is not escaped. The parser finds the fault in a string that has none. */
    private int nextQuote(int from) {
        int at = from;
        while (at < bytes.length && bytes[at] != '"') {
            at += bytes[at] == '\\' ? 2 : 1;
        }
        return at;
    }

    public Set<String> names() {
        return members.keySet();
    }

    /** A field that is left out counts as null. */
    public JsonToken kind(String name) {
        Member member = members.get(name);
        return member == null ? JsonToken.VALUE_NULL : member.kind();
    }

    public boolean has(String name) {
        return kind(name) != JsonToken.VALUE_NULL;
    }

    public boolean hasAny(String... names) {
        return Arrays.stream(names).anyMatch(this::has);
    }

    public <T> @Nullable T read(String name, ValueReader<T> reader) {
        Member member = members.get(name);
        if (member == null || !has(name)) {
            return null;
        }
        try (JsonParser json =
                Json.FACTORY.createParser(bytes, member.valueStart(), member.end() - member.valueStart())) {
            json.nextToken();
            return reader.read(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public @Nullable String text(String name) {
        if (has(name) && kind(name) != JsonToken.VALUE_STRING) {
            throw ApiError.badField(name, "must be a string");
        }
        return read(name, JsonParser::getText);
    }

    /** The field's value, byte for byte but on one line. */
    public byte @Nullable [] value(String name) {
        Member member = members.get(name);
        return member == null || !has(name) ? null : Json.oneLine(bytes, member.valueStart(), member.end());
    }

    /** The object without these fields, on one line. */
    public byte[] without(Collection<String> names) {
        return join(new byte[] {'{'}, names);
    }

    /** The object with this field set, on one line. */
    public byte[] with(String name, String text) {
        return with(name, TextNode.valueOf(text));
    }

    public byte[] with(String name, JsonNode value) {
        byte[] alone = Json.bytes(Json.MAPPER.createObjectNode().<JsonNode>set(name, value));
        return join(Arrays.copyOf(alone, alone.length - 1), List.of(name));
    }

    private byte[] join(byte[] opening, Collection<String> leftOut) {
        List<Member> kept = members.values().stream()
                .filter(member -> !leftOut.contains(member.name()))
                .toList();
        int fields = kept.stream().mapToInt(each -> each.end() - each.start()).sum();
        int commas = opening.length > 1 ? kept.size() : Math.max(0, kept.size() - 1);
        ByteBuffer object =
                ByteBuffer.allocate(opening.length + fields + commas + 1).put(opening);
        for (Member member : kept) {
            if (object.position() > 1) {
                object.put((byte) ',');
            }
            object.put(bytes, member.start(), member.end() - member.start());
        }
        return Json.joinLines(object.put((byte) '}').array());
    }
}
