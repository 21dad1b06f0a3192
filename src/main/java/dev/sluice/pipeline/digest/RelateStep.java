package dev.sluice.pipeline.digest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.sluice.model.Tenant;
import dev.sluice.notes.NoteIndex;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.digest.EmbedStep.Embedded;
import dev.sluice.pipeline.digest.SizedChat.Part;
import dev.sluice.pipeline.text.Splitter;
import dev.sluice.pipeline.text.Tokens;
import dev.sluice.store.notes.NoteTable.Gist;
import dev.sluice.store.notes.NoteTable.Space;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Puts a note into its collection, and asks a chat model how it relates to its nearest neighbours there. */
final class RelateStep {
    private static final int CANDIDATES = 20;

    /** The new note is shown at this many times the length of a candidate. */
    private static final int OWN_SHARES = 3;

    private static final int MIN_GIST_TOKENS = 30;
    private static final Pattern PLAIN_ID = Pattern.compile("[\\w.:/@-]+");

    private final Steps steps;
    private final SizedChat chat;
    private final NoteIndex notes;

    RelateStep(Steps steps, SizedChat chat, NoteIndex notes) {
        this.steps = steps;
        this.chat = chat;
        this.notes = notes;
    }

    /**
     * The note goes in before the search, so of two digests that run side by side at least one finds the other. Only
     * the candidates' numbers are remembered, so that erasing one leaves no copy of its text with this task.
     */
    Uni<List<Relation>> run(String collection, Note note, Embedded embedded) {
        return steps.offload(embedded::vector)
                .chain(vector -> {
                    var space =
                            new Space(Tenant.of(steps.taskId()).stored(collection), embedded.model(), vector.length);
                    return notes.add(steps.taskSeq(), space, note.gist(), vector)
                            .chain(() -> steps.remember("candidates", () -> search(space, vector)));
                })
                .chain(candidates -> steps.offload(() -> gistsOf(candidates)))
                .chain(gists -> gists.isEmpty()
                        ? Uni.createFrom().item(List.of())
                        : chat.ask(tokens -> question(note, gists, tokens)));
    }

    private byte[] search(Space space, float[] vector) {
        ArrayNode tasks = Json.MAPPER.createArrayNode();
        notes.nearest(space, vector, steps.taskSeq(), CANDIDATES).forEach(match -> tasks.add(match.task()));
        return Json.bytes(tasks);
    }

    private List<Gist> gistsOf(byte[] candidates) {
        var tasks = new ArrayList<Long>();
        Json.tree(candidates).forEach(task -> tasks.add(task.longValue()));
        return notes.gists(tasks);
    }

    private static Part<List<Relation>> question(Note note, List<Gist> candidates, int tokens) {
        int labelTokens = candidates.stream()
                .mapToInt(candidate -> Tokens.in(line(candidate, 0)))
                .sum();
        int share = Math.max(MIN_GIST_TOKENS, (tokens - labelTokens) / (candidates.size() + OWN_SHARES + 1));
        var idsByLabel = new LinkedHashMap<String, String>();
        var lines = new StringJoiner("\n");
        lines.add(Json.MAPPER
                .createObjectNode()
                .put("newNote", Splitter.opening(note.gist(), share * OWN_SHARES))
                .toString());
        for (Gist candidate : candidates) {
            idsByLabel.put(label(candidate), Tenant.shown(candidate.taskId()));
            lines.add(line(candidate, share));
        }
        return Part.of("relate", "", Prompts.RELATE, lines.toString(), Relation.among(idsByLabel));
    }

    private static String line(Gist candidate, int tokens) {
        return Json.MAPPER
                .createObjectNode()
                .put("id", label(candidate))
                .put("note", Splitter.opening(candidate.text(), tokens))
                .toString();
    }

    /** Strict schemas refuse some characters in an enum, and models miscopy others, so odd ids get a stand-in. */
    private static String label(Gist candidate) {
        String id = Tenant.shown(candidate.taskId());
        return PLAIN_ID.matcher(id).matches() ? id : "#" + candidate.task();
    }
}
