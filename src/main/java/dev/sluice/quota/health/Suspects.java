package dev.sluice.quota.health;

import dev.sluice.quota.facts.TrackedRequest;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The tasks that have met one kind of failure, and whether it is proved to be their own. The proof is an experiment: the
 * task failed, a request that was sent after that was answered, and the task failed again.
 */
final class Suspects {
    private static final int MOST_TASKS = 8_192;
    private static final int MOST_WORDINGS = 64;
    private static final int LETTERS_OF_A_WORDING = 48;
    private static final Pattern WORD_WITH_A_DIGIT = Pattern.compile("\\S*\\d\\S*");

    /**
     * One task's failures.
     *
     * @param newest the model's newest request when this run of failures began
     * @param inARow the failures of this run, between which no later request was answered
     */
    record Suspect(long newest, int inARow, boolean guilty) {}

    private final Map<Long, Suspect> byTask = new LinkedHashMap<>();
    private final Set<Integer> wordingsOfTheGuilty = new LinkedHashSet<>();
    private long newestAnswered;

    void answered(TrackedRequest request) {
        // A minimal request is sent alone, so its answer also counts as later than the failures that came meanwhile.
        newestAnswered = Math.max(newestAnswered, request.ordinal + (request.minimal() ? 1 : 0));
        if (!byTask.isEmpty()) {
            byTask.remove(request.taskKey);
        }
    }

    boolean includes(long taskKey) {
        return byTask.containsKey(taskKey);
    }

    Suspect failed(TrackedRequest request, String words, long newest) {
        Suspect before = byTask.remove(request.taskKey);
        Suspect suspect = before == null || newestAnswered > before.newest
                ? new Suspect(newest, 1, before != null)
                : new Suspect(before.newest, before.inARow + 1, before.guilty);
        byTask.put(request.taskKey, suspect);
        trim(byTask.keySet(), MOST_TASKS);
        if (suspect.guilty) {
            wordingsOfTheGuilty.add(wordingOf(words));
            trim(wordingsOfTheGuilty, MOST_WORDINGS);
        }
        return suspect;
    }

    /** Whether the provider has used these words for a task that proved to be at fault. */
    boolean blamesTasks(String words) {
        return !wordingsOfTheGuilty.isEmpty() && wordingsOfTheGuilty.contains(wordingOf(words));
    }

    /** The opening, without ids and numbers, which differ from one request to the next. */
    private static int wordingOf(String words) {
        String opening = words.substring(0, Math.min(words.length(), 4 * LETTERS_OF_A_WORDING));
        String plain = WORD_WITH_A_DIGIT.matcher(opening).replaceAll("");
        return plain.substring(0, Math.min(plain.length(), LETTERS_OF_A_WORDING))
                .hashCode();
    }

    private static void trim(Set<?> oldestFirst, int most) {
        if (oldestFirst.size() > most) {
            oldestFirst.remove(oldestFirst.iterator().next());
        }
    }
}
