package dev.sluice.pipeline.structured;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ResponseFormat;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.openai.OpenAiChatRequestParameters;
import dev.langchain4j.model.output.FinishReason;
import dev.sluice.model.Endpoint;
import dev.sluice.pipeline.Steps;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.provider.wire.Fault;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.request.ProviderFailure;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A chat request whose answer counts only if the model read the whole prompt and finished of its own accord.
 *
 * @param params further fields of the request
 * @param strict whether a schema in it is one that a provider's strict mode takes
 */
public record ChatCall(String model, List<ChatMessage> messages, Map<String, Object> params, boolean strict) {
    public byte[] body(@Nullable ResponseFormat format) {
        var parameters = OpenAiChatRequestParameters.builder()
                .modelName(model)
                .responseFormat(format)
                .customParameters(params)
                .build();
        return WireFormat.OPENAI.chatRequest(
                ChatRequest.builder().messages(messages).parameters(parameters).build(), strict);
    }

    public ComposedRequest composed(@Nullable ResponseFormat format) {
        return ComposedRequest.of(Endpoint.CHAT, body(format));
    }

    /** Sends a {@link #body} under the name that {@code step} and {@code part} make, and reads the answer's text. */
    public <T> Uni<T> send(Steps steps, String step, String part, ComposedRequest body, Function<String, T> read) {
        var request = new Steps.Request(step, part, body);
        return steps.ask(request, answer -> read.apply(wholeText(answer, steps.isSaved(request))));
    }

    /** A saved answer is not measured against the question, which may have been worded at another length then. */
    private String wholeText(byte[] answer, boolean saved) {
        ChatResponse response = WireFormat.OPENAI.chatResponse(answer);
        if (!saved && Truncation.happened(messages, response)) {
            throw ProviderFailure.finalAnswer(
                    Fault.TOO_LARGE,
                    "The model read only " + response.tokenUsage().inputTokenCount()
                            + " tokens of the prompt: its context is too small.");
        } else if (response.finishReason() == FinishReason.LENGTH) {
            throw ProviderFailure.finalAnswer(
                    Fault.CUT_OFF, "The model's answer was cut off at its limit on output or context.");
        } else if (response.finishReason() == FinishReason.CONTENT_FILTER) {
            throw ProviderFailure.finalAnswer(Fault.REFUSED, "A refusal or a content filter stopped the answer.");
        }
        return response.aiMessage().text();
    }
}
