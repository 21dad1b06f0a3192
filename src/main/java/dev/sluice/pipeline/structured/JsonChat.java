package dev.sluice.pipeline.structured;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.request.ResponseFormat;
import dev.langchain4j.model.chat.request.ResponseFormatType;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.langchain4j.model.output.FinishReason;
import dev.sluice.model.Endpoint;
import dev.sluice.pipeline.Steps;
import dev.sluice.provider.wire.Fault;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.request.ProviderFailure;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Asks chat models for JSON under a schema, and learns from their refusals which response format each one takes. One
 * instance serves all tasks.
 */
public final class JsonChat {
    /** One request. {@code step} and {@code part} name its saved answer. The messages should spell out the JSON too. */
    public record Question<T>(String step, String part, List<ChatMessage> messages, Shape<T> shape) {}

    /** How a request asks for JSON, from the strongest promise to none. */
    private enum Format {
        JSON_SCHEMA,
        JSON_OBJECT,
        PROMPT_ONLY
    }

    private final Map<String, Format> learned = new ConcurrentHashMap<>();

    /** Fails with {@link Fault#TOO_LARGE} if the model would not, or did not, read the whole prompt. */
    public <T> Uni<T> ask(Steps steps, String model, Question<T> question) {
        return Uni.createFrom().deferred(() -> {
            Format known = learned.getOrDefault(model, Format.JSON_SCHEMA);
            return ask(steps, model, question, known, known);
        });
    }

    private <T> Uni<T> ask(Steps steps, String model, Question<T> question, Format format, Format known) {
        ChatRequest chat = ChatRequest.builder()
                .modelName(model)
                .messages(question.messages())
                .responseFormat(responseFormat(format, question.shape()))
                .build();
        return steps.offload(() -> WireFormat.OPENAI.chatRequest(chat))
                .map(body -> new Steps.Request(question.step(), question.part(), Endpoint.CHAT, model, body))
                .chain(request -> steps.ask(request, answer -> read(question, answer, steps.isSaved(request))))
                .onFailure(ProviderFailure.class)
                .recoverWithUni(failure -> {
                    if (failure.fault() == Fault.UNSUPPORTED_FORMAT && format != Format.PROMPT_ONLY) {
                        Format weaker = format == Format.JSON_SCHEMA ? Format.JSON_OBJECT : Format.PROMPT_ONLY;
                        // Learned before it is tried, so that no retry and no task alongside repeats the refusal.
                        learned.put(model, weaker);
                        return ask(steps, model, question, weaker, known);
                    }
                    if (failure.fault() == Fault.BAD_GENERATION) {
                        return Uni.createFrom()
                                .failure(ProviderFailure.invalidAnswer("The provider found the model's JSON invalid."));
                    }
                    if (format != known && failure.code().equals(Fault.REJECTED.errorCode())) {
                        // Giving way did not help, so the fault was this request's and says nothing about the model.
                        learned.compute(model, (name, now) -> known == Format.JSON_SCHEMA ? null : known);
                    }
                    return Uni.createFrom().failure(failure);
                });
    }

    private static @Nullable ResponseFormat responseFormat(Format format, Shape<?> shape) {
        return switch (format) {
            case JSON_SCHEMA ->
                ResponseFormat.builder()
                        .type(ResponseFormatType.JSON)
                        .jsonSchema(shape.schema())
                        .build();
            case JSON_OBJECT -> ResponseFormat.JSON;
            case PROMPT_ONLY -> null;
        };
    }

    /** A saved answer is not measured against the question, which may have been worded at another length then. */
    private static <T> T read(Question<T> question, byte[] answer, boolean saved) {
        ChatResponse response = WireFormat.OPENAI.chatResponse(answer);
        if (!saved && Truncation.happened(question.messages(), response)) {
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
        return AnswerText.read(response.aiMessage().text(), question.shape());
    }
}
