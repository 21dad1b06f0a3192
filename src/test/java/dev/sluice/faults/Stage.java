package dev.sluice.faults;

import dev.sluice.support.Scheduler;
import dev.sluice.testing.ManualScheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * A stepped clock on which only one thing happens at a time, in an order that the seed fixes. Callers are threads that
 * take turns with it, and time passes while the thread that made it waits for something.
 */
final class Stage implements AutoCloseable {
    /** One caller's thread. */
    private static final class Actor extends Thread {
        final Semaphore turn = new Semaphore(0);

        Actor(Runnable part) {
            super(part, "caller");
            setDaemon(true);
        }
    }

    final Random random;
    /** Runs between any two things that happen. */
    Runnable afterEach = () -> {};

    private final ManualScheduler clock = new ManualScheduler(1_800_000_000_000L);
    private final Semaphore turnEnded = new Semaphore(0);
    private final List<Thread> actors = new ArrayList<>();
    private final List<Thread> workers = new ArrayList<>();

    Stage(long seed) {
        random = new Random(seed);
    }

    long now() {
        return clock.now();
    }

    synchronized Scheduler.Timer at(long time, Runnable action) {
        return clock.at(time, action);
    }

    void sleep(long millis) {
        var due = new CompletableFuture<Void>();
        at(now() + millis, () -> due.complete(null));
        await(due);
    }

    CompletableFuture<?> spawn(Runnable part) {
        var done = new CompletableFuture<Void>();
        var actor = new Actor(() -> {
            try {
                part.run();
                done.complete(null);
            } catch (RuntimeException | Error failure) {
                done.completeExceptionally(failure);
            } finally {
                turnEnded.release();
            }
        });
        actors.add(actor);
        at(now(), () -> giveTurn(actor::start));
        return done;
    }

    <T> T await(CompletableFuture<T> future) {
        if (Thread.currentThread() instanceof Actor actor) {
            var unused = future.whenComplete((value, failure) -> at(now(), () -> giveTurn(actor.turn::release)));
            turnEnded.release();
            try {
                actor.turn.acquire();
            } catch (InterruptedException closed) {
                throw new CancellationException();
            }
        }
        while (!future.isDone()) {
            afterEach.run();
            clock.takeNext().run();
            awaitWorkers();
        }
        return future.join();
    }

    /** Runs a part of Sluice that blocks on its writes. The clock stands still whenever that can go on. */
    <T> CompletableFuture<T> blocking(Callable<T> work) {
        var done = new CompletableFuture<T>();
        var worker = new Thread(() -> {
            try {
                done.complete(work.call());
            } catch (Exception | Error e) {
                done.completeExceptionally(e);
            }
        });
        worker.setDaemon(true);
        at(now(), () -> {
            workers.add(worker);
            worker.start();
        });
        return done;
    }

    @Override
    public void close() {
        actors.forEach(Thread::interrupt);
    }

    private void giveTurn(Runnable wake) {
        wake.run();
        turnEnded.acquireUninterruptibly();
    }

    private void awaitWorkers() {
        for (Thread worker : workers) {
            while (worker.isAlive() && !isBlocked(worker)) {
                LockSupport.parkNanos(20_000);
            }
        }
        workers.removeIf(worker -> !worker.isAlive());
    }

    /** A thread that has been released still shows as waiting until it wakes, so what it waits on is asked. */
    private static boolean isBlocked(Thread worker) {
        Object blocker = LockSupport.getBlocker(worker);
        return blocker instanceof ForkJoinPool.ManagedBlocker future
                ? !future.isReleasable()
                : String.valueOf(blocker).matches(".*CountDownLatch.*State = 1.*");
    }
}
