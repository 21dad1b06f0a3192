package dev.sluice.store.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Task;
import dev.sluice.store.db.PostgresDatabase;
import dev.sluice.testing.Postgres;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.TcpProxy;
import java.net.URI;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class LostConfirmationTest {
    @Test
    void aCallerLearnsThatItsCommitHappened() {
        try (var network = new TcpProxy(Postgres.shared().newDatabase());
                var world = new SteppedStore(new PostgresDatabase(URI.create(network.url())))) {
            var losing = new AtomicBoolean();
            network.loseConfirmations(() -> losing.getAndSet(false));

            Task task = world.write(tx -> {
                losing.set(true);
                return SteppedStore.add(tx, "", "text", null);
            });

            assertThat(losing).isFalse();
            assertThat(world.number("SELECT sum(seq) FROM tasks")).isEqualTo(task.seq());
        }
    }
}
