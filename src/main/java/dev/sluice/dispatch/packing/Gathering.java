package dev.sluice.dispatch.packing;

import static java.util.stream.Collectors.groupingBy;

import dev.sluice.model.Task;
import dev.sluice.provider.routing.QuotaPermit;
import dev.sluice.quota.PackRoom;
import dev.sluice.quota.packing.PackSize;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Tasks that start on one permit. Which of them can share a request shows only once their claims have read their inputs,
 * so it takes as many as would fill one pack if they were like those of the last gathering.
 */
final class Gathering {
    /** Tasks that turn out to be unlike each other have to wait for permits while they run, so they are kept few. */
    private static final int MOST_KINDS = 16;
    /** The longest that it takes in tasks, and then waits for one that is slow to come to its request. */
    private static final long PATIENCE_MS = 250;

    /**
     * What the tasks of a gathering brought.
     *
     * @param inputsATask the inputs of the commonest kind, for each task
     * @param tokensOfKind the tokens of that kind, for each token that the tasks' rows foretold
     * @param tokensOfAll the same for all kinds
     * @param mostInputs that a pack of that kind may have
     */
    record Yield(double inputsATask, double tokensOfKind, double tokensOfAll, int mostInputs, int mostTasks) {
        static final Yield UNKNOWN = new Yield(1, 1, 1, Integer.MAX_VALUE, MOST_KINDS);
    }

    final PackLine line;

    private final Scheduler loop;
    private final QuotaPermit permit;
    private final PackRoom room;
    private final Yield expected;
    private final Consumer<Yield> learn;
    private final Alarm departure;
    private final List<PackMember> arrived = new ArrayList<>();
    private int tasks;
    private long tokens;
    private int absent;

    private boolean closed;
    private boolean departed;

    Gathering(Scheduler loop, PackLine line, QuotaPermit permit, PackRoom room, Yield expected, Consumer<Yield> learn) {
        this.loop = loop;
        this.line = line;
        this.permit = permit;
        this.room = room;
        this.expected = expected;
        this.learn = learn;
        this.departure = new Alarm(loop, this::losePatience);
        departure.ringBy(loop.now() + PATIENCE_MS);
    }

    boolean hasRoomFor(Task task) {
        long foretold = tokens + tokensOf(task);
        PackSize pack = sizeOf(tasks + 1, foretold, expected.tokensOfKind);
        return !closed
                && tasks < expected.mostTasks
                && pack.inputs() <= expected.mostInputs
                && room.limits().allows(pack)
                && room.fits(sizeOf(tasks + 1, foretold, expected.tokensOfAll), loop.now());
    }

    private PackSize sizeOf(int count, long foretold, double scale) {
        return new PackSize((int) Math.max(1, Math.round(count * expected.inputsATask)), Math.round(foretold * scale));
    }

    private static int tokensOf(Task task) {
        return task.next().demand().promptTokens();
    }

    Place admit(Task task) {
        tasks++;
        absent++;
        tokens += tokensOf(task);
        return new Place(this, permit);
    }

    /** Counts its tasks against the quota, which must be done before any other request asks for that. */
    void declare() {
        if (!closed) {
            room.resize(sizeOf(tasks, tokens, expected.tokensOfAll), loop.now());
        }
    }

    /** It takes no more tasks. */
    void close() {
        if (!closed) {
            declare();
            closed = true;
            departure.cancel();
            departure.ringBy(loop.now() + PATIENCE_MS);
            departIfComplete();
        }
    }

    private void losePatience() {
        if (closed) {
            depart();
        } else {
            close();
        }
    }

    void add(PackMember member) {
        if (departed) {
            line.add(member);
        } else {
            arrived.add(member);
        }
    }

    /** One of its tasks has made its first request, or has ended. */
    void accountFor() {
        absent--;
        departIfComplete();
    }

    boolean allArrived() {
        return absent == 0;
    }

    private void departIfComplete() {
        if (closed && allArrived()) {
            // The last task may have more requests to add in this turn of the event loop.
            loop.execute(this::depart);
        }
    }

    private void depart() {
        if (departed) {
            return;
        }
        departed = true;
        departure.cancel();
        arrived.removeIf(PackMember::ended);
        if (arrived.isEmpty()) {
            permit.refund();
            return;
        }
        Map<PackMember.Kind, List<PackMember>> kinds = arrived.stream().collect(groupingBy(member -> member.kind));
        List<PackMember> commonest = Collections.max(kinds.values(), Comparator.comparingInt(List::size));
        learnFrom(commonest, kinds.size());
        line.send(arrived, commonest.get(0).kind, permit);
        arrived.clear();
    }

    private void learnFrom(List<PackMember> commonest, int kinds) {
        PackSize size = PackMember.sizeOf(commonest);
        double present = Math.max(1, tasks - absent);
        double foretold = Math.max(1, (double) tokens * present / tasks);
        int mostInputs = line.vectors.mostInputs(commonest.get(0).kind);
        learn.accept(new Yield(
                size.inputs() / present,
                (double) size.tokens() / foretold,
                (double) PackMember.sizeOf(arrived).tokens() / foretold,
                mostInputs,
                Math.max(1, MOST_KINDS * tasks / kinds)));
        boolean allUnlike = kinds > 1 && commonest.size() == 1;
        room.limits().expect(size, commonest.size(), allUnlike ? 0 : mostInputs);
    }
}
