package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.model.Names;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.model.TokenDemand;
import dev.sluice.notes.NoteIndex;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.digest.EmbedStep.Chunk;
import dev.sluice.pipeline.digest.EmbedStep.Embedded;
import dev.sluice.pipeline.digest.PartSizes.Reading;
import dev.sluice.pipeline.estimate.Estimator;
import dev.sluice.pipeline.structured.JsonChat;
import dev.sluice.provider.routing.Providers;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The digest: summarise a text, embed the note, and relate it to its neighbours. One instance serves all tasks. */
public final class Digest implements Pipeline {
    private final DigestSettings settings;
    private final Providers providers;
    private final NoteIndex notes;
    private final JsonChat jsonChat = new JsonChat();
    private final PartSizes partSizes;

    public Digest(DigestSettings settings, Providers providers, NoteIndex notes) {
        this.settings = settings;
        this.providers = providers;
        this.notes = notes;
        this.partSizes = new PartSizes(settings.partTokens());
    }

    @Override
    public RequestEstimate check(byte[] input, RequestShape shape) {
        DigestInput digest = DigestInput.parse(input, settings);
        providers.require(Names.check("input.chatModel", digest.chatModel()), "input.chatModel");
        providers.require(Names.check("input.embeddingModel", digest.embeddingModel()), "input.embeddingModel");
        int tokens = digest.firstRequestTokens();
        return new RequestEstimate(digest.chatModel(), new TokenDemand(tokens, TokenDemand.UNCAPPED), tokens);
    }

    @Override
    public Collection<String> models(byte[] input) {
        DigestInput digest = DigestInput.parse(input, settings);
        return List.of(digest.chatModel(), digest.embeddingModel());
    }

    @Override
    public Estimator estimator() {
        return new DigestEstimator(settings);
    }

    @Override
    public Uni<Result> run(Steps steps) {
        return steps.input().chain(input -> run(input, steps)).map(Result::new);
    }

    private Uni<byte[]> run(byte[] input, Steps steps) {
        return steps.offload(() -> DigestInput.parse(input, settings))
                .chain(parsed -> steps.offload(() -> new Reading(parsed.chatModel(), Arrays.hashCode(input)))
                        .chain(reading -> run(parsed, steps, new SizedChat(steps, jsonChat, partSizes, reading))));
    }

    private Uni<byte[]> run(DigestInput input, Steps steps, SizedChat chat) {
        return steps.offload(input::text)
                .chain(new SummaryStep(steps, chat)::run)
                .call(note -> result(steps, note, null, null).chain(steps::show))
                .chain(note -> new EmbedStep(steps)
                        .run(note, input.embeddingModel())
                        .chain(embedded -> relate(input, steps, chat, note, embedded)
                                .chain(relations -> result(steps, note, embedded, relations))));
    }

    private Uni<List<Relation>> relate(DigestInput input, Steps steps, SizedChat chat, Note note, Embedded embedded) {
        String collection = input.collection();
        if (collection == null) {
            return Uni.createFrom().item(List.of());
        }
        return result(steps, note, embedded, null)
                .chain(steps::show)
                .chain(() -> new RelateStep(steps, chat, notes).run(collection, note, embedded));
    }

    /** A stage that has not finished is left out, which tells it from one that found nothing. */
    private static Uni<byte[]> result(
            Steps steps, Note note, @Nullable Embedded embedded, @Nullable List<Relation> relations) {
        return steps.offload(() -> Json.write(json -> {
            json.writeStartObject();
            json.writeFieldName("note");
            json.writeTree(note.toJson());
            if (embedded != null) {
                writeChunks(json, embedded.chunks());
            }
            if (relations != null) {
                writeRelations(json, relations);
            }
            json.writeEndObject();
        }));
    }

    private static void writeChunks(JsonGenerator json, List<Chunk> chunks) throws IOException {
        json.writeArrayFieldStart("chunks");
        for (Chunk chunk : chunks) {
            json.writeStartObject();
            json.writeStringField("text", chunk.text());
            json.writeArrayFieldStart("embedding");
            for (float value : chunk.embedding()) {
                json.writeNumber(value);
            }
            json.writeEndArray();
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    private static void writeRelations(JsonGenerator json, List<Relation> relations) throws IOException {
        json.writeArrayFieldStart("relations");
        for (Relation relation : relations) {
            json.writeStartObject();
            json.writeStringField("target", relation.target());
            json.writeStringField("type", relation.type());
            json.writeNumberField("confidence", relation.confidence());
            json.writeStringField("description", relation.description());
            json.writeEndObject();
        }
        json.writeEndArray();
    }
}
