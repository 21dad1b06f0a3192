package dev.sluice.pipeline.digest;

import dev.langchain4j.data.embedding.Embedding;
import dev.sluice.model.Endpoint;
import dev.sluice.notes.Vectors;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.text.Splitter;
import dev.sluice.pipeline.text.Tokens;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.request.ProviderFailure;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;

/** Splits a note into chunks and embeds them. */
final class EmbedStep {
    /** Fits the 512 tokens that small local embedding models read. */
    private static final int CHUNK_TOKENS = 400;

    /** The most inputs that Gemini takes in one request. */
    private static final int CHUNKS_PER_REQUEST = 100;

    private static final String MODEL_PIN = "embedding model";

    record Chunk(String text, float[] embedding) {}

    record Embedded(String model, List<Chunk> chunks) {
        /** The direction of the note as a whole: that of its chunks, each weighed by its length. */
        float[] vector() {
            float[] sum = new float[chunks.get(0).embedding().length];
            for (Chunk chunk : chunks) {
                Vectors.add(sum, Vectors.unit(chunk.embedding()), Tokens.in(chunk.text()));
            }
            return Vectors.unit(sum);
        }
    }

    private final Steps steps;

    EmbedStep(Steps steps) {
        this.steps = steps;
    }

    Uni<Embedded> run(Note note, String wantedModel) {
        return steps.offload(() -> chunksOf(note))
                .chain(texts -> Pins.pinned(steps, MODEL_PIN)
                        .chain(pinned -> embedRest(texts, new Embedded(pinned.orElse(wantedModel), List.of()))));
    }

    private static List<String> chunksOf(Note note) {
        return Splitter.split(note.fullText(), CHUNK_TOKENS).stream()
                .map(String::strip)
                .filter(text -> !text.isEmpty())
                .toList();
    }

    private Uni<Embedded> embedRest(List<String> texts, Embedded done) {
        int from = done.chunks().size();
        if (from == texts.size()) {
            return Uni.createFrom().item(done);
        }
        String model = done.model();
        List<String> batch = texts.subList(from, Math.min(texts.size(), from + CHUNKS_PER_REQUEST));
        return steps.offload(
                        () -> ComposedRequest.of(Endpoint.EMBEDDINGS, WireFormat.OPENAI.embeddingRequest(model, batch)))
                .map(body -> new Steps.Request("embed", from + ":" + model, body))
                .chain(request -> steps.ask(request, answer -> extend(done, batch, answer)))
                .call(() -> Pins.pin(steps, MODEL_PIN, model))
                .chain(more -> embedRest(texts, more));
    }

    private static Embedded extend(Embedded done, List<String> batch, byte[] answer) {
        List<Embedding> vectors = WireFormat.OPENAI.embeddings(answer);
        if (vectors.size() != batch.size()) {
            throw ProviderFailure.invalidAnswer(
                    "The provider sent " + vectors.size() + " embeddings for " + batch.size() + " texts.");
        }
        var chunks = new ArrayList<>(done.chunks());
        for (int i = 0; i < batch.size(); i++) {
            chunks.add(new Chunk(batch.get(i), vectors.get(i).vector()));
            if (vectors.get(i).dimension() != chunks.get(0).embedding().length) {
                throw ProviderFailure.invalidAnswer("The provider's embeddings differ in their dimensions.");
            }
        }
        return new Embedded(done.model(), chunks);
    }
}
