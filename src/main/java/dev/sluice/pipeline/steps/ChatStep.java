package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.langchain4j.data.message.AiMessage;
import dev.langchain4j.data.message.ChatMessage;
import dev.langchain4j.data.message.SystemMessage;
import dev.langchain4j.data.message.UserMessage;
import dev.langchain4j.model.chat.request.ResponseFormat;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.steps.StepCall.Output;
import dev.sluice.pipeline.structured.AnswerText;
import dev.sluice.pipeline.structured.ChatCall;
import dev.sluice.pipeline.structured.JsonChat;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.provider.wire.Fault;
import dev.sluice.request.ProviderFailure;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One prompt. An answer that does not fit the step's schema is asked for once more, with the complaint. */
final class ChatStep {
    /** An answer that did not fit. It is saved, so that a crash earns no further try. */
    private record Misfit(String answer, String complaint) {
        static Misfit from(byte[] saved) {
            JsonNode pair = Json.tree(saved);
            return new Misfit(pair.path(0).asText(), pair.path(1).asText());
        }

        byte[] bytes() {
            return Json.bytes(Json.MAPPER.createArrayNode().add(answer).add(complaint));
        }
    }

    private final StepCall call;
    private final Step.Chat chat;

    ChatStep(StepCall call, Step.Chat chat) {
        this.call = call;
        this.chat = chat;
    }

    ComposedRequest firstBody() {
        AnswerSchema schema = chat.schema();
        return firstBody(schema == null ? null : JsonChat.under(schema.asked()));
    }

    private ComposedRequest firstBody(@Nullable ResponseFormat format) {
        return chat.system() == null || chat.system().isConstant()
                ? chat.frames()
                        .around(
                                call.system(),
                                format,
                                call.text(),
                                prompt -> request(prompt, null).body(format))
                : request(call.text(), null).composed(format);
    }

    Uni<Output> ask(String part, Steps steps, JsonChat jsonChat) {
        AnswerSchema schema = chat.schema();
        return schema == null
                ? send(part, steps, null, null, text -> new Output(TextNode.valueOf(text), text.length()))
                : new Tries(part, steps, jsonChat, schema).first();
    }

    private Uni<Output> send(
            String part,
            Steps steps,
            @Nullable Misfit earlier,
            @Nullable ResponseFormat format,
            Function<String, Output> read) {
        ChatCall request = request(call.text(), earlier);
        return steps.compute(call.size(), () -> earlier == null ? firstBody(format) : request.composed(format))
                .chain(body -> request.send(steps, call.step().name(), part, body, read));
    }

    /** The schema is spelt out as well, since some providers drop a response format, or hide it from the model. */
    private ChatCall request(String prompt, @Nullable Misfit earlier) {
        AnswerSchema schema = chat.schema();
        String system = call.system();
        if (schema != null) {
            system = system.isBlank() ? schema.instruction() : system + "\n\n" + schema.instruction();
        }
        List<ChatMessage> messages = new ArrayList<>();
        if (!system.isBlank()) {
            messages.add(SystemMessage.from(system));
        }
        messages.add(UserMessage.from(prompt));
        if (earlier != null) {
            messages.add(AiMessage.from(earlier.answer.isBlank() ? "(not valid JSON)" : earlier.answer));
            messages.add(UserMessage.from(earlier.complaint + "\nAnswer again, with only the corrected JSON."));
        }
        return new ChatCall(chat.model(), messages, chat.params(), schema != null && schema.strict());
    }

    /** Both tries have one name, under which only an answer that fits is saved. */
    private final class Tries {
        private final String part;
        private final Steps steps;
        private final JsonChat jsonChat;
        private final AnswerSchema schema;
        private volatile @Nullable String unfit;

        Tries(String part, Steps steps, JsonChat jsonChat, AnswerSchema schema) {
            this.part = part;
            this.steps = steps;
            this.jsonChat = jsonChat;
            this.schema = schema;
        }

        Uni<Output> first() {
            return once(1, null, this::second);
        }

        private Uni<Output> second(Misfit first) {
            return once(
                    2,
                    first,
                    again -> Uni.createFrom()
                            .failure(ProviderFailure.finalAnswer(Fault.INVALID_ANSWER, again.complaint)));
        }

        private Uni<Output> once(int number, @Nullable Misfit earlier, Function<Misfit, Uni<Output>> otherwise) {
            String name = Bodies.UNTIL_RETRY + call.step().name() + "/" + part + "/" + number;
            return steps.recall(name)
                    .chain((Optional<byte[]> saved) -> saved.isPresent()
                            ? otherwise.apply(Misfit.from(saved.get()))
                            : ask(earlier).onFailure(ProviderFailure.class).recoverWithUni(failure -> {
                                Misfit misfit = misfitOf(failure);
                                return misfit == null
                                        ? Uni.createFrom().failure(failure)
                                        : steps.remember(name, misfit::bytes).chain(() -> otherwise.apply(misfit));
                            }));
        }

        private Uni<Output> ask(@Nullable Misfit earlier) {
            unfit = null;
            // A provider that refuses one caller's schema may well take another's.
            String subject = chat.model() + " " + schema.instruction().hashCode();
            return jsonChat.steppingDown(
                    subject, schema.asked(), format -> send(part, steps, earlier, format, this::read));
        }

        private Output read(String text) {
            unfit = text;
            return new Output(AnswerText.readAnyValue(text, schema::read), text.length());
        }

        /** Null for a failure that came before there was a text to check. */
        private @Nullable Misfit misfitOf(ProviderFailure failure) {
            String answer = failure.fault() == Fault.BAD_GENERATION ? "" : unfit;
            return answer == null ? null : new Misfit(answer, failure.detail());
        }
    }
}
