package dev.sluice.support.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializable;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** Well-formed JSON that a view passes on unparsed. Only {@link Json} can write it. */
@RegisterForReflection
public record RawJson(byte[] bytes) implements JsonSerializable {
    public static final RawJson NULL = new RawJson(new byte[] {'n', 'u', 'l', 'l'});

    public static @Nullable RawJson ofNullable(byte @Nullable [] bytes) {
        return bytes == null ? null : new RawJson(bytes);
    }

    @Override
    public void serialize(JsonGenerator json, SerializerProvider serializers) throws IOException {
        // The generator writes the separator, and the bytes then bypass its buffer.
        json.writeRawValue("");
        json.flush();
        ((OutputStream) json.getOutputTarget()).write(bytes);
    }

    @Override
    public void serializeWithType(JsonGenerator json, SerializerProvider serializers, TypeSerializer type)
            throws IOException {
        serialize(json, serializers);
    }
}
