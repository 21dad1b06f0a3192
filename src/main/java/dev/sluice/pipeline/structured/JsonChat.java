package dev.sluice.pipeline.structured;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.model.chat.request.ResponseFormat;
import dev.langchain4j.model.chat.request.ResponseFormatType;
import dev.langchain4j.model.chat.request.json.JsonSchema;
import dev.sluice.pipeline.Steps;
import dev.sluice.provider.wire.Fault;
import dev.sluice.request.ProviderFailure;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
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

    private static final int MAX_LEARNED = 10_000;

    private final Map<String, Format> learned = new ConcurrentHashMap<>();

    /** Fails with {@link Fault#TOO_LARGE} if the model would not, or did not, read the whole prompt. */
    public <T> Uni<T> ask(Steps steps, String model, Question<T> question) {
        var call = new ChatCall(model, question.messages(), Map.of(), /* strict= */ true);
        Function<String, T> read = text -> AnswerText.read(text, question.shape());
        return steppingDown(
                        model,
                        question.shape().schema(),
                        format -> steps.offload(() -> call.composed(format))
                                .chain(body -> call.send(steps, question.step(), question.part(), body, read)))
                .onFailure(cause -> cause instanceof ProviderFailure failure && failure.fault() == Fault.BAD_GENERATION)
                .transform(cause -> ProviderFailure.invalidAnswer("The provider found the model's JSON invalid."));
    }

    /** Sends with the strongest format that has not been refused for {@code subject}, such as a model's name. */
    public <T> Uni<T> steppingDown(String subject, JsonSchema schema, Function<@Nullable ResponseFormat, Uni<T>> send) {
        return Uni.createFrom().deferred(() -> {
            Format known = learned.getOrDefault(subject, Format.JSON_SCHEMA);
            return tryFormat(subject, format -> send.apply(responseFormat(format, schema)), known, known);
        });
    }

    private <T> Uni<T> tryFormat(String subject, Function<Format, Uni<T>> send, Format format, Format known) {
        return send.apply(format).onFailure(ProviderFailure.class).recoverWithUni(failure -> {
            if (failure.fault() == Fault.UNSUPPORTED_FORMAT && format != Format.PROMPT_ONLY) {
                Format weaker = format == Format.JSON_SCHEMA ? Format.JSON_OBJECT : Format.PROMPT_ONLY;
                if (learned.size() >= MAX_LEARNED) {
                    learned.clear();
                }
                // Learned before it is tried, so that no retry and no task alongside repeats the refusal.
                learned.put(subject, weaker);
                return tryFormat(subject, send, weaker, known);
            }
            if (format != known
                    && failure.fault() != Fault.BAD_GENERATION
                    && failure.code().equals(Fault.REJECTED.errorCode())) {
                // Giving way did not help, so the fault was this request's and says nothing about the model.
                learned.compute(subject, (name, now) -> known == Format.JSON_SCHEMA ? null : known);
            }
            return Uni.createFrom().failure(failure);
        });
    }

    /** The strongest format. */
    public static ResponseFormat under(JsonSchema schema) {
        return ResponseFormat.builder()
                .type(ResponseFormatType.JSON)
                .jsonSchema(schema)
                .build();
    }

    private static @Nullable ResponseFormat responseFormat(Format format, JsonSchema schema) {
        return switch (format) {
            case JSON_SCHEMA -> under(schema);
            case JSON_OBJECT -> ResponseFormat.JSON;
            case PROMPT_ONLY -> null;
        };
    }
}
