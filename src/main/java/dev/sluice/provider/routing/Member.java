package dev.sluice.provider.routing;

import dev.sluice.model.Waiting;
import dev.sluice.provider.transport.Provider;
import dev.sluice.quota.Governor;
import dev.sluice.quota.health.Standing;
import org.jspecify.annotations.Nullable;

/** A provider with its governor. Callers name a model as they know it, and the governor as the provider does. */
final class Member {
    final Provider provider;
    final Governor governor;

    /** Orders the members by when each last had a permit. */
    long lastTurn;

    private final RequestRoom room;

    Member(Provider provider, Governor governor, RequestRoom room) {
        this.room = room;
        this.provider = provider;
        this.governor = governor;
    }

    String nameFor(String model) {
        return provider.settings().nameFor(model);
    }

    @Nullable
    Waiting check(Ticket ticket, long now) {
        String name = nameFor(ticket.model());
        boolean passesHold = ticket.live() || (ticket.turn() == Ticket.Turn.STEP && governor.awaitsStep(name));
        Waiting quota = governor.check(name, ticket.target().demand(), passesHold, now);
        return quota != null || ticket.live() ? quota : room.check(provider.footprint(), governor.inFlight(name));
    }

    @Nullable
    Waiting peek(Ticket ticket, long now) {
        String name = nameFor(ticket.model());
        Waiting quota = governor.peek(name, ticket.target().demand(), now);
        return quota != null ? quota : room.check(provider.footprint(), governor.inFlight(name));
    }

    Standing standing(String model) {
        return governor.standing(nameFor(model));
    }

    boolean probing(String model) {
        return governor.probing(nameFor(model));
    }
}
