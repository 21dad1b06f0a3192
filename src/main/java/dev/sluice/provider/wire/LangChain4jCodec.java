package dev.sluice.provider.wire;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.openai.OpenAiChatRequestParameters;
import dev.langchain4j.model.openai.OpenAiChatResponseMetadata;
import dev.langchain4j.model.openai.internal.OpenAiUtils;
import dev.langchain4j.model.openai.internal.embedding.EmbeddingRequest;
import dev.langchain4j.model.openai.internal.embedding.EmbeddingResponse;
import dev.langchain4j.model.output.TokenUsage;
import dev.sluice.support.json.Json;
import io.quarkiverse.langchain4j.openai.common.OpenAiRestApi;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns LangChain4j's public types into OpenAI's JSON and back, and is the only user of its internal ones. Its clients
 * are of no use here: they block a thread, retry by themselves and hide the quota headers.
 */
final class LangChain4jCodec {
    private LangChain4jCodec() {}

    static byte[] chatRequest(ChatRequest request, boolean strict) {
        OpenAiChatRequestParameters parameters = OpenAiChatRequestParameters.builder()
                .overrideWith(request.parameters())
                .build();
        return write(OpenAiUtils.toOpenAiChatRequest(request, parameters, /* strictTools= */ false, strict)
                .build());
    }

    /** Read by a scan, since LangChain4j's binding fails on content in parts and on providers' odd extras. */
    static ChatResponse chatResponse(byte[] answer) {
        AnswerScan scan = AnswerScan.withText(answer);
        if (scan == null) {
            throw new MalformedAnswer("The provider's answer is not a chat completion.");
        }

        return ChatResponse.builder()
                .aiMessage(AiMessage.from(scan.completion().text()))
                .metadata(OpenAiChatResponseMetadata.builder()
                        .finishReason(scan.completion().finishReason())
                        .tokenUsage(new TokenUsage(scan.mostPromptTokens()))
                        .systemFingerprint(scan.systemFingerprint())
                        .build())
                .build();
    }

    static byte[] embeddingRequest(String model, List<String> texts) {
        return write(EmbeddingRequest.builder().model(model).input(texts).build());
    }

    static List<Embedding> embeddings(byte[] answer) {
        var data = bind(answer).data();
        Embedding[] ordered = new Embedding[data.size()];
        for (int position = 0; position < ordered.length; position++) {
            var item = data.get(position);
            // Gemini leaves out an index of 0.
            int index = item.index() == null ? position : item.index();
            if (index < 0 || index >= ordered.length || ordered[index] != null) {
                throw new MalformedAnswer("The provider's embeddings repeat or skip an index.");
            }
            ordered[index] = embedding(item.embedding());
        }
        return List.of(ordered);
    }

    private static EmbeddingResponse bind(byte[] answer) {
        try {
            return mapper().readValue(answer, EmbeddingResponse.class);
        } catch (IOException e) {
            throw new MalformedAnswer("The provider's answer is not a list of embeddings.");
        }
    }

    private static Embedding embedding(@Nullable List<Float> values) {
        if (values == null || values.isEmpty() || values.stream().anyMatch(v -> v == null || !Float.isFinite(v))) {
            throw new MalformedAnswer("The provider sent an embedding that is not a list of numbers.");
        }
        return Embedding.from(values);
    }

    private static byte[] write(Object request) {
        return Json.write(json ->
                mapper().writer().without(SerializationFeature.INDENT_OUTPUT).writeValue(json, request));
    }

    /** The extension's own, whose classes come registered for the native image. */
    private static ObjectMapper mapper() {
        return OpenAiRestApi.ObjectMapperHolder.MAPPER;
    }
}
