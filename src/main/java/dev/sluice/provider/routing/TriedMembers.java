package dev.sluice.provider.routing;

import dev.sluice.support.Caches;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The members that have failed each task since its last answer. Forgetting one costs at most another request there. */
final class TriedMembers {
    enum Mark {
        /** Another member is the better choice. */
        FAILED,
        /** Without another member the task would have failed for good. */
        TURNED_AWAY,
        /** The same, and the member has since been probed for a standby's sake. */
        TURNED_AWAY_AND_PROBED;

        static boolean isFinal(@Nullable Mark mark) {
            return mark != null && mark != FAILED;
        }
    }

    private static final int MOST_TASKS = 16_384;

    private record Key(long task, String model) {
        static Key of(Ticket ticket) {
            return new Key(ticket.key(), ticket.model());
        }
    }

    private final Map<Key, Map<Member, Mark>> marks = Caches.leastRecentlyUsed(MOST_TASKS);

    Map<Member, Mark> of(Ticket ticket) {
        return marks.isEmpty() ? Map.of() : marks.getOrDefault(Key.of(ticket), Map.of());
    }

    void mark(Ticket ticket, Member member, Mark mark) {
        marks.computeIfAbsent(Key.of(ticket), first -> new HashMap<>())
                .merge(member, mark, (before, now) -> before.compareTo(now) > 0 ? before : now);
    }

    void forget(Ticket ticket) {
        if (!marks.isEmpty()) {
            marks.remove(Key.of(ticket));
        }
    }

    void forget(Member member) {
        marks.values().forEach(ofTask -> ofTask.remove(member));
    }
}
