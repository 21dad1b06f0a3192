package dev.sluice.notes;

import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.notes.CellTable;
import dev.sluice.store.notes.CellTable.Version;
import dev.sluice.store.notes.NoteTable;
import dev.sluice.store.notes.NoteTable.Gist;
import dev.sluice.store.notes.NoteTable.Point;
import dev.sluice.store.notes.NoteTable.Space;
import dev.sluice.support.ApiError;
import dev.sluice.support.Logs;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.TimeoutException;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jboss.logging.Logger;

/**
 * Finds a note's nearest neighbours. The sketches of filed notes say which vectors to read, loose notes are all read,
 * and what was read is ranked exactly. A search that meets loose notes has them filed in the background.
 */
public final class NoteIndex {
    private static final Logger LOG = Logger.getLogger(NoteIndex.class);

    static final int LEADS = 3 * Filer.CELL_NOTES;
    private static final int VECTORS_PER_READ = 64;

    private final Store store;
    private final CellCache cells;
    private final Executor background;
    private final Set<Space> awaitingFiling = ConcurrentHashMap.newKeySet();
    private CompletableFuture<?> lastFiling = CompletableFuture.completedFuture(null);

    public NoteIndex(Store store, Scheduler loop, MemoryBudget memory) {
        this(store, new CellCache(store, loop, memory), Infrastructure.getDefaultWorkerPool());
    }

    NoteIndex(Store store, CellCache cells, Executor background) {
        this.store = store;
        this.cells = cells;
        this.background = background;
    }

    /** Keeps the note of a task, unless it has one or has been erased. The vector has length 1. */
    public Uni<Void> add(long task, Space space, String gist, float[] vector) {
        return store.writeUntilCommitted(tx -> {
                    NoteTable.add(tx.sql(), task, space, gist, vector);
                    return true;
                })
                .replaceWithVoid();
    }

    /**
     * The notes nearest to a vector of length 1, nearest first. It blocks, and searches take turns.
     *
     * @param ownTask a task whose note is passed over, or 0
     */
    public synchronized List<Match> nearest(Space space, float[] vector, long ownTask, int count) {
        var search = new Search(space, vector, ownTask, new Ranking(count));
        if (store.read(search::run) && awaitingFiling.add(space)) {
            lastFiling = lastFiling.whenCompleteAsync((done, failure) -> file(space), background);
        }
        return search.nearest.bestFirst();
    }

    /** The notes of those tasks that still exist, in the order given. It blocks. */
    public List<Gist> gists(List<Long> tasks) {
        return store.read(sql -> NoteTable.gists(sql, tasks)).stream()
                .sorted(Comparator.comparingInt(gist -> tasks.indexOf(gist.task())))
                .toList();
    }

    /** After a failure the notes stay loose, so the next search asks again. */
    private void file(Space space) {
        awaitingFiling.remove(space);
        try {
            new Filer(store, space).fileLooseNotes();
        } catch (ApiError | TimeoutException storeAway) {
            LOG.debug("Notes stay loose while the store cannot commit.");
        } catch (RuntimeException e) {
            if (!(e instanceof StoreException down && down.unavailable())) {
                Logs.fault(LOG, "Notes could not be filed, which slows the search for related ones.", e);
            }
        }
    }

    private final class Search {
        private final Space space;
        private final float[] query;
        private final long ownTask;
        private final Ranking nearest;

        Search(Space space, float[] query, long ownTask, Ranking nearest) {
            this.space = space;
            this.query = query;
            this.ownTask = ownTask;
            this.nearest = nearest;
        }

        /** Returns whether there are notes to file. */
        boolean run(Sql sql) {
            List<Long> loose = CellTable.tasks(sql, space, CellTable.LOOSE);
            Pages.of(loose, VECTORS_PER_READ).forEach(tasks -> compare(sql, tasks));
            List<Version> versions = CellTable.versions(sql, space);
            if (versions.isEmpty()) {
                return loose.size() >= Filer.PAGE;
            }
            followLeads(sql, versions);
            return !loose.isEmpty();
        }

        /** Reads leads until the rest cannot matter. It asks for more only if too few of them still stood. */
        private void followLeads(Sql sql, List<Version> versions) {
            float[] rotated = new Rotation(query.length).apply(query);
            for (int read = 0, wanted = LEADS; ; read = wanted, wanted *= 4) {
                var leads = new Ranking(wanted);
                cells.visit(sql, space, versions, cell -> cell.scan(rotated, leads));
                List<Match> bestFirst = leads.bestFirst();
                for (List<Match> page : Pages.of(bestFirst.subList(read, bestFirst.size()), VECTORS_PER_READ)) {
                    if (page.get(0).score() > nearest.floor()) {
                        compare(sql, page.stream().map(Match::task).toList());
                    }
                }
                if (nearest.isFull() || !leads.isFull()) {
                    return;
                }
            }
        }

        private void compare(Sql sql, List<Long> tasks) {
            for (Point point : NoteTable.points(sql, tasks)) {
                if (point.standing() && point.task() != ownTask) {
                    nearest.offer(point.task(), Vectors.dot(query, point.vector()));
                }
            }
        }
    }
}
