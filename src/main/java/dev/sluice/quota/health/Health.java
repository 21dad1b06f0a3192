package dev.sluice.quota.health;

import dev.sluice.quota.facts.Observation;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.facts.RequestLog;
import dev.sluice.quota.facts.TrackedRequest;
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

    /** Tasks that are rejected before the hold starts fail for good, so it starts after few. */
    private static final int TASKS_OF_A_REJECTION = 4;

    private static final int TASKS_OF_A_WRONG_SETTING = 3;

    /** Failures whose message has proved to be a task's own fault start a hold only after this many in a row. */
    private static final int FAILURES_IN_KNOWN_WORDS = 100;

    /** So many 429s in a row, for well over a minute, are more than a limit on the rate explains. */
    private static final int REFUSALS_OF_A_THROTTLE = 10;

    private static final long THROTTLE_MS = 90_000;

    /** Up to so many of a backlog's last tasks may be too dear by themselves. More show that the credit is spent. */
    private static final int TASKS_TOO_DEAR = 3;

    private static final int LIVE_CALLS_OF_A_FAULT = 3;

    private record Evidence(Streak streak, Suspects suspects) {}

    private final String owner;
    private final RequestLog log;
    private final Map<Trouble, Evidence> evidence = new EnumMap<>(Trouble.class);

    private @Nullable Hold hold;
    private long newestAnswered;
    private int liveFailuresInARow;
    private long newestLiveFailure;

    /** Whether the backlog's latest answer was to a real task, and not to a minimal request. */
    private boolean tasksWereServed;

    /** An answer to a request up to this ordinal was on its way before the trouble, and ends no hold. */
    private long troubleFrom;

    /** Requests up to this ordinal were sent before the last hold ended. */
    private long heldThrough;

    public Health(String owner, RequestLog log) {
        this.owner = owner;
        this.log = log;
    }

    public @Nullable Hold hold() {
        return hold;
    }

    public Standing standing() {
        if (hold != null) {
            return hold.confirmed() ? Standing.HELD : Standing.ON_TRIAL;
        }
        return !evidence.isEmpty() && inDoubt() ? Standing.IN_DOUBT : Standing.WORKING;
    }

    private boolean inDoubt() {
        return evidence.entrySet().stream()
                .anyMatch(gathered -> gathered.getKey().isTransient()
                        && gathered.getValue().streak.tasks() > 0);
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
            case OUTAGE, THROTTLED, OTHER_VECTORS -> Probe.UNTRIED_OR_MINIMAL;
            case BAD_KEY -> Probe.UNTRIED_OR_FAILED;
            // A few tasks that cost more than the credit left must not wait for ever while others could be paid.
            case NO_CREDIT ->
                tasksWereServed && evidenceOf(Trouble.NO_CREDIT).streak.tasks() <= TASKS_TOO_DEAR
                        ? Probe.UNTRIED_OR_MINIMAL
                        : Probe.UNTRIED_OR_FAILED;
            // A model may need a field that the minimal request lacks, so tasks take turns with it.
            case UNKNOWN_MODEL, FORBIDDEN, UNEXPLAINED ->
                hold.failedProbes() % 2 == 0 ? Probe.MINIMAL : Probe.UNTRIED_OR_FAILED;
        };
    }

    public void answered(TrackedRequest request, long now) {
        if (hold != null
                && hold.refusesLaterSteps
                && request.probe
                && !request.minimal()
                && !evidenceOf(Trouble.NO_CREDIT).suspects.includes(request.taskKey)) {
            hold.awaitStepAfter(request, now);
        } else {
            answered(request);
        }
    }

    /** Ends a hold whose probe was a task with steps, if none of those was refused. Returns whether it did. */
    public boolean endIfProbeFinished(long now) {
        TrackedRequest last = hold == null ? null : hold.finishedProbe(now);
        if (last != null) {
            answered(last);
        }
        return last != null && hold == null;
    }

    private void answered(TrackedRequest request) {
        newestAnswered = Math.max(newestAnswered, request.ordinal);
        liveFailuresInARow = request.ordinal > newestLiveFailure ? 0 : liveFailuresInARow;
        tasksWereServed = request.live ? tasksWereServed : !request.minimal();
        if (!evidence.isEmpty()) {
            evidence.forEach((trouble, gathered) -> {
                if (refutes(request, trouble)) {
                    gathered.streak.answered(request);
                    gathered.suspects.answered(request);
                }
            });
        }
        if (hold != null && request.ordinal > troubleFrom && refutes(request, hold.trouble())) {
            endHold();
        }
    }

    /** A nearly empty account may pay for a small live call but for no task, so that answer proves nothing. */
    private static boolean refutes(TrackedRequest answered, Trouble trouble) {
        return !answered.live || trouble != Trouble.NO_CREDIT;
    }

    /** Whether the request began or ended within a hold. */
    private boolean covers(TrackedRequest request) {
        return hold != null || request.ordinal <= heldThrough;
    }

    /** A live call starts no hold: its caller is told, and its request may be unlike any task's. */
    public Blame failed(Observation observation, TrackedRequest request, int inFlight, long now) {
        Trouble trouble = Trouble.of(observation.kind());
        if (trouble == Trouble.OTHER_VECTORS) {
            // One answer is proof, whoever asked.
            long since = hold != null && hold.trouble() == trouble ? hold.since : now;
            start(new Hold(owner, trouble, observation.words(), since, now), log.newest())
                    .probeLater(now);
            return Blame.FREE;
        } else if (request.minimal() && observation.kind() == Kind.REJECTED) {
            // The provider read the request, which is all that it was sent to find out.
            answered(request);
        } else if (hold != null && trouble == null) {
            hold.inconclusive(request, now);
        }
        if (trouble == null || request.live) {
            return Blame.TASK;
        }
        if (hold != null && request.probe && request.ordinal > heldThrough) {
            hold.probeFailed(request, trouble, observation.words(), now);
        }
        return request.minimal() ? Blame.NOBODY : judge(trouble, observation.words(), request, inFlight, now);
    }

    /**
     * Where another provider could take over, a hold starts on less evidence: a task that has failed with nothing else in
     * flight, or a few live calls in a row.
     */
    public void suspectProvider(Observation observation, TrackedRequest request, int inFlight, long now) {
        Trouble trouble = Trouble.of(observation.kind());
        if (trouble == null || trouble == Trouble.THROTTLED) {
            return;
        }
        newestLiveFailure = request.live ? request.ordinal : newestLiveFailure;
        boolean enough = request.live ? ++liveFailuresInARow >= LIVE_CALLS_OF_A_FAULT : inFlight == 0;
        if (hold == null && enough && request.ordinal > heldThrough) {
            start(new Hold(owner, trouble, observation.words(), now, now), log.newest());
        } else if (hold != null && request.live) {
            hold.liveCallFailed(now);
        }
    }

    private Blame judge(Trouble trouble, String words, TrackedRequest request, int inFlight, long now) {
        Evidence gathered = evidenceOf(trouble);
        Suspect suspect = gathered.suspects.failed(request, words, log.newest());
        // Requests overtake each other, so lasting trouble is refuted only by a request sent after this failure.
        boolean inStreak = gathered.streak.add(request, trouble.isTransient() ? request.ordinal : log.newest(), now);
        // An account that runs dry fails many tasks at once, some of which will have failed before.
        int fewEnough = trouble == Trouble.NO_CREDIT && !tasksWereServed ? TASKS_TOO_DEAR : 1;
        int inARow = gathered.streak.tasks();
        boolean guilty = suspect.guilty() && (!trouble.ofAccount() || (inARow >= 1 && inARow <= fewEnough));
        boolean probeNeeded =
                inStreak && !(guilty && trouble.ofAccount()) && needsProbe(trouble, words, suspect, inFlight, now);
        // What was sent before a hold ended does not start the next.
        if (probeNeeded && request.ordinal > heldThrough && outranksHold(trouble)) {
            start(new Hold(owner, trouble, words, now, now), trouble.isTransient() ? request.ordinal : log.newest());
        }
        if (hold != null && trouble == Trouble.NO_CREDIT && request.laterStep) {
            hold.refusesLaterSteps = true;
        }
        if (trouble == Trouble.THROTTLED) {
            return hold != null && !guilty ? Blame.NOBODY : covers(request) ? Blame.FREE : Blame.TASK;
        } else if (guilty || !(probeNeeded || covers(request))) {
            return Blame.TASK;
        }
        return trouble == Trouble.OUTAGE ? Blame.FREE : Blame.NOBODY;
    }

    /** Whether the failures so far are too many to be taken for the tasks' own without a probe. */
    private boolean needsProbe(Trouble trouble, String words, Suspect suspect, int inFlight, long now) {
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
                ? TASKS_OF_A_WRONG_SETTING
                : TASKS_OF_A_REJECTION;
    }

    private boolean outranksHold(Trouble trouble) {
        return hold == null || (trouble.ofAccount() && hold.trouble() != trouble);
    }

    private Evidence evidenceOf(Trouble trouble) {
        return evidence.computeIfAbsent(trouble, first -> new Evidence(new Streak(newestAnswered), new Suspects()));
    }
}
