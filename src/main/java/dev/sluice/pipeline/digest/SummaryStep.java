package dev.sluice.pipeline.digest;

import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.digest.SizedChat.Part;
import dev.sluice.pipeline.text.Splitter;
import dev.sluice.pipeline.text.Tokens;
import dev.sluice.request.Parked;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Writes a note on each part of a text, then merges the notes, round after round, until one is left. */
final class SummaryStep {
    /** What a round works through, a stretch to a request: the text's characters, or the last round's notes. */
    private interface Material {
        int size();

        /** Where a stretch of at most that many tokens ends. */
        int end(int from, int tokens);

        String instructions(int from, int to);

        String stretch(int from, int to);
    }

    private record Text(CharSequence text) implements Material {
        @Override
        public int size() {
            return text.length();
        }

        /** White space that follows is taken along, so that no request is spent on a blank part. */
        @Override
        public int end(int from, int tokens) {
            return skipBlank(Splitter.end(text, Math.min(skipBlank(from), size() - 1), tokens));
        }

        @Override
        public String instructions(int from, int to) {
            return to - from == size() ? Prompts.WHOLE : Prompts.PART;
        }

        @Override
        public String stretch(int from, int to) {
            return text.subSequence(from, to).toString().strip();
        }

        private int skipBlank(int from) {
            int at = from;
            while (at < size() && Character.isWhitespace(text.charAt(at))) {
                at++;
            }
            return at;
        }
    }

    private record Notes(List<Note> notes) implements Material {
        @Override
        public int size() {
            return notes.size();
        }

        /** Takes two notes even if they pass the limit, or the rounds would never end. */
        @Override
        public int end(int from, int tokens) {
            int to = from;
            for (long spent = 0; to < size(); to++) {
                spent += Tokens.in(stretch(to, to + 1));
                if (spent > tokens && to - from >= 2) {
                    break;
                }
            }
            return to;
        }

        @Override
        public String instructions(int from, int to) {
            return Prompts.MERGE;
        }

        @Override
        public String stretch(int from, int to) {
            var lines = new StringBuilder();
            notes.subList(from, to).forEach(note -> lines.append(note.toJson()).append('\n'));
            return lines.toString();
        }
    }

    /** There is no note while the request is in a provider's batch. */
    private record Summarised(@Nullable Note note, int to) {}

    private final Steps steps;
    private final SizedChat chat;

    SummaryStep(Steps steps, SizedChat chat) {
        this.steps = steps;
        this.chat = chat;
    }

    Uni<Note> run(CharSequence text) {
        return round(0, new Text(text));
    }

    private Uni<Note> round(int round, Material material) {
        var reached = new AtomicInteger();
        return Multi.createBy()
                .repeating()
                .uni(() -> summarise(round, material, reached.get()).invoke(done -> reached.set(done.to())))
                .whilst(done -> done.to() < material.size())
                .collect()
                .asList()
                .map(SummaryStep::notesOf)
                .chain(notes ->
                        notes.size() == 1 ? Uni.createFrom().item(notes.get(0)) : round(round + 1, new Notes(notes)));
    }

    private static List<Note> notesOf(List<Summarised> round) {
        List<Note> notes =
                round.stream().map(Summarised::note).filter(Objects::nonNull).toList();
        if (notes.size() < round.size()) {
            throw Parked.INSTANCE;
        }
        return notes;
    }

    /** An answer is saved under the exact stretch that it covers, so it can never stand for another. */
    private Uni<Summarised> summarise(int round, Material material, int from) {
        if (material instanceof Notes last && from == last.size() - 1) {
            return Uni.createFrom().item(new Summarised(last.notes().get(from), last.size()));
        }
        String start = round + ":" + from;
        String pin = "end of " + start;
        var asked = new AtomicInteger();
        return Pins.pinned(steps, pin)
                .chain(pinnedEnd -> chat.ask(tokens -> {
                    int to = pinnedEnd
                            .or(() -> steps.partInBatch("summary", start + "-")
                                    .map(part -> part.substring(start.length() + 1)))
                            .map(Integer::parseInt)
                            .orElseGet(() -> material.end(from, tokens));
                    asked.set(to);
                    return Part.of(
                            "summary",
                            start + "-" + to,
                            material.instructions(from, to),
                            material.stretch(from, to),
                            Note.SHAPE.map(note -> new Summarised(note, to)));
                }))
                .call(done -> Pins.pin(steps, pin, Integer.toString(done.to())))
                .onFailure(Parked.class)
                .recoverWithItem(() -> new Summarised(null, asked.get()));
    }
}
