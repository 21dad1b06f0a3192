package dev.sluice.notes;

import dev.sluice.store.StoreReader;
import dev.sluice.store.db.Sql;
import dev.sluice.store.notes.CellTable;
import dev.sluice.store.notes.NoteTable.Space;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonMembers;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A caller's search of a collection. It blocks. */
public final class NoteSearch {
    /**
     * A digest whose note is near the query.
     *
     * @param score the cosine of the two vectors
     * @param note the JSON of the digest's note
     */
    public record Found(String id, float score, byte[] note) {}

    private final StoreReader store;
    private final NoteIndex index;

    public NoteSearch(StoreReader store, NoteIndex index) {
        this.store = store;
        this.index = index;
    }

    /** The model that must embed the query, since vectors of different models cannot be compared. */
    public String modelOf(String collection, @Nullable String named) {
        List<String> models = store.read(sql -> CellTable.models(sql, collection));
        if (models.isEmpty()) {
            throw new ApiError(404, "There is no note in the collection \"" + collection + "\".");
        } else if (named == null ? models.size() > 1 : !models.contains(named)) {
            throw ApiError.badField(
                    "model", "must be one that embedded this collection's notes: " + String.join(", ", models));
        }
        return named == null ? models.get(0) : named;
    }

    public List<Found> nearest(String collection, String model, float[] query, int limit) {
        List<Match> matches = index.nearest(new Space(collection, model, query.length), Vectors.unit(query), 0, limit);
        return store.read(sql -> matches.stream()
                .map(match -> found(sql, match))
                .filter(Objects::nonNull)
                .toList());
    }

    /** Null if the task has been erased meanwhile. Results are read one at a time, since their vectors are large. */
    private static @Nullable Found found(Sql sql, Match match) {
        List<Long> seq = List.of(match.task());
        Bodies.Result result = Bodies.results(sql, seq).get(match.task());
        byte[] note = result == null
                ? null
                : new JsonMembers(result.body(), 0, result.body().length, "A result").value("note");
        return note == null
                ? null
                : new Found(TaskTable.bySeqs(sql, seq).get(0).spec().id(), match.score(), note);
    }
}
