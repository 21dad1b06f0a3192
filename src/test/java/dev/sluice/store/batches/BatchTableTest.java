package dev.sluice.store.batches;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.model.TaskType;
import dev.sluice.store.write.Tx;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BatchTableTest {
    @ParameterizedTest
    @EnumSource
    void tasksStayWhileAnotherBatchValidatesTheirInputFile(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            String first = world.write(BatchTableTest::create);
            String second = world.write(BatchTableTest::create);

            assertThatThrownBy(() -> world.write(tx -> {
                        BatchTable.finish(tx, first, new StoredBatch.Results(null, null, 1, 0, null));
                        BatchErasure.requireErasable(tx.sql(), first);
                        return first;
                    }))
                    .hasMessageContaining(second + " is still validating");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aBatchLeftFinalizingIsTakenUpThoughATaskRunsAgain(StoreKind kind) throws IOException {
        try (var world = new SteppedStore(kind)) {
            String id = world.write(BatchTableTest::create);
            world.write(tx -> {
                BatchTable.start(tx, id, 1);
                return SteppedStore.add(tx, id, "retried", null);
            });
            assertThat(isRipe(world, id)).isFalse();

            world.write(tx -> BatchTable.finalizing(tx, id, tx.now()));

            assertThat(isRipe(world, id)).isTrue();
        }
    }

    private static boolean isRipe(SteppedStore world, String id) {
        return !world.store.read(sql -> BatchTable.ripe(sql, id)).isEmpty();
    }

    private static String create(Tx tx) {
        var order = new StoredBatch.Spec(TaskType.CHAT, null, "shared", "24h", new byte[0], "", 0, null);
        return BatchTable.create(tx, order, 1).id();
    }
}
