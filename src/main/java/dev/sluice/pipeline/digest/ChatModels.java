package dev.sluice.pipeline.digest;

import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.digest.OpenAiCodec.Format;
import dev.sluice.provider.ProviderFailure;
import dev.sluice.task.Endpoint;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;

/** Asks chat models for JSON, and learns from their refusals which format and how much text each one takes. */
final class ChatModels {
    /** Below this, length is not what is wrong with a request, or the model is too small to be of use. */
    private static final int MIN_TOKENS_TO_HALVE = 512;

    /** One request. {@code step} and {@code part} name its saved answer. */
    record Question<T>(String step, String part, String instructions, String material, Shape<T> shape) {}

    private record Manner(Format format, int partTokens) {}

    private final Manner atFirst;
    private final Map<String, Manner> learned = new ConcurrentHashMap<>();

    ChatModels(int partTokens) {
        atFirst = new Manner(Format.JSON_SCHEMA, partTokens);
    }

    /** Asks the question that {@code within} makes, on a worker thread, for a limit on its material's tokens. */
    <T> Uni<T> ask(Steps steps, String model, IntFunction<Question<T>> within) {
        return Uni.createFrom().deferred(() -> {
            Manner known = learned.getOrDefault(model, atFirst);
            return new Exchange<>(steps, model, within, known).ask(known);
        });
    }

    private final class Exchange<T> {
        private record Prepared<T>(Question<T> question, byte[] body) {}

        private final Steps steps;
        private final String model;
        private final IntFunction<Question<T>> within;
        private final Manner known;

        Exchange(Steps steps, String model, IntFunction<Question<T>> within, Manner known) {
            this.steps = steps;
            this.model = model;
            this.within = within;
            this.known = known;
        }

        Uni<T> ask(Manner manner) {
            return steps.offload(() -> prepare(manner)).chain(prepared -> {
                Question<T> question = prepared.question();
                var request =
                        new Steps.Request(question.step(), question.part(), Endpoint.CHAT, model, prepared.body());
                return steps.ask(request, answer -> AnswerText.read(OpenAiCodec.chatText(answer), question.shape()))
                        .onFailure(ProviderFailure.class)
                        .recoverWithUni(failure -> adapt(manner, question, failure));
            });
        }

        private Prepared<T> prepare(Manner manner) {
            Question<T> question = within.apply(manner.partTokens());
            return new Prepared<>(
                    question,
                    OpenAiCodec.chatRequest(
                            model, question.instructions(), question.material(), question.shape(), manner.format()));
        }

        private Uni<T> adapt(Manner manner, Question<T> question, ProviderFailure failure) {
            Rejection rejection = Rejection.of(failure);
            if (rejection == Rejection.BAD_GENERATION) {
                return Uni.createFrom()
                        .failure(ProviderFailure.invalidAnswer("The provider found the model's JSON invalid."));
            }
            if (rejection == Rejection.FORMAT && manner.format() != Format.PROMPT_ONLY) {
                Format weaker = manner.format() == Format.JSON_SCHEMA ? Format.JSON_OBJECT : Format.PROMPT_ONLY;
                return learn(new Manner(weaker, manner.partTokens()));
            }
            if (rejection == Rejection.TOO_LONG) {
                int tokens = Tokens.in(question.material());
                // Material over the limit is already the least that the question can be asked with.
                if (tokens >= MIN_TOKENS_TO_HALVE && tokens <= manner.partTokens()) {
                    return learn(new Manner(manner.format(), tokens / 2));
                }
            }
            if (!failure.retryable() && failure.status() >= 400 && !manner.equals(known)) {
                // Giving way did not help, so the fault was this request's and says nothing about the model.
                learned.compute(model, (name, now) -> known.equals(atFirst) ? null : known);
            }
            return Uni.createFrom().failure(failure);
        }

        /** Learned before it is tried, so that neither a retry nor a digest alongside repeats the refused request. */
        private Uni<T> learn(Manner manner) {
            learned.put(model, manner);
            return ask(manner);
        }
    }
}
