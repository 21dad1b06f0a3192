package dev.sluice.support.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.support.ApiError;
import java.io.IOException;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.TemporalAccessor;
import java.util.Locale;

/** Reads a caller's JSON object field by field. Each complaint is a {@link ApiError} that names its field. */
public final class JsonFields {
    /** Is given the parser at the field's value. What it leaves unread is skipped. */
    @FunctionalInterface
    public interface Reader {
        void read(String field, JsonParser json) throws IOException;
    }

    /** The offset may lack its colon or its minutes, as strftime and PostgreSQL write it. */
    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .optionalStart()
            .parseLenient()
            .appendOffset("+HH", "Z")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private JsonFields() {}

    /** {@code subject} begins a sentence, as in "A task". */
    public static void readObject(byte[] bytes, int offset, int length, String subject, Reader reader) {
        try (JsonParser json = Json.FACTORY.createParser(bytes, offset, length)) {
            if (json.nextToken() != JsonToken.START_OBJECT) {
                throw new ApiError(400, subject + " must be a JSON object.");
            }
            readFields(json, reader);
            if (json.nextToken() != null) {
                throw new ApiError(400, subject + " must be one JSON object, but more follows it.");
            }
        } catch (JsonProcessingException e) {
            throw Json.refusal(e);
        } catch (IOException e) {
            throw new ApiError(400, subject + " is not valid UTF-8.");
        }
    }

    public static void readFields(JsonParser json, Reader reader) throws IOException {
        for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
            json.nextToken();
            reader.read(field, json);
            json.skipChildren();
        }
    }

    /** Where the object that the parser has just entered begins, for {@link #objectSince}. */
    public static int startOfObject(JsonParser json) throws IOException {
        if (json.currentToken() != JsonToken.START_OBJECT) {
            throw ApiError.badField(json.currentName(), "must be a JSON object");
        }
        long from = json.currentTokenLocation().getByteOffset();
        if (from < 0) {
            throw new ApiError(400, "A task must be encoded in UTF-8.");
        }
        return (int) from;
    }

    /** The object that the parser has just left, byte for byte but on one line. It was given these bytes and offset. */
    public static byte[] objectSince(int from, JsonParser json, byte[] bytes, int offset) {
        return Json.oneLine(
                bytes, offset + from, offset + (int) json.currentLocation().getByteOffset());
    }

    public static String text(JsonParser json) throws IOException {
        if (json.currentToken() != JsonToken.VALUE_STRING) {
            throw ApiError.badField(json.currentName(), "must be a string");
        }
        return json.getText();
    }

    public static boolean flag(JsonParser json) throws IOException {
        if (!json.currentToken().isBoolean()) {
            throw ApiError.badField(json.currentName(), "must be true or false");
        }
        return json.getBooleanValue();
    }

    public static long whole(JsonParser json, long least, long most) throws IOException {
        double number = json.currentToken().isNumeric() ? json.getDoubleValue() : Double.NaN;
        if (number != Math.rint(number) || number < least || number > most) {
            throw ApiError.badField(json.currentName(), "must be a whole number from " + least + " to " + most);
        }
        return (long) number;
    }

    /** An RFC 3339 time, with a T or a space, in epoch milliseconds. Never 0, which stands for none. */
    public static long time(JsonParser json) throws IOException {
        return time(json.currentName(), text(json));
    }

    public static long time(String field, String text) {
        try {
            TemporalAccessor time = TIME.parseBest(text.replace(' ', 'T'), OffsetDateTime::from, LocalDateTime::from);
            if (time instanceof OffsetDateTime placed) {
                return Math.max(1, placed.toInstant().toEpochMilli());
            }
            throw ApiError.badField(
                    field,
                    "\"" + text + "\" has no time zone; end it with Z for UTC, or with an offset such as +01:00");
        } catch (DateTimeException | ArithmeticException e) {
            throw ApiError.badField(field, "must be an RFC 3339 time such as 2030-01-31T09:00:00Z");
        }
    }

    public static ApiError unknown(String field, String owner) {
        return ApiError.badField(field, "is not a field of " + owner);
    }
}
