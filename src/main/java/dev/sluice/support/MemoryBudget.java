package dev.sluice.support;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one budget for everything in the heap that grows with the load. It is five eighths of the heap: half of that is
 * reserved among the {@link Use}s, and the other half is common. A claim may grow if
 *
 * <pre>
 *   it fits its use's reserve,
 *   or the excess fits what is free of the common half, and what its use may borrow of that,
 *   or every other holder in its use is waiting too.
 * </pre>
 *
 * Otherwise it waits in line, and its bytes stay in the socket or the store. The reserves keep one use from starving
 * another. The last clause rules out deadlock, and overdraws a use by one claim at most. Claims of up to 1 MB have a
 * reserve and a line apart from larger ones.
 *
 * <p>Any thread may call. Those who waited are told on the event loop.
 */
public final class MemoryBudget {
    public static final int SMALL_CLAIM_BYTES = 1 << 20;

    /** The copies of a file's longest possible line. */
    public static final long FILE_READER_BYTES = 64 << 20;

    /** The shares below are counted in these parts of the heap. */
    private static final int PARTS = 64;

    private static final int COMMON_PARTS = 20;
    private static final long CONGESTED_AFTER_MS = 10_000;

    public enum Use {
        /** Running tasks with their inputs, and requests in flight with their connections. */
        TASKS(0, 8, COMMON_PARTS, false),
        /** Providers' answers to tasks, until they are committed. */
        ANSWERS(1, 2, COMMON_PARTS / 2, false),
        /** Providers' answers to live calls, until their callers have read them. */
        RELAYED(1, 2, COMMON_PARTS / 2, true),
        /** Callers' bodies that are held whole, until they are answered. */
        REQUESTS(1, 2, COMMON_PARTS / 2, true),
        /** Stored bodies, until their callers have read them. */
        RESPONSES(1, 2, COMMON_PARTS / 2, true),
        /** Threads that read files. They do not wait, since they are few. */
        FILES(0, 0, COMMON_PARTS, false),
        /** Copies of what the store has, which make way for any other use. */
        CACHE(0, 0, COMMON_PARTS, false);

        private final int smallReserve;
        private final int reserve;
        private final int mostBorrowed;
        /** A congested line may be a crowd of callers who have stalled, and a newcomer must not wait them all out. */
        private final boolean newestFirstWhenCongested;

        Use(int smallReserve, int reserve, int mostBorrowed, boolean newestFirstWhenCongested) {
            this.smallReserve = smallReserve;
            this.reserve = reserve;
            this.mostBorrowed = mostBorrowed;
            this.newestFirstWhenCongested = newestFirstWhenCongested;
        }
    }

    private final Scheduler loop;
    private final long heapBytes;
    private final Map<Use, List<Pool>> smallAndLarge = new EnumMap<>(Use.class);
    private final List<Pool> pools = new ArrayList<>();
    private final Set<Runnable> awaitingRoom = new LinkedHashSet<>();
    private final AtomicLong claimsMade = new AtomicLong();
    private long commonFree;
    private int waiting;
    private @Nullable Runnable evictCache;

    public MemoryBudget(Scheduler loop, long heapBytes) {
        this.loop = loop;
        this.heapBytes = heapBytes;
        this.commonFree = parts(COMMON_PARTS);
        for (Use use : Use.values()) {
            var large = new Pool(use, parts(use.reserve));
            var small = use.smallReserve == 0 ? large : new Pool(use, parts(use.smallReserve));
            smallAndLarge.put(use, List.of(small, large));
            pools.addAll(use.smallReserve == 0 ? List.of(large) : List.of(small, large));
        }
    }

    public static MemoryBudget ofHeap(Scheduler loop) {
        return new MemoryBudget(loop, Runtime.getRuntime().maxMemory());
    }

    /** An empty claim. */
    public Claim claim(Use use) {
        return new Claim(smallAndLarge.getOrDefault(use, List.of()));
    }

    /** How many threads that each hold the longest line of a file fit the common half. */
    public int fileReaders(int least, int most) {
        return (int) Math.max(least, Math.min(most, parts(COMMON_PARTS) / FILE_READER_BYTES));
    }

    /** Whether a claim of this use has been waiting for ten seconds. */
    public synchronized boolean congested(Use use) {
        return waiting > 0 && pools.stream().anyMatch(pool -> pool.use == use && pool.congested());
    }

    /** Runs the action once, when memory is next given back. For those who look for room and do not stand in line. */
    public synchronized void whenFreed(Runnable action) {
        awaitingRoom.add(action);
        reclaimCache();
    }

    /** Runs the action once, when another use next lacks memory. */
    public synchronized void whenScarce(Runnable evict) {
        evictCache = evict;
    }

    private long parts(int count) {
        return heapBytes / PARTS * count;
    }

    private void reclaimCache() {
        if (evictCache != null && commonFree < parts(COMMON_PARTS) / 2) {
            loop.execute(evictCache);
            evictCache = null;
        }
    }

    private void serveLines() {
        // A claim that outgrows the small pool frees room there, so one round may call for another.
        for (int before = 0; waiting > 0 && waiting != before; ) {
            before = waiting;
            pools.forEach(Pool::serve);
        }
    }

    private final class Pool {
        private final Use use;
        private final long reserve;
        /** Those that hold a part of this pool and want more. They go first, since they free it only by finishing. */
        private final Deque<Claim> growing = new ArrayDeque<>();

        private final Deque<Claim> newcomers = new ArrayDeque<>();
        private long used;
        private int holders;

        Pool(Use use, long reserve) {
            this.use = use;
            this.reserve = reserve;
        }

