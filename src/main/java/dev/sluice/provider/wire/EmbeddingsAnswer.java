package dev.sluice.provider.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Money;
import dev.sluice.model.Slice;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.RawJson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** The answer to joined embeddings requests, which it cuts into an answer to each. Vectors are copied, never decoded. */
public final class EmbeddingsAnswer {
    private static final String DATA = "data";
    private static final String USAGE = "usage";
    private static final int NO_INDEX = -1;

    /** Where one vector's object lies, and its index within that. With no index, the two inner marks are equal. */
    private record Item(int start, int indexStart, int indexEnd, int end, int index) {}

    private final byte[] body;
    private final ObjectNode fields = Json.MAPPER.createObjectNode();
    private final Item[] items;

    /**
     * Reads an answer that was judged a success.
     *
     * @throws MalformedAnswer unless it has exactly one vector for each of so many inputs
     */
    public EmbeddingsAnswer(byte[] body, int inputs) {
        this.body = body;
        this.items = new Item[inputs];
        List<Item> given = new ArrayList<>(inputs);
        try (JsonParser json = Json.FACTORY.createParser(body)) {
            json.nextToken();
            for (String field; (field = json.nextFieldName()) != null; ) {
                if (json.nextToken() == JsonToken.START_ARRAY && field.equals(DATA)) {
                    fields.putNull(DATA);
                    while (json.nextToken() == JsonToken.START_OBJECT) {
                        given.add(readItem(json, inputs));
                    }
                } else {
                    fields.set(field, Json.subtree(json));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        order(given);
    }

    private static Item readItem(JsonParser json, int inputs) throws IOException {
        int start = (int) json.currentTokenLocation().getByteOffset();
        int indexStart = start + 1;
        int indexEnd = indexStart;
        int index = NO_INDEX;
        for (String field; (field = json.nextFieldName()) != null; json.skipChildren()) {
            JsonToken value = json.nextToken();
            if (field.equals("index")) {
                boolean inRange = value == JsonToken.VALUE_NUMBER_INT
                        && json.getDoubleValue() >= 0
                        && json.getDoubleValue() < inputs;
                if (!inRange && value != JsonToken.VALUE_NULL) {
                    throw new MalformedAnswer("a vector's index is not that of an input");
                }
                indexStart = (int) json.currentTokenLocation().getByteOffset();
                indexEnd = indexStart + json.getTextLength();
                index = inRange ? json.getIntValue() : NO_INDEX;
            }
        }
        return new Item(
                start, indexStart, indexEnd, (int) json.currentTokenLocation().getByteOffset() + 1, index);
    }

    /** With no indexes the order is that of the inputs. Gemini leaves out only an index of 0. */
    private void order(List<Item> given) {
        if (given.size() != items.length) {
            throw new MalformedAnswer(given.size() + " vectors came for " + items.length + " inputs");
        }
        boolean indexed = given.stream().anyMatch(item -> item.index != NO_INDEX);
        for (int position = 0; position < items.length; position++) {
            Item item = given.get(position);
            int index = indexed ? Math.max(0, item.index) : position;
            if (items[index] != null) {
                throw new MalformedAnswer("two vectors have the same index");
            }
            items[index] = item;
        }
    }

    /** The answer that these inputs would have got alone: their vectors, numbered from 0, and their part of the usage. */
    public byte[] part(int first, int count, Slice slice) {
        ObjectNode part = Json.MAPPER.createObjectNode().setAll(fields);
        part.putPOJO(DATA, new RawJson(vectors(first, count)));
        if (fields.has(USAGE)) {
            part.set(USAGE, partOf(fields.path(USAGE), slice));
        }
        return Json.bytes(part);
    }

    private byte[] vectors(int first, int count) {
        var list = new ByteArrayBuilder(items[first].end - items[first].start + 16);
        for (int index = 0; index < count; index++) {
            Item item = items[first + index];
            String number = item.indexStart == item.indexEnd ? "\"index\":" + index + "," : Integer.toString(index);
            list.append(index == 0 ? '[' : ',');
            list.write(body, item.start, item.indexStart - item.start);
            list.write(number.getBytes(US_ASCII));
            list.write(body, item.indexEnd, item.end - item.indexEnd);
        }
        list.append(']');
        return list.toByteArray();
    }

    /** Whatever a provider counts there is a sum over the inputs: whole numbers are tokens, and fractions money. */
    private static JsonNode partOf(JsonNode usage, Slice slice) {
        if (usage.isObject()) {
            ObjectNode part = Json.MAPPER.createObjectNode();
            usage.forEachEntry((name, value) -> part.set(name, partOf(value, slice)));
            return part;
        } else if (!usage.canConvertToInt()) {
            return usage;
        }
        return usage.isIntegralNumber()
                ? LongNode.valueOf(slice.of(usage.longValue()))
                : DecimalNode.valueOf(slice.of(Money.of(usage.decimalValue())).decimal());
    }
}
