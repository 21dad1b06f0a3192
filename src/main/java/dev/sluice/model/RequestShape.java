package dev.sluice.model;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonFields;
import dev.sluice.support.json.JsonStrings;
import java.io.IOException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one pass over a provider request tells: its model, whether it streams and about how many tokens it needs. */
public final class RequestShape {
    /** Images, audio and files are charged by what they show, not by the length of their encoding. */
    private static final Set<String> MEDIA_FIELDS = Set.of("image_url", "input_audio", "file_data");

    private static final int TOKENS_PER_MEDIUM = 1000;
    private static final int QUARTERS = 4;

    private final JsonStrings strings;
    private final Binding binding;
    private @Nullable String model;
    private boolean stream;
    private boolean flex;
    private long outputCap = TokenDemand.UNCAPPED;
    private long choices = 1;

    /** A legacy completion may list several, and gets all its choices for each. */
    private long prompts;

    private long quarterTokens;
    private long media;

    private RequestShape(JsonStrings strings, Binding binding) {
        this.strings = strings;
        this.binding = binding;
    }

    public static RequestShape of(byte[] body) {
        var strings = new JsonStrings(body, 0);
        var shape = new RequestShape(strings, new Binding(strings));
        JsonFields.readObject(body, 0, body.length, "The body", shape::readField);
        return shape;
    }

    /** Reads the object that the parser has just entered, up to its end. */
    public static RequestShape read(JsonParser json, JsonStrings strings) throws IOException {
        var shape = new RequestShape(strings, new Binding(strings));
        JsonFields.readFields(json, shape::readField);
        return shape;
    }

    /** The shape that the request would have with this text in it too. */
    public RequestShape withText(String text) {
        var more = new RequestShape(strings, binding);
        more.model = model;
        more.stream = stream;
        more.flex = flex;
        more.outputCap = outputCap;
        more.choices = choices;
        more.media = media;
        more.quarterTokens = quarterTokens;
        for (int i = 0; i < text.length(); i++) {
            more.quarterTokens += quartersOf(text.charAt(i));
        }
        return more;
    }

    private void readField(String field, JsonParser json) throws IOException {
        JsonToken token = json.currentToken();
        switch (field) {
            case "model" -> model = token == JsonToken.VALUE_STRING ? json.getText() : null;
            case "service_tier" ->
                flex = token == JsonToken.VALUE_STRING && json.getText().equals("flex");
            case "stream" -> stream = token == JsonToken.VALUE_TRUE;
            case "max_tokens", "max_completion_tokens", "max_output_tokens" ->
                outputCap = Math.max(outputCap, wholeNumber(json, TokenDemand.UNCAPPED));
            case "n", "best_of" -> choices = Math.max(choices, wholeNumber(json, 1));
            default -> weigh(field, json, token.isStructStart());
        }
    }

    private static long wholeNumber(JsonParser json, long otherwise) throws IOException {
        return json.currentToken().isNumeric() ? (int) json.getDoubleValue() : otherwise;
    }

    private void weigh(String section, JsonParser json, boolean nested) throws IOException {
        int depth = 0;
        long beforeObject = 0;
        // Anthropic marks a medium by the type of the object that holds it, which may come after the data.
        boolean inMedium = false;
        String field = section;
        boolean listsPrompts = section.equals("prompt");
        for (JsonToken token = json.currentToken(); ; token = json.nextToken()) {
            if (listsPrompts && depth == 1 && (token == JsonToken.VALUE_STRING || token == JsonToken.START_ARRAY)) {
                prompts++;
            }
            switch (token) {
                case START_ARRAY -> depth++;
                case START_OBJECT -> {
                    depth++;
                    beforeObject = quarterTokens;
                }
                case END_ARRAY -> depth--;
                case END_OBJECT -> {
                    depth--;
                    binding.endObject();
                    if (inMedium) {
                        quarterTokens = beforeObject;
                        media++;
                        inMedium = false;
                    }
                }
                case VALUE_STRING -> {
                    strings.read(json, this::weighText);
                    binding.read(section, field, json);
                    inMedium |= field.equals("type") && json.getText().equals("base64");
                }
                // A number in an array is a token that the caller has already encoded.
                case VALUE_NUMBER_INT -> quarterTokens += nested ? QUARTERS : 0;
                case FIELD_NAME -> {
                    field = json.currentName();
                    if (MEDIA_FIELDS.contains(field)) {
                        media++;
                        json.nextToken();
                        json.skipChildren();
                    }
                }
                default -> {}
            }
            if (depth == 0) {
                return;
            }
        }
    }

    private void weighText(char[] text, int offset, int length) {
        long quarters = 0;
        for (int i = offset; i < offset + length; i++) {
            quarters += quartersOf(text[i]);
        }
        quarterTokens += quarters;
    }

    /** About four characters a token in ASCII, two in other alphabets and one in Chinese. */
    private static int quartersOf(char character) {
        return character < 0x80 ? 1 : character < 0x800 ? 2 : QUARTERS;
    }

    public boolean stream() {
        return stream;
    }

    /** The request as the scheduler sees it. {@code modelField} names the model's field in a refusal. */
    public RequestEstimate target(Endpoint endpoint, int bytes, String modelField) {
        if (model == null) {
            throw ApiError.badField(modelField, "is required, as a string");
        }
        long mediaTokens = media * TOKENS_PER_MEDIUM;
        long answers = endpoint == Endpoint.COMPLETIONS ? clamp(choices * Math.max(1, prompts)) : choices;
        long cap = endpoint == Endpoint.EMBEDDINGS || endpoint == Endpoint.MODERATIONS ? 0 : outputCap * answers;
        var demand = new TokenDemand(
                clamp((quarterTokens + QUARTERS - 1) / QUARTERS + mediaTokens),
                clamp(cap),
                flex ? Tier.FLEX : Tier.STANDARD);
        return new RequestEstimate(Names.check(modelField, model), demand, bytes, binding.key());
    }

    private static int clamp(long tokens) {
        return (int) Math.max(Integer.MIN_VALUE / 2, Math.min(tokens, Integer.MAX_VALUE / 2));
    }
}
