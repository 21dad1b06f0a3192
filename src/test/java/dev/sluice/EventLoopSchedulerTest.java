package dev.sluice;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EventLoopSchedulerTest {
    private static final int ACTIONS = 100;

    private final Vertx vertx = Vertx.vertx();
    private final EventLoopScheduler loop = new EventLoopScheduler(vertx, InstantSource.system());

    @AfterEach
    void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    @Test
    void aLongLineOfActionsKeepsItsOrderAndLetsTheLoopsOtherWorkIn() {
        List<Integer> done = new ArrayList<>();
        var doneBeforeOtherWork = new CompletableFuture<Integer>();
        var all = new CompletableFuture<List<Integer>>();

        loop.execute(() -> {
            IntStream.range(0, ACTIONS)
                    .forEach(action -> loop.execute(() -> {
                        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
                        done.add(action);
                    }));
            loop.execute(() -> all.complete(done));
            vertx.runOnContext(otherWork -> doneBeforeOtherWork.complete(done.size()));
        });

        assertThat(all.join()).hasSize(ACTIONS).isSorted();
        assertThat(doneBeforeOtherWork.join()).isLessThan(ACTIONS);
    }

    @Test
    void anActionThatFailsIsReportedAndStopsNoOther() {
        var reported = new CompletableFuture<Throwable>();
        var next = new CompletableFuture<Boolean>();
        vertx.exceptionHandler(reported::complete);

        loop.execute(() -> {
            throw new IllegalStateException("broken");
        });
        loop.execute(() -> next.complete(true));

        assertThat(reported.join()).hasMessage("broken");
        assertThat(next.join()).isTrue();
    }
}
