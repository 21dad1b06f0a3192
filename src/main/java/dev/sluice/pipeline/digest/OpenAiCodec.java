package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.langchain4j.model.openai.internal.chat.AssistantMessage;
import dev.langchain4j.model.openai.internal.chat.ChatCompletionChoice;
import dev.langchain4j.model.openai.internal.chat.ChatCompletionRequest;
import dev.langchain4j.model.openai.internal.chat.JsonSchema;
import dev.langchain4j.model.openai.internal.chat.ResponseFormat;
import dev.langchain4j.model.openai.internal.chat.ResponseFormatType;
import dev.langchain4j.model.openai.internal.embedding.Embedding;
import dev.langchain4j.model.openai.internal.embedding.EmbeddingRequest;
import dev.langchain4j.model.openai.internal.embedding.EmbeddingResponse;
import dev.sluice.provider.ProviderFailure;
import dev.sluice.task.Json;
import io.quarkiverse.langchain4j.openai.common.OpenAiRestApi;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Writes requests and reads answers with quarkus-langchain4j-openai, whose classes come registered for the native
 * image. Only its codec is used: its clients block a thread, retry by themselves and hide the quota headers.
 */
final class OpenAiCodec {
    /** How a request asks for JSON, from the strongest promise to none. */
    enum Format {
        JSON_SCHEMA,
        JSON_OBJECT,
        PROMPT_ONLY
    }

    private static final int MAX_QUOTED_TOKENS = 200;

    private OpenAiCodec() {}

    static byte[] chatRequest(String model, String instructions, String material, Shape<?> shape, Format format) {
        return write(ChatCompletionRequest.builder()
                .model(model)
                .addSystemMessage(instructions)
                .addUserMessage(material)
                .responseFormat(responseFormat(shape, format))
                .build());
    }

    private static @Nullable ResponseFormat responseFormat(Shape<?> shape, Format format) {
        return switch (format) {
            case JSON_SCHEMA ->
                ResponseFormat.builder()
                        .type(ResponseFormatType.JSON_SCHEMA)
                        .jsonSchema(JsonSchema.builder()
                                .name(shape.name())
                                .strict(true)
                                .schema(shape.schema())
                                .build())
                        .build();
            case JSON_OBJECT ->
                ResponseFormat.builder().type(ResponseFormatType.JSON_OBJECT).build();
            case PROMPT_ONLY -> null;
        };
    }

    /** The text of an answer that the model finished of its own accord. */
    static String chatText(byte[] answer) {
        ChatCompletionChoice choice = firstChoice(answer);
        AssistantMessage message = choice.message();
        if (message != null && message.refusal() != null && !message.refusal().isBlank()) {
            String reason = Splitter.opening(message.refusal(), MAX_QUOTED_TOKENS);
            throw ProviderFailure.finalAnswer("refused", "The model refused: " + reason);
        }
        switch (Objects.toString(choice.finishReason(), "").toLowerCase(Locale.ROOT)) {
            case "length", "max_tokens", "model_length" ->
                throw ProviderFailure.finalAnswer(
                        "cut_off", "The model's answer was cut off at its limit on output or context.");
            case "content_filter", "refusal", "safety" ->
                throw ProviderFailure.finalAnswer("refused", "The provider's content filter stopped the answer.");
            case "error", "abort", "insufficient_system_resource" ->
                throw ProviderFailure.invalidAnswer("The provider broke off the answer.");
            default -> {}
        }
        if (message == null || message.content() == null) {
            throw ProviderFailure.invalidAnswer("The model's answer has no text.");
        }
        return message.content();
    }

    /** Binds only what the digest needs, so that a provider's odd extras cannot spoil a paid answer. */
    private static ChatCompletionChoice firstChoice(byte[] answer) {
        try {
            if (!(Json.MAPPER.readTree(answer).path("choices").path(0) instanceof ObjectNode choice)) {
                throw ProviderFailure.invalidAnswer("The provider's answer has no choices.");
            }
            if (choice.retain("message", "finish_reason").path("message") instanceof ObjectNode message) {
                flattenContent(message.retain("content", "refusal"));
            }
            return mapper().treeToValue(choice, ChatCompletionChoice.class);
        } catch (IOException e) {
            throw ProviderFailure.invalidAnswer("The provider's answer is not a chat completion.");
        }
    }

    /** Content may come as an array of parts, with reasoning among them, where LangChain4j expects a string. */
    private static void flattenContent(ObjectNode message) {
        if (!message.path("content").isArray()) {
            return;
        }
        var text = new StringBuilder();
        for (JsonNode part : message.path("content")) {
            switch (part.path("type").asText("text")) {
                case "text", "output_text" -> text.append(part.path("text").asText(""));
                case "refusal" -> message.put("refusal", part.path("refusal").asText("no reason given"));
                default -> {}
            }
        }
        message.put("content", text.toString());
    }

    static byte[] embeddingRequest(String model, List<String> texts) {
        return write(EmbeddingRequest.builder().model(model).input(texts).build());
    }

    /** One vector for each of {@code count} texts, in the texts' order. */
    static List<float[]> vectors(byte[] answer, int count) {
        List<Embedding> data = embeddings(answer);
        if (data.size() != count) {
            throw ProviderFailure.invalidAnswer(
                    "The provider sent " + data.size() + " embeddings for " + count + " texts.");
        }
        float[][] vectors = new float[count][];
        for (int position = 0; position < count; position++) {
            Embedding item = data.get(position);
            int index = item == null || item.index() == null ? position : item.index();
            if (index < 0 || index >= count || vectors[index] != null) {
                throw ProviderFailure.invalidAnswer("The provider's embeddings repeat or skip an index.");
            }
            vectors[index] = vector(item == null ? null : item.embedding());
        }
        return Arrays.asList(vectors);
    }

    private static List<Embedding> embeddings(byte[] answer) {
        try {
            EmbeddingResponse response = mapper().readValue(answer, EmbeddingResponse.class);
            return response == null || response.data() == null ? List.of() : response.data();
        } catch (IOException e) {
            throw ProviderFailure.invalidAnswer("The provider's answer is not a list of embeddings.");
        }
    }

    private static float[] vector(@Nullable List<Float> values) {
        if (values == null || values.isEmpty() || values.stream().anyMatch(v -> v == null || !Float.isFinite(v))) {
            throw ProviderFailure.invalidAnswer("The provider sent an embedding that is not a list of numbers.");
        }
        float[] vector = new float[values.size()];
        for (int i = 0; i < vector.length; i++) {
            vector[i] = values.get(i);
        }
        return vector;
    }

    private static byte[] write(Object request) {
        return Json.write(json ->
                mapper().writer().without(SerializationFeature.INDENT_OUTPUT).writeValue(json, request));
    }

    private static ObjectMapper mapper() {
        return OpenAiRestApi.ObjectMapperHolder.MAPPER;
    }
}
