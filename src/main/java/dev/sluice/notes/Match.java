package dev.sluice.notes;

/** A task's note and its cosine to a query, exact once a search returns it. Among equals the newer ranks higher. */
public record Match(long task, float score) implements Comparable<Match> {
    @Override
    public int compareTo(Match other) {
        return score == other.score ? Long.compare(task, other.task) : Float.compare(score, other.score);
    }
}
