package dev.sluice.pipeline.digest;

import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.digest.PartSizes.Reading;
import dev.sluice.pipeline.structured.JsonChat;
import dev.sluice.pipeline.structured.Shape;
import dev.sluice.pipeline.text.Tokens;
import dev.sluice.provider.wire.Fault;
import dev.sluice.request.ProviderFailure;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.function.IntFunction;

/** One digest's chat model. A question that proves too large for it is asked again with half the material. */
final class SizedChat {
    /** Below this, length is not what is wrong with a request, or the model is too small to be of use. */
    private static final int MIN_TOKENS_TO_HALVE = 512;

    /** A question, and the tokens in its material. */
    record Part<T>(JsonChat.Question<T> question, int tokens) {
        static <T> Part<T> of(String step, String name, String instructions, String material, Shape<T> shape) {
            List<ChatMessage> messages = List.of(SystemMessage.from(instructions), UserMessage.from(material));
            return new Part<>(new JsonChat.Question<>(step, name, messages, shape), Tokens.in(material));
        }
    }

    private final Steps steps;
    private final JsonChat chat;
    private final PartSizes sizes;
    private final Reading reading;

    SizedChat(Steps steps, JsonChat chat, PartSizes sizes, Reading reading) {
        this.steps = steps;
        this.chat = chat;
        this.sizes = sizes;
        this.reading = reading;
    }

    /** Asks the question that {@code within} makes, on a worker thread, for a limit on its material's tokens. */
    <T> Uni<T> ask(IntFunction<Part<T>> within) {
        return Uni.createFrom().deferred(() -> {
            int limit = sizes.of(reading);
            return steps.offload(() -> within.apply(limit))
                    .chain(part -> chat.ask(steps, reading.model(), part.question())
                            .invoke(() -> sizes.answered(reading, part.tokens()))
                            .onFailure(SizedChat::isTooLarge)
                            .recoverWithUni(failure -> {
                                // Material over the limit is already the least that the question can be asked with.
                                if (part.tokens() < MIN_TOKENS_TO_HALVE || part.tokens() > limit) {
                                    sizes.forget(reading);
                                    return Uni.createFrom().failure(failure);
                                }
                                sizes.tooLarge(reading, part.tokens());
                                return ask(within);
                            }));
        });
    }

    private static boolean isTooLarge(Throwable cause) {
        return cause instanceof ProviderFailure failure && failure.fault() == Fault.TOO_LARGE;
    }
}