        long room() {
            long borrowable = Math.min(commonFree, parts(use.mostBorrowed) - borrowed());
            return Math.max(0, reserve - used) + Math.max(0, borrowable);
        }

        long borrowed() {
            return Math.max(0, used - reserve);
        }

        void add(long bytes, int claims) {
            commonFree += borrowed();
            used += bytes;
            holders += claims;
            commonFree -= borrowed();
        }

        boolean congested() {
            return hasWaitedLong(growing.peekFirst()) || hasWaitedLong(newcomers.peekFirst());
        }

        private boolean hasWaitedLong(@Nullable Claim claim) {
            return claim != null && loop.now() - claim.waitingSince >= CONGESTED_AFTER_MS;
        }

        boolean hasLine() {
            return !growing.isEmpty() || !newcomers.isEmpty();
        }

        @Nullable
        Claim next() {
            if (use.newestFirstWhenCongested && congested()) {
                // By the age of the call, since one that grows joins a line again and again.
                return Stream.concat(growing.stream(), newcomers.stream())
                        .max(Comparator.comparingLong(claim -> claim.number))
                        .orElseThrow();
            }
            return growing.isEmpty() ? newcomers.peekFirst() : growing.peekFirst();
        }

        void serve() {
            for (Claim next = next(); next != null; next = next()) {
                if (next.lackIn(this, next.wanted) > room() && holders > growing.size()) {
                    return;
                }
                Runnable granted = next.onGranted;
                next.leaveLine();
                next.move(next.wanted);
                loop.execute(granted);
            }
        }
    }

    /** Bytes that one holder counts against the budget. It can be used again after {@link #release}. */
    public final class Claim implements AutoCloseable {
        private final List<Pool> smallAndLarge;
        private final long number = claimsMade.incrementAndGet();
        private long bytes;
        private long wanted;
        private long waitingSince;
        private @Nullable Deque<Claim> line;
        private Runnable onGranted = () -> {};
        private volatile @Nullable Runnable onRelease;

        private Claim(List<Pool> smallAndLarge) {
            this.smallAndLarge = smallAndLarge;
        }

        /** Makes the claim this large if the rule allows it now. Never waits. */
        public boolean tryResize(long total) {
            synchronized (MemoryBudget.this) {
                Pool pool = poolFor(total);
                boolean holds = holdsIn(pool);
                boolean itsTurn = holds || !pool.hasLine() || (pool.use.newestFirstWhenCongested && pool.congested());
                boolean nobodyElseCanFinish = holds ? pool.holders == pool.growing.size() + 1 : pool.holders == 0;
                if (total > bytes && !(itsTurn && (lackIn(pool, total) <= pool.room() || nobodyElseCanFinish))) {
                    return false;
                }
                set(total);
                return true;
            }
        }

        /** Returns true if the claim is this large now. If not it waits in line, and then {@code granted} is run. */
        public boolean resize(long total, Runnable granted) {
            synchronized (MemoryBudget.this) {
                leaveLine();
                if (tryResize(total)) {
                    return true;
                }
                Pool pool = poolFor(total);
                wanted = total;
                waitingSince = loop.now();
                onGranted = granted;
                line = holdsIn(pool) ? pool.growing : pool.newcomers;
                line.addLast(this);
                waiting++;
                reclaimCache();
                serveLines();
                return false;
            }
        }

        /** Counts bytes that are in memory already, whether they fit or not, and leaves the line. */
        public void set(long total) {
            synchronized (MemoryBudget.this) {
                boolean frees = total < bytes;
                leaveLine();
                move(total);
                serveLines();
                if (frees && !awaitingRoom.isEmpty()) {
                    awaitingRoom.forEach(loop::execute);
                    awaitingRoom.clear();
                } else if (commonFree < 0) {
                    reclaimCache();
                }
            }
        }

        public void release() {
            set(0);
            Runnable action = onRelease;
            if (action != null) {
                onRelease = null;
                action.run();
            }
        }

        /** Runs the action at the next {@link #release}: for a holder whose bytes are a part of another claim. */
        public void onRelease(Runnable action) {
            onRelease = action;
        }

        @Override
        public void close() {
            release();
        }

        /** The largest body that a claim may be made for. Overdrawing for its copies must leave a heap to work in. */
        public long largestBody() {
            return Math.min(512L << 20, heapBytes / 4);
        }

        /** By how much a large claim could grow now without overdrawing. */
        public long room() {
            synchronized (MemoryBudget.this) {
                return smallAndLarge.get(1).room();
            }
        }

        /** What no other use can take from this one. */
        public long reserve() {
            return smallAndLarge.get(1).reserve;
        }

        /** Whether others stand in line for the memory that this claim holds. */
        public boolean keepsOthersWaiting() {
            synchronized (MemoryBudget.this) {
                return bytes > 0 && poolFor(bytes).hasLine();
            }
        }

        private Pool poolFor(long total) {
            return smallAndLarge.get(total <= SMALL_CLAIM_BYTES ? 0 : 1);
        }

        private boolean holdsIn(Pool pool) {
            return bytes > 0 && poolFor(bytes).equals(pool);
        }

        private long lackIn(Pool pool, long total) {
            return holdsIn(pool) ? total - bytes : total;
        }

        private void move(long total) {
            poolFor(bytes).add(-bytes, -Long.signum(bytes));
            bytes = total;
            poolFor(bytes).add(bytes, Long.signum(bytes));
        }

        private void leaveLine() {
            if (line != null) {
                line.remove(this);
                line = null;
                onGranted = () -> {};
                waiting--;
            }
        }
    }
}
