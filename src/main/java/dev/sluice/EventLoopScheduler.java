package dev.sluice;

import dev.sluice.task.Scheduler;
import io.vertx.core.Vertx;
import io.vertx.core.impl.ContextInternal;
import io.vertx.core.impl.VertxInternal;
import java.time.InstantSource;
import java.util.concurrent.TimeUnit;

/** The engine's thread: one Vert.x event loop, which also carries the connections to providers. */
final class EventLoopScheduler implements Scheduler {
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
        context.runOnContext(ignored -> action.run());
    }

    @Override
    public Timer at(long time, Runnable action) {
        var scheduled = context.nettyEventLoop()
                .schedule(() -> context.dispatch(ignored -> action.run()), time - now(), TimeUnit.MILLISECONDS);
        return () -> scheduled.cancel(false);
    }
}
