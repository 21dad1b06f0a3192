package dev.sluice.provider.routing;

import dev.sluice.model.Binding;
import dev.sluice.provider.routing.TriedMembers.Mark;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Blame;
import dev.sluice.quota.health.Standing;
import java.util.List;
import java.util.Map;

/**
 * What a pool makes of one member's failure. An outage or a 429 costs the task what it would cost without a pool, so that
 * one count of retries covers all members. A key, credit or model that would have failed it for good costs nothing, once
 * at each member but the last.
 */
final class Failover {
    /**
     * @param movesOn whether the task has another member to go to, so that this one's time to return does not matter
     * @param testMember whether the member should be probed without waiting for other tasks to fail
     */
    record Ruling(Blame blame, boolean movesOn, boolean testMember) {}

    private final Candidates candidates;
    private final TriedMembers tried;

    Failover(Candidates candidates, TriedMembers tried) {
        this.candidates = candidates;
        this.tried = tried;
    }

    /** {@code blame} is what the member's own governor made of it. */
    Ruling rule(Ticket ticket, Pool pool, Member member, Kind kind, Blame blame) {
        if (ticket.live() || !kind.blamesMember() || ticket.target().boundTo() != Binding.NONE) {
            if (kind == Kind.ANSWERED || kind == Kind.REJECTED) {
                tried.forget(ticket);
            }
            boolean unbound = ticket.target().boundTo() == Binding.NONE;
            return new Ruling(blame, false, ticket.live() && unbound && kind.blamesMember());
        }
        Map<Member, Mark> marks = tried.of(ticket);
        List<Member> others = candidates.admitted(ticket, pool).stream()
                .filter(other -> !other.equals(member) && !Mark.isFinal(marks.get(other)))
                .toList();
        List<Member> untried = others.stream()
                .filter(other -> !marks.containsKey(other) && other.standing(ticket.model()) != Standing.HELD)
                .toList();
        boolean hasPeer = untried.stream().anyMatch(other -> !pool.isStandby(other.provider));
        // A standby steps in only for members that are held, which the failures of one task would never bring about.
        boolean needsStandby = !hasPeer && !untried.isEmpty() && kind != Kind.RATE_LIMITED;
        if (blame != Blame.TASK || kind.retryable()) {
            tried.mark(ticket, member, Mark.FAILED);
            return new Ruling(blame, hasPeer || needsStandby, needsStandby);
        }
        Mark mark = needsStandby ? Mark.TURNED_AWAY_AND_PROBED : Mark.TURNED_AWAY;
        if (others.isEmpty() || marks.getOrDefault(member, Mark.FAILED).compareTo(mark) >= 0) {
            tried.forget(ticket);
            return new Ruling(Blame.TASK, false, false);
        }
        tried.mark(ticket, member, mark);
        return new Ruling(Blame.NOBODY, true, needsStandby);
    }
}
