package dev.sluice.pipeline.steps;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.langchain4j.data.embedding.Embedding;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.steps.template.Template;
import dev.sluice.pipeline.steps.template.Values;
import dev.sluice.pipeline.structured.JsonChat;
import dev.sluice.pipeline.text.Splitter;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.provider.wire.Fault;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFingerprint;
import io.smallrye.mutiny.Uni;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A step with its templates rendered, for one row or one item: a request, or a text to split. */
record StepCall(Step step, String system, String text) {
    /** More than this is left to a worker thread, or it would hold up every connection of the event loop. */
    private static final Template.Limits SMALL = new Template.Limits(16 << 10, 2000);

    private static final Template.Limits PROMPT = new Template.Limits(4_000_000, 1_000_000);
    private static final Template.Limits TO_SPLIT = new Template.Limits(21_000_000, PROMPT.work());
    private static final int FINGERPRINT_BYTES = 18;
    private static final int MAX_PARTS = 10_000;
    private static final int SIZE_OF_AN_EMPTY_PART = 64;

    /** {@code size} is about how many characters it takes. */
    record Output(JsonNode value, long size) {
        static final Output NOTHING = new Output(NullNode.getInstance(), 0);
    }

    static Uni<StepCall> render(Step step, Values values, Steps steps) {
        StepCall small = render(step, values, SMALL);
        return small != null ? Uni.createFrom().item(small) : steps.offload(() -> renderWhole(step, values));
    }

    static StepCall renderWhole(Step step, Values values) {
        Template.Limits limits = limitsOf(step);
        StepCall call = render(step, values, limits);
        if (call == null) {
            throw tooLarge(
                    "Its template comes to more than " + limits.characters() + " characters, or loops too often.");
        }
        return call;
    }

    static Template.Limits limitsOf(Step step) {
        return step.action() instanceof Step.Split ? TO_SPLIT : PROMPT;
    }

    static @Nullable StepCall render(Step step, Values values, Template.Limits limits) {
        String system = step.action() instanceof Step.Chat chat && chat.system() != null
                ? chat.system().render(values, limits)
                : "";
        String text = step.action().text().render(values, limits);
        return system == null || text == null ? null : new StepCall(step, system, text);
    }

    static ProviderFailure tooLarge(String message) {
        return ProviderFailure.finalAnswer(Fault.TOO_LARGE, message);
    }

    /** The request of a step that makes one. A text that cannot be known yet counts as next to nothing. */
    static RequestEstimate estimate(Step step, Values values) {
        StepCall call = render(step, values, PROMPT);
        if (call == null || call.text.isBlank()) {
            call = new StepCall(step, call == null ? "" : call.system, ".");
        }
        return call.estimate();
    }

    RequestEstimate estimate() {
        return step.action() instanceof Step.Chat chat
                ? new ChatStep(this, chat).firstBody().estimate()
                : embeddingBody((Step.Embed) step.action()).estimate();
    }

    /** What it gives without a provider, or null if it needs one. */
    @Nullable
    Output withoutRequest() {
        if (step.action() instanceof Step.Split split) {
            return split(split.tokens());
        } else if (text.isBlank() && step.action() instanceof Step.Chat) {
            throw ProviderFailure.finalAnswer(Fault.REJECTED, "The prompt is empty.");
        }
        // Providers refuse to embed nothing.
        return text.isBlank() ? Output.NOTHING : null;
    }

    int size() {
        return system.length() + text.length() + (step.action() instanceof Step.Chat chat ? chat.schemaSize() : 0);
    }

    /** A hash of the request as its step defines it. */
    String fingerprint() {
        MessageDigest hash = JsonFingerprint.sha256();
        hash.update(Json.write(json -> json.writeArray(new String[] {step.settings(), system, text}, 0, 3)));
        return Base64.getEncoder().withoutPadding().encodeToString(Arrays.copyOf(hash.digest(), FINGERPRINT_BYTES));
    }

    /** Reads back the JSON of what {@link #make} gave. */
    Output outputOf(byte[] json) {
        JsonNode value = step.action() instanceof Step.Embed && json[0] == '['
                ? Json.MAPPER.getNodeFactory().rawValueNode(new RawValue(new String(json, UTF_8)))
                : Json.tree(json);
        return new Output(value, json.length);
    }

    /** {@code part} tells the saved answers of a step's items apart. */
    Uni<Output> make(String part, Steps steps, JsonChat jsonChat) {
        if (step.model() == null || text.isBlank()) {
            return steps.compute(size(), () -> Objects.requireNonNull(withoutRequest()));
        } else if (step.action() instanceof Step.Chat chat) {
            return new ChatStep(this, chat).ask(part, steps, jsonChat);
        }
        return steps.compute(size(), () -> embeddingBody((Step.Embed) step.action()))
                .map(body -> new Steps.Request(step.name(), part, body))
                .chain(request -> steps.ask(request, StepCall::vector));
    }

    private ComposedRequest embeddingBody(Step.Embed embed) {
        byte[] body = WireFormat.OPENAI.embeddingRequest(embed.model(), List.of(text));
        return ComposedRequest.of(
                Endpoint.EMBEDDINGS,
                embed.params().isEmpty() ? body : Json.bytes(((ObjectNode) Json.tree(body)).setAll(embed.params())));
    }

    /** Kept as JSON text, which is a fraction of the size of a node for each number. */
    private static Output vector(byte[] answer) {
        List<Embedding> embeddings = WireFormat.OPENAI.embeddings(answer);
        if (embeddings.size() != 1) {
            throw ProviderFailure.invalidAnswer("The provider sent " + embeddings.size() + " embeddings for one text.");
        }
        String json = Arrays.toString(embeddings.get(0).vector()).replace(" ", "");
        return new Output(Json.MAPPER.getNodeFactory().rawValueNode(new RawValue(json)), json.length());
    }

    private Output split(int tokens) {
        ArrayNode parts = Json.MAPPER.createArrayNode();
        for (int from = text.isBlank() ? text.length() : 0; from < text.length(); ) {
            if (parts.size() == MAX_PARTS) {
                throw tooLarge("The text has more than " + MAX_PARTS + " parts of " + tokens + " tokens.");
            }
            int to = Splitter.end(text, from, tokens);
            parts.add(text.substring(from, to));
            from = to;
        }
        return new Output(parts, text.length() + (long) parts.size() * SIZE_OF_AN_EMPTY_PART);
    }
}
