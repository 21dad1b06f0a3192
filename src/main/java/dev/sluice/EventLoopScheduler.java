package dev.sluice;

import dev.sluice.support.Scheduler;
import io.micrometer.core.instrument.Timer;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.core.impl.ContextInternal;
import io.vertx.core.impl.VertxInternal;
import java.time.InstantSource;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The event loop: one Vert.x event loop, which also carries the connections to providers. */
final class EventLoopScheduler implements Scheduler {
    /** After this long the loop serves its connections, and only then the rest of the actions. */
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(3);

    private final Queue<Runnable> actions = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean sliceDue = new AtomicBoolean();
    private final ContextInternal context;
    private final InstantSource clock;

    EventLoopScheduler(Vertx vertx, InstantSource clock) {
        this.context = ((VertxInternal) vertx).createEventLoopContext();
        this.clock = clock;
    }

    @Override
    public long now() {
        return clock.millis();
    }

    @Override
    public void execute(Runnable action) {
        actions.add(action);
        if (!sliceDue.getAndSet(true)) {
            context.nettyEventLoop().execute(this::runSlice);
        }
    }

    private void runSlice() {
        long began = System.nanoTime();
        for (Runnable action = actions.poll(); action != null; action = actions.poll()) {
            context.dispatch(action, Runnable::run);
            if (System.nanoTime() - began > SLICE_NANOS) {
                break;
            }
        }
        sliceDue.set(false);
        if (!actions.isEmpty() && !sliceDue.getAndSet(true)) {
            // Unlike a plain task, a scheduled one waits for the loop's next round.
            var unused = context.nettyEventLoop().schedule(this::runSlice, 0, TimeUnit.NANOSECONDS);
        }
    }

    /** A caller on the same loop is spared a turn of it, which under load is most of a read's time. */
    @Override
    public <T extends @Nullable Object> Uni<T> call(Supplier<T> work) {
        return Uni.createFrom()
                .deferred(() -> context.nettyEventLoop().inEventLoop()
                        ? Uni.createFrom().<T>item(work)
                        : Scheduler.super.call(work));
    }

    @Override
    public Timer at(long time, Runnable action) {
        var scheduled = context.nettyEventLoop()
                .schedule(() -> context.dispatch(ignored -> action.run()), time - now(), TimeUnit.MILLISECONDS);
        return () -> scheduled.cancel(false);
    }
}
