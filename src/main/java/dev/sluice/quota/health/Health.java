package dev.sluice.quota.health;

import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.facts.Send;
import dev.sluice.quota.facts.SendLog;
import dev.sluice.quota.health.Suspects.Suspect;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whose fault a model's failures are, by experiment.
 *
 * <ol>
 *   <li>A task that fails on its own is blamed at once.
 *   <li>When several fail in a row, judgement is suspended: they are queued again, and a {@link Hold} sends a probe.
 *   <li>While probes fail the provider is at fault, and the backlog waits.
 *   <li>Once one is answered, a task that fails again is at fault itself: see {@link Suspects}.
 * </ol>
 */
public final class Health {
    private static final int TASKS_OF_AN_OUTAGE = 5;

    /** The tasks before these fail for good, so they are few. */
    private static final int TASKS_OF_A_REJECTION = 4;

    private static final int TASKS_OF_A_MISTAKE = 3;

    /** In words that have proved to be about tasks, so many may fail in a row before the provider is tested again. */
    private static final int FAILURES_IN_KNOWN_WORDS = 100;

    /** More 429s in a row, for longer than a window of a minute, than a limit on the rate explains. */
    private static final int REFUSALS_OF_A_THROTTLE = 10;

    private static final long THROTTLE_MS = 90_000;

    private record Evidence(Streak streak, Suspects suspects) {}

    private final String owner;
    private final SendLog log;
    private final Map<Trouble, Evidence> evidence = new EnumMap<>(Trouble.class);

    private @Nullable Hold hold;
    private long newestAnswered;

    /** Whether the backlog's latest answer was to a real task, and not to a minimal request. */
    private boolean tasksWereServed;

    /** An answer to a request up to this ordinal was on its way before the trouble, and ends no hold. */
    private long troubleFrom;

    /** Requests up to this ordinal were sent before the last hold ended. */
    private long heldThrough;

    public Health(String owner, SendLog log) {
        this.owner = owner;
        this.log = log;
    }

    public @Nullable Hold hold() {
        return hold;
    }

    public void inherit(Hold ofAccount, long now) {
        if (hold == null) {
            start(ofAccount.inheritedBy(owner, now), log.newest());
        }
    }

    /** It is probed at once, since the operator may have restarted Sluice to put its cause right. */
    public void restore(Trouble trouble, long since, long now) {
        start(new Hold(owner, trouble, "", since, now).confirm(), log.newest()).probeNow();
    }

    private Hold start(Hold next, long from) {
        troubleFrom = from;
        hold = next;
        return next;
    }

    public void endHold() {
        if (hold != null) {
            hold = null;
            heldThrough = log.newest();
        }
    }

    /** Null unless the model is held. */
    public @Nullable Probe nextProbe() {
        if (hold == null) {
            return null;
        }
        return switch (hold.trouble()) {
            case OUTAGE, THROTTLED -> Probe.UNTRIED_OR_MINIMAL;
            case BAD_KEY -> Probe.UNTRIED_OR_FAILED;
            // One task that is too dear for an account which pays for the others must not wait for ever.
            case NO_CREDIT ->
                tasksWereServed && evidenceOf(Trouble.NO_CREDIT).streak.tasks() == 1
                        ? Probe.UNTRIED_OR_MINIMAL
                        : Probe.UNTRIED_OR_FAILED;
            // A model may need a field that the minimal request lacks, so tasks take turns with it.
            case UNKNOWN_MODEL, FORBIDDEN, UNEXPLAINED ->
                hold.failedProbes() % 2 == 0 ? Probe.MINIMAL : Probe.UNTRIED_OR_FAILED;
        };
    }

    public void answered(Send send) {
        newestAnswered = Math.max(newestAnswered, send.ordinal);
        tasksWereServed = send.live ? tasksWereServed : !send.minimal();
        if (!evidence.isEmpty()) {
            evidence.forEach((trouble, gathered) -> {
                if (refutes(send, trouble)) {
                    gathered.streak.answered(send);
                    gathered.suspects.answered(send);
                }
            });
        }
        if (hold != null && send.ordinal > troubleFrom && refutes(send, hold.trouble())) {
            endHold();
        }
    }

    /** What is left of an account may pay for a small live call, and for no task. */
    private static boolean refutes(Send answered, Trouble trouble) {
        return !answered.live || trouble != Trouble.NO_CREDIT;
    }

