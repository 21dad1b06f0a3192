package dev.sluice.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.model.Task;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.ledger.RateRecords;
import dev.sluice.store.ledger.RateRecords.RateRecord;
import dev.sluice.store.tasks.Bodies;
import dev.sluice.store.tasks.TaskProgress;
import dev.sluice.store.tasks.TaskProgress.Update;
import dev.sluice.store.write.Tx;
import dev.sluice.testing.Patience;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the store does for one dispatcher to follow another. */
class HandOverTest {
    @ParameterizedTest
    @EnumSource
    void aClaimFromAnEarlierEpochLeavesNoTrace(StoreKind kind) throws IOException {
        try (var stepped = new SteppedStore(kind)) {
            Task task = stepped.write(tx -> SteppedStore.add(tx, "", "text", null));
            long former = stepped.write(Tx::beginEpoch);
            long current = stepped.write(Tx::beginEpoch);

            assertThat(claims(stepped, task, former)).isFalse();
            assertThat(stepped.number("SELECT count(*) FROM requests")).isZero();
            assertThat(claims(stepped, task, current)).isTrue();
            assertThat(stepped.number("SELECT count(*) FROM requests")).isOne();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aPaidAnswerIsSavedThoughTheNextRequestInItsCommitComesTooLate(StoreKind kind) throws IOException {
        try (var stepped = new SteppedStore(kind)) {
            Task queued = stepped.write(tx -> SteppedStore.add(tx, "", "text", null));
            long former = stepped.write(Tx::beginEpoch);
            Task running = stepped.write(tx -> tx.move(queued, queued.started(1, stepped.now())));
            stepped.write(Tx::beginEpoch);
            var attached = new TaskProgress.Attachments();
            attached.save("first/0", new byte[] {'7'});
            attached.open(entry(stepped), 2);

            TaskProgress.Applied applied = stepped.store
                    .write(TaskProgress.BATCH, new Update(running, running, former, attached))
                    .await()
                    .atMost(Patience.LIMIT);

            assertThat(applied.requestIds()).containsExactly(Ledger.REFUSED);
            assertThat(stepped.number("SELECT count(*) FROM requests")).isZero();
            assertThat(stepped.store.<byte[]>read(sql -> Bodies.step(sql, running.seq(), "first/0")))
                    .containsExactly('7');
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSpendThatWaitedForTheStoreCountsFromItsCommit(StoreKind kind) throws IOException {
        try (var stepped = new SteppedStore(kind)) {
            var spend = new RateRecord("limiter", stepped.now(), 1, 60_000);
            stepped.advance(Duration.ofSeconds(50));
            long committedAt = stepped.write(tx -> {
                RateRecords.record(tx, List.of(spend));
                return tx.now();
            });
            stepped.advance(Duration.ofSeconds(50));

            List<RateRecord> recalled =
                    stepped.store.read(sql -> RateRecords.recent(sql, "limiter", 60_000, stepped.now()));

            assertThat(recalled).map(RateRecord::at).containsExactly(committedAt);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aReadThatComesAfterTheStopIsToldToTryAgain(StoreKind kind) throws IOException {
        try (var stepped = new SteppedStore(kind)) {
            stepped.store.close();

            assertThatThrownBy(() -> stepped.number("SELECT count(*) FROM requests"))
                    .matches(StoreFaults::isOutage);
        }
    }

    private static Ledger.Entry entry(SteppedStore stepped) {
        return new Ledger.Entry("chat", "default", "m", "", "bulk", "", stepped.now(), 0, null);
    }

    private static boolean claims(SteppedStore stepped, Task task, long epoch) {
        var attached = new TaskProgress.Attachments();
        attached.open(entry(stepped), 1);
        var claim = new Update(task, task.started(1, stepped.now()), epoch, attached);
        return stepped.store.write(TaskProgress.BATCH, claim).await().atMost(Patience.LIMIT) != null;
    }
}
