package dev.sluice.pipeline.digest;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Submission;
import dev.sluice.model.TokenDemand;
import dev.sluice.pipeline.estimate.Estimator;
import dev.sluice.pipeline.estimate.RequestHabits;
import dev.sluice.pipeline.estimate.Tally;
import dev.sluice.pipeline.estimate.TrialTask;

/** What a digest would ask: a note on each part, their merging, the note's vectors and its relations. */
final class DigestEstimator implements Estimator {
    /** The size of a note, until a trial has shown what its requests take. */
    private static final int NOTE_TOKENS = 500;

    private static final int BYTES_A_TOKEN = 4;

    private final DigestSettings settings;
    private final RequestHabits summary = new RequestHabits();
    private final RequestHabits embed = new RequestHabits();
    private final RequestHabits relate = new RequestHabits();

    DigestEstimator(DigestSettings settings) {
        this.settings = settings;
    }

    @Override
    public boolean learn(TrialTask trial) {
        DigestInput input = DigestInput.parse(trial.input(), settings);
        summary.learn(summaryTokens(input), summaries(input), trial.requestsOf("summary"));
        embed.learn(NOTE_TOKENS, 1, trial.requestsOf("embed"));
        relate.learn(settings.partTokens() / 2.0, 1, trial.requestsOf("relate"));
        return true;
    }

    @Override
    public void estimate(Submission task, Tally tally) {
        DigestInput input = DigestInput.parse(task.input(), settings);
        RequestEstimate chat = task.first();
        var vectors = new RequestEstimate(input.embeddingModel(), new TokenDemand(NOTE_TOKENS, 0), 0);
        int parts = parts(input);
        double longestNote = (double) tally.longestAnswer(chat);
        double fullPrompt = BYTES_A_TOKEN * (double) (Prompts.SUMMARY_TOKENS + settings.partTokens());

        tally.likely(chat, summaries(input), summaryTokens(input), summary);
        tally.atMost(chat, parts, (double) task.input().length / parts + BYTES_A_TOKEN * Prompts.SUMMARY_TOKENS);
        // At worst the notes are merged two at a time.
        tally.atMost(chat, parts - 1, fullPrompt + 2 * longestNote);
        tally.likely(vectors, 1, NOTE_TOKENS, embed);
        tally.atMost(vectors, 1, longestNote);
        if (input.collection() != null) {
            tally.likely(chat, 1, settings.partTokens() / 2.0, relate);
            tally.atMost(chat, 1, fullPrompt);
        }
    }

    private int parts(DigestInput input) {
        return Math.max(1, (input.tokens() + settings.partTokens() - 1) / settings.partTokens());
    }

    private int summaries(DigestInput input) {
        int parts = parts(input);
        return parts == 1 ? 1 : parts + 1;
    }

    private double summaryTokens(DigestInput input) {
        int parts = parts(input);
        return Prompts.SUMMARY_TOKENS
                + (input.tokens() + (parts == 1 ? 0.0 : (double) parts * NOTE_TOKENS)) / summaries(input);
    }
}