    /** Whether the request began or ended within a hold. */
    private boolean covers(Send send) {
        return hold != null || send.ordinal <= heldThrough;
    }

    /** A live call starts no hold: its caller is told, and its request may be unlike any task's. */
    public Blame failed(Observation observation, Send send, int inFlight, long now) {
        Trouble trouble = Trouble.of(observation.kind());
        if (send.minimal() && observation.kind() == Kind.REJECTED) {
            // The provider read the request, which is all that it was sent to find out.
            answered(send);
        } else if (hold != null && trouble == null) {
            hold.inconclusive(send, now);
        }
        if (trouble == null || send.live) {
            return Blame.TASK;
        }
        if (hold != null && send.probe && send.ordinal > heldThrough) {
            hold.probeFailed(send, trouble, observation.words(), now);
        }
        return send.minimal() ? Blame.NOBODY : judge(trouble, observation.words(), send, inFlight, now);
    }

    private Blame judge(Trouble trouble, String words, Send send, int inFlight, long now) {
        Evidence gathered = evidenceOf(trouble);
        Suspect suspect = gathered.suspects.failed(send, words, log.newest());
        // Requests overtake each other. Where blame is final, only one sent after the failure came may end the streak.
        boolean inStreak = gathered.streak.add(send, trouble.passes() ? send.ordinal : log.newest(), now);
        // An account that runs dry fails many tasks at once, some of which will have failed before.
        boolean guilty = suspect.guilty() && (!trouble.ofAccount() || gathered.streak.tasks() == 1);
        boolean doubtful =
                inStreak && !(guilty && trouble.ofAccount()) && castsDoubt(trouble, words, suspect, inFlight, now);
        // What was sent before a hold ended does not start the next.
        if (doubtful && send.ordinal > heldThrough && outranksHold(trouble)) {
            start(new Hold(owner, trouble, words, now, now), trouble.passes() ? send.ordinal : log.newest());
        }
        if (trouble == Trouble.THROTTLED) {
            return hold != null && !guilty ? Blame.NOBODY : covers(send) ? Blame.FREE : Blame.TASK;
        } else if (guilty || !(doubtful || covers(send))) {
            return Blame.TASK;
        }
        return trouble == Trouble.OUTAGE ? Blame.FREE : Blame.NOBODY;
    }

    /** Whether the failures so far are too many to be taken for the tasks' own without a probe. */
    private boolean castsDoubt(Trouble trouble, String words, Suspect suspect, int inFlight, long now) {
        Evidence gathered = evidenceOf(trouble);
        Streak streak = gathered.streak;
        if (trouble.ofAccount()) {
            return true;
        } else if (trouble == Trouble.THROTTLED) {
            return streak.tasks() > 1
                    && (suspect.inARow() >= REFUSALS_OF_A_THROTTLE
                            || (streak.failures() >= REFUSALS_OF_A_THROTTLE && streak.lastedMs(now) >= THROTTLE_MS));
        }
        int tasks = tasksInARow(trouble);
        // Errors come back faster than answers, so a few among many requests still in flight are no outage.
        boolean general = streak.tasks() >= tasks && streak.failures() >= inFlight;
        if (gathered.suspects.blamesTasks(words)) {
            return general && (suspect.inARow() > 1 || streak.failures() >= FAILURES_IN_KNOWN_WORDS);
        }
        return trouble == Trouble.OUTAGE ? general || streak.adjacent(tasks) : streak.tasks() >= tasks;
    }

    private int tasksInARow(Trouble trouble) {
        if (trouble == Trouble.OUTAGE) {
            return TASKS_OF_AN_OUTAGE;
        }
        return trouble == Trouble.UNKNOWN_MODEL || (trouble == Trouble.FORBIDDEN && newestAnswered == 0)
                ? TASKS_OF_A_MISTAKE
                : TASKS_OF_A_REJECTION;
    }

    private boolean outranksHold(Trouble trouble) {
        return hold == null || (trouble.ofAccount() && hold.trouble() != trouble);
    }

    private Evidence evidenceOf(Trouble trouble) {
        return evidence.computeIfAbsent(trouble, first -> new Evidence(new Streak(newestAnswered), new Suspects()));
    }
}
