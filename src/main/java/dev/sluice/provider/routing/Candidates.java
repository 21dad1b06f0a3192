package dev.sluice.provider.routing;

import dev.sluice.model.Binding;
import dev.sluice.model.Waiting;
import dev.sluice.provider.routing.TriedMembers.Mark;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.facts.Observation.Kind;
import dev.sluice.quota.health.Standing;
import dev.sluice.support.Caches;
import dev.sluice.support.Scheduler;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/** Which members of a pool may take a request as things stand, whether or not they have room for it. */
final class Candidates {
    /** A task would rather go back to a member that failed it than wait longer than this for another. */
    private static final long LONGEST_DETOUR_MS = 60_000;

    private static final int MOST_MODELS = 1_000;

    private final Map<String, SharedKeys> sharedKeys = Caches.leastRecentlyUsed(MOST_MODELS);
    private final Map<Provider, Member> members;
    private final BoundRoutes bound;
    private final TriedMembers tried;
    private final KnownWidths widths;
    private final Scheduler loop;

    Candidates(
            Map<Provider, Member> members, BoundRoutes bound, TriedMembers tried, KnownWidths widths, Scheduler loop) {
        this.members = members;
        this.bound = bound;
        this.tried = tried;
        this.widths = widths;
        this.loop = loop;
    }

    /** Empty only while the account of a bound request is being looked up. */
    List<Member> of(Ticket ticket, Pool pool) {
        if (ticket.target().boundTo() != Binding.NONE) {
            Provider maker = bound.memberFor(ticket.target().boundTo(), pool);
            return maker == null ? List.of() : List.of(Objects.requireNonNull(members.get(maker)));
        }
        List<Member> admitted = admitted(ticket, pool);
        List<Member> chosen = ticket.live() ? forLiveCall(ticket, pool, admitted) : forTask(ticket, pool, admitted);
        return ticket.target().embeds() && !widths.knows(ticket.model()) ? upToFirstWorking(chosen, ticket) : chosen;
    }

    /** Those that could ever take it, were it not bound. */
    List<Member> admitted(Ticket ticket, Pool pool) {
        return pool.members().stream()
                .filter(provider -> pool.admits(provider, ticket.target()))
                .map(provider -> Objects.requireNonNull(members.get(provider)))
                .toList();
    }

    /** Whether the request has fewer members to choose from than others for its model. */
    boolean narrowed(Ticket ticket) {
        return ticket.target().boundTo() != Binding.NONE
                || !ticket.failedAt().isEmpty()
                || !tried.of(ticket).isEmpty();
    }

    /** A live call waits for no hold: where all are held, it tries one. */
    private List<Member> forLiveCall(Ticket ticket, Pool pool, List<Member> admitted) {
        List<Member> untried = preferring(admitted, member -> !ticket.failedAt().contains(member.provider.name()));
        List<Member> working =
                preferring(untried, member -> !member.governor.shunned(member.nameFor(ticket.model()), loop.now()));
        return withoutResting(ticket.model(), preferring(working, member -> !pool.isStandby(member.provider)));
    }

    /** A held member stays among them, since only a task or its probe can end the hold. */
    private List<Member> forTask(Ticket ticket, Pool pool, List<Member> admitted) {
        List<Member> serving = serving(ticket.model(), pool, admitted);
        Map<Member, Mark> marks = tried.of(ticket);
        if (marks.isEmpty()) {
            return serving;
        }
        List<Member> unproven = preferring(
                serving,
                member -> marks.get(member) != Mark.TURNED_AWAY_AND_PROBED
                        || member.standing(ticket.model()) == Standing.ON_TRIAL);
        List<Member> left = preferring(unproven, member -> !Mark.isFinal(marks.get(member)));
        List<Member> hopeful = preferring(
                left, member -> !marks.containsKey(member) || member.standing(ticket.model()) == Standing.WORKING);
        return hopeful.stream().anyMatch(member -> worthWaitingFor(member, ticket)) ? hopeful : left;
    }

    /** All but the standbys and the spare keys of an account, unless those are needed. */
    List<Member> serving(String model, Pool pool, List<Member> admitted) {
        List<Member> regular = preferring(admitted, member -> !pool.isStandby(member.provider));
        return regular.stream().allMatch(member -> member.standing(model) == Standing.HELD)
                ? admitted
                : withoutResting(model, regular);
    }

    private List<Member> withoutResting(String model, List<Member> members) {
        SharedKeys shared = sharedKeys.get(model);
        List<Member> awake =
                shared == null ? members : preferring(members, member -> !shared.rests(member, loop.now()));
        return awake.stream().anyMatch(member -> member.standing(model) == Standing.HELD) ? members : awake;
    }

    /** Counts a request's end towards {@link SharedKeys}, from the model's first refusal on. */
    void ended(String model, Member member, Kind kind) {
        SharedKeys shared = kind == Kind.RATE_LIMITED
                ? sharedKeys.computeIfAbsent(model, first -> new SharedKeys(loop.now()))
                : sharedKeys.get(model);
        if (shared != null) {
            shared.ended(member, kind, loop.now());
        }
    }

    void workWaited(String model) {
        SharedKeys shared = sharedKeys.get(model);
        if (shared != null) {
            shared.workWaited();
        }
    }

    void resume(Member member) {
        tried.forget(member);
        sharedKeys.values().forEach(shared -> shared.forget(member));
    }

    private boolean worthWaitingFor(Member member, Ticket ticket) {
        if (member.standing(ticket.model()) == Standing.HELD) {
            return false;
        }
        Waiting wait = member.peek(ticket, loop.now());
        return wait == null || wait.until() == Waiting.INDEFINITELY || wait.until() < loop.now() + LONGEST_DETOUR_MS;
    }

    /** The first answer sets the width for all, so it must not be whichever member is quickest. */
    private static List<Member> upToFirstWorking(List<Member> chosen, Ticket ticket) {
        for (int i = 0; i < chosen.size(); i++) {
            if (chosen.get(i).standing(ticket.model()) == Standing.WORKING) {
                return chosen.subList(0, i + 1);
            }
        }
        return chosen;
    }

    /** Those that pass the test, or all if none does. */
    static List<Member> preferring(List<Member> members, Predicate<Member> test) {
        List<Member> passed = members.stream().filter(test).toList();
        return passed.isEmpty() ? members : passed;
    }
}
