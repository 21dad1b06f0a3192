package dev.sluice.store.write;

import static dev.sluice.testing.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.store.Store;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.support.ApiError;
import dev.sluice.testing.Patience;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PlumbingFaultsTest {
    @AutoClose
    private final SteppedStore world = new SteppedStore(StoreKind.selected());

    private final Store store = world.store;
    private final AtomicInteger tries = new AtomicInteger();
    private final AtomicInteger givenUp = new AtomicInteger();

    PlumbingFaultsTest() throws IOException {
        store.onWriteGivenUp(givenUp::incrementAndGet);
    }

    @Test
    void aListenerThatThrowsMakesNoOtherMissACommit() {
        var heard = new CompletableFuture<Commit>();
        store.listen(commit -> {
            throw new IllegalStateException("broken");
        });
        store.listen(heard::complete);

        world.write(tx -> SteppedStore.add(tx, "", "text", null));

        assertThat(heard.thenApply(commit -> commit.changes().size()))
                .succeedsWithin(Patience.LIMIT)
                .isEqualTo(1);
    }

    @Test
    void anInsistentWriteOutlastsAFaultThatPasses() {
        assertThat(insistFailing(3)).isCompleted();

        assertThat(world.number("SELECT count(*) FROM tasks")).isEqualTo(1);
        assertThat(givenUp).hasValue(0);
    }

    @Test
    void anInsistentWriteThatAlwaysFailsIsGivenUpAloudAndOthersGoOn() {
        assertThat(insistFailing(Integer.MAX_VALUE)).isCompletedExceptionally();

        assertThat(tries).hasValue(6);
        assertThat(givenUp).hasValue(1);
        world.write(tx -> SteppedStore.add(tx, "", "text", null));
        assertThat(world.number("SELECT count(*) FROM tasks")).isEqualTo(1);
    }

    @Test
    void theWritersDeathIsReported() {
        var death = new CompletableFuture<Throwable>();
        var error = new StackOverflowError();
        store.onWriterDeath(death::complete);

        store.write(tx -> {
                    throw error;
                })
                .subscribe()
                .with(written -> {});

        assertThat(death).succeedsWithin(Patience.LIMIT).isSameAs(error);
    }

    @Test
    void onlyAnUnavailableStoreIsAnOutage() {
        assertThat(StoreFaults.isOutage(new ApiError(503, "away"))).isTrue();
        assertThat(StoreFaults.isOutage(new ApiError(409, "taken"))).isFalse();
        assertThat(store.query(sql -> sql.number("SELECT nothing_of_the_kind FROM tasks"))
                        .map(number -> true)
                        .onFailure(StoreException.class)
                        .recoverWithItem(StoreFaults::isOutage)
                        .await()
                        .atMost(Patience.LIMIT))
                .isFalse();
    }

    private CompletableFuture<?> insistFailing(int times) {
        CompletableFuture<?> write = store.writeUntilCommitted(tx -> {
                    var task = SteppedStore.add(tx, "", "text", null);
                    if (tries.incrementAndGet() <= times) {
                        throw new IllegalStateException("broken");
                    }
                    return task;
                })
                .subscribeAsCompletionStage();
        eventually(() -> {
            world.advance(Duration.ofSeconds(10));
            assertThat(write).isDone();
        });
        return write;
    }
}
