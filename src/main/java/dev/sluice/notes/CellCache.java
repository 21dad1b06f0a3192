package dev.sluice.notes;

import dev.sluice.store.StoreReader;
import dev.sluice.store.db.Sql;
import dev.sluice.store.notes.CellTable;
import dev.sluice.store.notes.CellTable.Version;
import dev.sluice.store.notes.NoteTable.Space;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.MemoryBudget.Use;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jboss.logging.Logger;

/** Copies of the cells that were searched lately. Any replica may change a cell, so the store has the last word. */
final class CellCache {
    private static final Logger LOG = Logger.getLogger(CellCache.class);

    static final Duration KEPT = Duration.ofMinutes(10);
    private static final int SWEEP_SECONDS = 10;

    private static final class Held {
        final Map<Version, Cell> cells = new HashMap<>();
        long usedAt;

        long bytes() {
            return cells.values().stream().mapToLong(Cell::bytes).sum();
        }

        void keepOnly(List<Version> versions) {
            cells.keySet().retainAll(Set.copyOf(versions));
        }
    }

    private final StoreReader store;
    private final Scheduler loop;
    private final MemoryBudget memory;
    private final long mostBytes;
    private final MemoryBudget.Claim claim;
    private final Map<Space, Held> leastRecentFirst = new LinkedHashMap<>();
    private boolean sweepScheduled;

    CellCache(StoreReader store, Scheduler loop, MemoryBudget memory) {
        this(store, loop, memory, Long.MAX_VALUE);
    }

    CellCache(StoreReader store, Scheduler loop, MemoryBudget memory, long mostBytes) {
        this.store = store;
        this.loop = loop;
        this.memory = memory;
        this.mostBytes = mostBytes;
        this.claim = memory.claim(Use.CACHE);
    }

    /** Visits these cells, which are all of a space's. Those that do not fit in memory are read every time. */
    synchronized void visit(Sql sql, Space space, List<Version> versions, Consumer<Cell> visitor) {
        Held held = leastRecentFirst.containsKey(space) ? leastRecentFirst.remove(space) : new Held();
        held.keepOnly(versions);
        held.usedAt = loop.now();
        long cached = bytes() + held.bytes();
        claim.set(cached);
        long free = Math.min(mostBytes - cached, claim.room());
        for (Version version : versions) {
            Cell cell = held.cells.get(version);
            if (cell == null) {
                cell = read(sql, version.cell());
                for (var others = leastRecentFirst.values().iterator(); free < cell.bytes() && others.hasNext(); ) {
                    free += others.next().bytes();
                    others.remove();
                }
                if (free >= cell.bytes()) {
                    free -= cell.bytes();
                    held.cells.put(version, cell);
                }
            }
            visitor.accept(cell);
        }
        if (!held.cells.isEmpty()) {
            leastRecentFirst.put(space, held);
            scheduleSweep();
            memory.whenScarce(() -> Infrastructure.getDefaultWorkerPool().execute(this::clear));
        }
        claim.set(bytes());
    }

    private synchronized void clear() {
        leastRecentFirst.clear();
        claim.release();
    }

    private static Cell read(Sql sql, long cell) {
        return new Cell(CellTable.centres(sql, List.of(cell)).get(0).vector(), CellTable.sketches(sql, cell));
    }

    synchronized long bytes() {
        return leastRecentFirst.values().stream().mapToLong(Held::bytes).sum();
    }

    /** Drops spaces that nobody searches, and cells that have changed, which may hold an erased note. */
    synchronized void sweep() {
        leastRecentFirst.values().removeIf(held -> loop.now() - held.usedAt >= KEPT.toMillis());
        leastRecentFirst.forEach((space, held) -> held.keepOnly(store.read(sql -> CellTable.versions(sql, space))));
        claim.set(bytes());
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
            clear();
        }
        scheduleSweep();
    }
}
