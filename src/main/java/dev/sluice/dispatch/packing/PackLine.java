package dev.sluice.dispatch.packing;

import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.provider.routing.QuotaLine;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.quota.PackRoom;
import dev.sluice.quota.packing.PackSize;
import dev.sluice.request.PackedRequest;
import dev.sluice.support.MemoryBudget.Use;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The members that wait for one model's quota. They have one place in its line, and each permit takes the first of them
 * together with as many of its kind as fit.
 */
final class PackLine {

    /** Members that may go together. One half of a refused pack takes in no others. */
    private static final class Group {
        final Deque<PackMember> members = new ArrayDeque<>();
        final PackMember.Kind kind;
        final boolean half;

        Group(PackMember.Kind kind, boolean half) {
            this.kind = kind;
            this.half = half;
        }

        @Nullable
        PackMember first() {
            while (!members.isEmpty() && members.getFirst().ended()) {
                members.removeFirst();
            }
            return members.peekFirst();
        }
    }

    final VectorSizes vectors;

    private final PackedRequest.Context context;
    private final QuotaLine quota;
    private final Consumer<PackMember> onDismissed;
    private final Deque<Group> groups = new ArrayDeque<>();
    private final Map<PackMember.Kind, Group> byKind = new HashMap<>();
    private @Nullable Cancellable place;
    private boolean asking;
    private boolean reviewing;
    private boolean reviewDue;

    /** {@code onDismissed} is told of each member that goes back to its task because the quota is too long in coming. */
    PackLine(PackedRequest.Context context, QuotaLine quota, Consumer<PackMember> onDismissed) {
        this.context = context;
        this.quota = quota;
        this.onDismissed = onDismissed;
        this.vectors = new VectorSizes(context.memory().claim(Use.ANSWERS).largestBody());
    }

    void add(PackMember member) {
        groupOf(member.kind).members.add(member);
        reviewSoon();
    }

    /** Sends the first of these members' kind on a permit that they have brought. Any others wait. */
    void send(List<PackMember> members, PackMember.Kind first, QuotaPermit permit) {
        members.forEach(member -> groupOf(member.kind).members.add(member));
        serve(groupOf(first), permit);
        review();
    }

    /** The halves go first, so that the search for a bad text is soon over. */
    void halve(List<PackMember> members) {
        int middle = members.size() / 2;
        for (List<PackMember> half : List.of(members.subList(middle, members.size()), members.subList(0, middle))) {
            if (!half.isEmpty()) {
                var group = new Group(half.get(0).kind, true);
                group.members.addAll(half);
                groups.addFirst(group);
            }
        }
        leaveLine();
        review();
    }

    boolean isEmpty() {
        return firstGroup() == null;
    }

    /** Once the event loop has done its present work, which may bring more members. */
    void reviewSoon() {
        if (!reviewDue) {
            reviewDue = true;
            context.loop().execute(() -> {
                reviewDue = false;
                review();
            });
        }
    }

    private Group groupOf(PackMember.Kind kind) {
        return byKind.computeIfAbsent(kind, absent -> {
            groups.add(new Group(kind, false));
            return groups.getLast();
        });
    }

    private @Nullable Group firstGroup() {
        while (!groups.isEmpty() && groups.getFirst().first() == null) {
            Group emptied = groups.removeFirst();
            byKind.remove(emptied.kind, emptied);
        }
        return groups.peekFirst();
    }

    /** Stands in the quota's line just while members wait. A permit that is given at once calls back in here. */
    private void review() {
        if (reviewing) {
            return;
        }
        reviewing = true;
        for (Group group = firstGroup(); group != null && !asking; group = firstGroup()) {
            ask(group);
        }
        if (isEmpty()) {
            leaveLine();
        }
        reviewing = false;
    }

    private void ask(Group group) {
        PackMember first = group.members.getFirst();
        // To the governor all the halves of a pack are one task, or the search for one bad text would look like an
        // outage.
        long key = group.half && group.members.size() > 1
                ? first.halvings.get(0).key
                : first.owner.task().seq();
        asking = true;
        // A half waits until all of it may go, since in smaller parts it would prove less.
        RequestEstimate own = first.owner.request().estimate();
        long tokens = group.half ? PackMember.sizeOf(group.members).tokens() : first.size.tokens();
        var estimate = new RequestEstimate(own.model(), new TokenDemand(Math.toIntExact(tokens), 0), own.bytes());
        place = quota.acquire(estimate, key, first.owner.task().spec().tenant())
                .subscribe()
                .with(
                        permit -> {
                            asking = false;
                            serve(group, permit);
                            review();
                        },
                        this::dismiss);
    }

    private void leaveLine() {
        if (asking && place != null) {
            place.cancel();
        }
        asking = false;
    }

    private void dismiss(Throwable postponed) {
        asking = false;
        List<PackMember> members =
                groups.stream().flatMap(group -> group.members.stream()).toList();
        groups.clear();
        byKind.clear();
        for (PackMember member : members) {
            onDismissed.accept(member);
            member.fail(postponed);
        }
    }

    private void serve(Group group, QuotaPermit permit) {
        PackMember first = group.first();
        PackRoom room = permit.packRoom();
        if (first == null) {
            permit.refund();
        } else if (room == null) {
            group.members.removeFirst().sendAlone(permit, () -> {});
        } else {
            List<PackMember> chosen = take(group, room);
            if (!group.half && groups.size() > 1 && groups.remove(group)) {
                groups.add(group);
            }
            new Pack(context, this, permit, room).send(chosen);
        }
    }

    private List<PackMember> take(Group group, PackRoom room) {
        List<PackMember> chosen = new ArrayList<>();
        int mostInputs = vectors.mostInputs(group.kind);
        PackSize size = PackSize.NONE;
        for (PackMember next = group.first(); next != null; next = group.first()) {
            size = size.plus(next.size);
            boolean fits = size.inputs() <= mostInputs
                    && (group.half || room.limits().allows(size))
                    && room.fits(size, context.loop().now());
            if (!fits && !chosen.isEmpty()) {
                break;
            }
            chosen.add(group.members.removeFirst());
        }
        return chosen;
    }
}
