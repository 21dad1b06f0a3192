package dev.sluice.pipeline.digest;

import dev.sluice.pipeline.digest.Sketches.Lead;
import dev.sluice.store.NoteTable;
import dev.sluice.store.NoteTable.Gist;
import dev.sluice.store.NoteTable.Point;
import dev.sluice.store.NoteTable.Space;
import dev.sluice.store.Sql;
import dev.sluice.store.Store;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/**
 * Finds a note's nearest neighbours. The store has the last word on every one: memory holds only sketches, which say
 * where to look, are made by the first search that needs them, and may be dropped at any time.
 */
public final class NoteIndex {
    private static final Logger LOG = Logger.getLogger(NoteIndex.class);

    /** Notes are read this many at a time. A space with fewer is read whole by each search, and costs no memory. */
    private static final int PAGE = 256;

    private static final int LEADS = 2048;
    private static final int LEADS_PER_READ = 64;
    private static final int HEAP_SHARE = 3;
    private static final int SWEEP_SECONDS = 10;

    private final Store store;
    private final long budgetBytes;
    private final Map<Space, Sketches> leastRecentFirst = new LinkedHashMap<>(16, 0.75f, true);
    private boolean sweepScheduled;

    public NoteIndex(Store store) {
        this(store, Runtime.getRuntime().maxMemory() / HEAP_SHARE);
    }

    NoteIndex(Store store, long budgetBytes) {
        this.store = store;
        this.budgetBytes = budgetBytes;
    }

    Uni<Void> add(long task, Space space, String gist, float[] vector) {
        return store.insist(tx -> {
                    NoteTable.add(tx, task, space, gist, vector);
                    return true;
                })
                .replaceWithVoid();
    }

    /** The tasks of the nearest notes, nearest first. It blocks, and searches take turns. */
    synchronized List<Long> nearest(Space space, float[] vector, long ownTask, int count) {
        var nearest = new Nearest(vector, ownTask, count);
        Sketches sketches = leastRecentFirst.get(space);
        if (sketches != null) {
            store.read(sql -> followLeads(sql, sketches, vector, nearest));
        }
        long after = sketches == null ? 0 : sketches.lastId();
        boolean sketching = true;
        List<Point> page;
        do {
            long from = after;
            page = store.read(sql -> NoteTable.after(sql, space, from, PAGE));
            if (!page.isEmpty()) {
                nearest.consider(page);
                sketching = sketching && sketch(space, page);
                after = page.get(page.size() - 1).id();
            }
        } while (page.size() == PAGE);
        return nearest.tasks();
    }

    /** The notes of those tasks that still exist, in the order given. It blocks. */
    List<Gist> gists(List<Long> tasks) {
        return store.read(sql -> NoteTable.gists(sql, tasks)).stream()
                .sorted(Comparator.comparingInt(gist -> tasks.indexOf(gist.task())))
                .toList();
    }

    /** Reads leads until the rest cannot matter. It asks for more only if too few of them still stood. */
    private static Nearest followLeads(Sql sql, Sketches sketches, float[] vector, Nearest nearest) {
        int read = 0;
        for (int wanted = LEADS; !nearest.isFull() && read < sketches.size(); wanted *= 4) {
            List<Lead> leads = sketches.leads(vector, wanted);
            while (read < leads.size() && nearest.wouldTake(leads.get(read).bound())) {
                List<Lead> next = leads.subList(read, Math.min(leads.size(), read + LEADS_PER_READ));
                nearest.consider(
                        NoteTable.points(sql, next.stream().map(Lead::id).toList()));
                read += next.size();
            }
        }
        return nearest;
    }

    /** Sketches the space's next notes if they fit. Those that do not are read from the store by every search. */
    private boolean sketch(Space space, List<Point> page) {
        if ((page.size() < PAGE && !leastRecentFirst.containsKey(space)) || !makeRoom(space)) {
            return false;
        }
        page.forEach(leastRecentFirst.computeIfAbsent(space, absent -> new Sketches(page))::add);
        scheduleSweep();
        return true;
    }

    private boolean makeRoom(Space space) {
        long excess = bytes() + Sketches.bytesFor(PAGE, space.dimensions()) - budgetBytes;
        var others = leastRecentFirst.entrySet().iterator();
        while (excess > 0 && others.hasNext()) {
            Map.Entry<Space, Sketches> other = others.next();
            if (!other.getKey().equals(space)) {
                excess -= other.getValue().bytes();
                others.remove();
            }
        }
        return excess <= 0;
    }

    synchronized long bytes() {
        return leastRecentFirst.values().stream().mapToLong(Sketches::bytes).sum();
    }

    /** Wipes the sketches of erased notes. Any replica may erase one, so this compares memory with the store. */
    synchronized void sweep() {
        leastRecentFirst.forEach((space, sketches) -> {
            if (store.read(sql -> NoteTable.countThrough(sql, space, sketches.lastId())) < sketches.size()) {
                sketches.retain(store.read(sql -> NoteTable.idsThrough(sql, space, sketches.lastId())));
            }
        });
        leastRecentFirst.values().removeIf(sketches -> sketches.size() < PAGE);
    }

    private void scheduleSweep() {
        if (!sweepScheduled && !leastRecentFirst.isEmpty()) {
            sweepScheduled = true;
            var unused =
                    Infrastructure.getDefaultWorkerPool().schedule(this::sweepOnTime, SWEEP_SECONDS, TimeUnit.SECONDS);
        }
    }

    private synchronized void sweepOnTime() {
        sweepScheduled = false;
        try {
            sweep();
        } catch (RuntimeException e) {
            LOG.debug("Dropping the notes' sketches, since the store cannot say which are erased.", e);
            leastRecentFirst.clear();
        }
        scheduleSweep();
    }
}
