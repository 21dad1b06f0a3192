package dev.sluice.provider.routing;

import static java.util.stream.Collectors.joining;

import dev.sluice.model.Waiting;
import dev.sluice.model.Waiting.Reason;
import dev.sluice.provider.routing.Ticket.Turn;
import dev.sluice.quota.health.Probe;
import dev.sluice.quota.health.Standing;
import dev.sluice.support.Scheduler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Chooses among a pool's {@link Candidates}: of those whose quota has room now, the one with the fewest requests in flight,
 * and of equals the one whose turn was longest ago. A backlog thus fills every member's quota, and needs no weights.
 */
final class MemberChoice {
    private static final long NEXT_START = 0;

    /** A held member, and the task that is to probe it. */
    private record Probing(Member member, long taskKey) {}

    private final Candidates candidates;
    private final TriedMembers tried;
    private final Scheduler loop;
    private final Map<String, Probing> probes = new HashMap<>();
    private long turns;

    MemberChoice(Candidates candidates, TriedMembers tried, Scheduler loop) {
        this.candidates = candidates;
        this.tried = tried;
        this.loop = loop;
    }

    /** Null if some member has room. A question that is only a {@code peek} teaches the governors nothing. */
    @Nullable
    Waiting check(Ticket ticket, Pool pool, boolean peek) {
        List<Waiting> ofWorking = new ArrayList<>();
        List<Waiting> ofHeld = new ArrayList<>();
        for (Member member : open(ticket, pool)) {
            Waiting wait = peek ? member.peek(ticket, loop.now()) : member.check(ticket, loop.now());
            if (wait == null) {
                return null;
            }
            (!ticket.live() && member.standing(ticket.model()) == Standing.HELD ? ofHeld : ofWorking).add(wait);
        }
        if (!peek) {
            candidates.workWaited(ticket.model());
        }
        return combined(ticket.model(), ofWorking, ofHeld);
    }

    /** A pool waits for a hold only if it has nothing else, and then for the one most likely to end by itself. */
    private static Waiting combined(String model, List<Waiting> ofWorking, List<Waiting> ofHeld) {
        long nextProbe = ofHeld.stream().mapToLong(Waiting::until).min().orElse(Waiting.INDEFINITELY);
        if (!ofWorking.isEmpty()) {
            Waiting soonest = Collections.min(ofWorking, Comparator.comparingLong(Waiting::until));
            return new Waiting(soonest.reason(), Math.min(soonest.until(), nextProbe), soonest.detail());
        }
        return ofHeld.isEmpty()
                ? new Waiting(
                        Reason.PROVIDER_CONCURRENCY,
                        Waiting.INDEFINITELY,
                        model + ": looking up the account that the request is bound to")
                : new Waiting(
                        Collections.max(ofHeld, Comparator.comparing(Waiting::reason))
                                .reason(),
                        nextProbe,
                        ofHeld.stream().map(Waiting::detail).collect(joining("; ")));
    }

    /** A running task keeps clear of held members, unless it was started to probe one. */
    private List<Member> open(Ticket ticket, Pool pool) {
        List<Member> all = candidates.of(ticket, pool);
        Member probed = probedBy(ticket);
        return ticket.turn() != Turn.STEP
                ? all
                : Candidates.preferring(
                        all,
                        member -> member.equals(probed)
                                || !member.standing(ticket.model()).takesOnlyProbes());
    }

    private @Nullable Member probedBy(Ticket ticket) {
        Probing probing = probes.get(ticket.model());
        long key = ticket.turn() == Turn.START ? NEXT_START : ticket.key();
        return probing != null && probing.taskKey == key ? probing.member : null;
    }

    /** What a held member wants now, if one does. The model's next start then goes to that member. */
    @Nullable
    Probe nextProbe(Ticket start, Pool pool) {
        for (Member member : candidates.of(start, pool)) {
            if (member.standing(start.model()).takesOnlyProbes() && member.peek(start, loop.now()) == null) {
                probes.put(start.model(), new Probing(member, NEXT_START));
                return member.governor.nextProbe(member.nameFor(start.model()));
            }
        }
        if (probedBy(start) != null) {
            probes.remove(start.model());
        }
        return null;
    }

    /** Whether all that the request could go to are taking only probes. */
    boolean probing(Ticket ticket, Pool pool) {
        List<Member> all = candidates.of(ticket, pool);
        return !all.isEmpty() && all.stream().allMatch(member -> member.probing(ticket.model()));
    }

    /** The member for a request that {@link #check} has just allowed. */
    Member take(Ticket ticket, Pool pool) {
        Member probed = probedBy(ticket);
        Member chosen;
        if (probed != null && ticket.key() == Probe.MINIMAL_KEY) {
            chosen = probed;
        } else {
            Map<Member, ?> failed = tried.of(ticket);
            String model = ticket.model();
            chosen = Collections.min(
                    Candidates.preferring(open(ticket, pool), member -> member.check(ticket, loop.now()) == null),
                    Comparator.<Member, Boolean>comparing(member -> !member.equals(probed))
                            .thenComparing(member ->
                                    !ticket.live() && member.standing(model).takesOnlyProbes())
                            .thenComparing(failed::containsKey)
                            .thenComparingInt(member -> member.governor.inFlight(member.nameFor(model)))
                            .thenComparingLong(member -> member.lastTurn));
        }
        if (probed != null) {
            // A task with steps may give this permit back, and ask again for the request that it really makes.
            probes.compute(
                    ticket.model(),
                    (model, before) -> ticket.turn() == Turn.START ? new Probing(probed, ticket.key()) : null);
        }
        chosen.lastTurn = ++turns;
        return chosen;
    }
}
