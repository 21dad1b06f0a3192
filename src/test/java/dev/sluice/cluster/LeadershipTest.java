package dev.sluice.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.store.Replicas;
import dev.sluice.store.write.Tx;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A standby on a stepped clock, beside a dispatcher that is only a row. */
class LeadershipTest {
    private static final long DISPATCHER = 7;
    private static final long AN_HOUR_MS = 3_600_000;

    private SteppedStore stepped;
    private ReplicaBus bus;

    @BeforeEach
    void standBy() throws IOException {
        stepped = new SteppedStore(StoreKind.POSTGRES);
        bus = new ReplicaBus(stepped.store, stepped);
        stepped.write(tx -> {
            Replicas.keepAlive(tx, DISPATCHER, AN_HOUR_MS);
            Replicas.lead(tx, DISPATCHER);
            return true;
        });
        stepped.run(new Leadership(stepped.store, stepped, bus)::start);
        assertThat(leaderAfter(0)).isEqualTo(DISPATCHER);
    }

    @AfterEach
    void stop() {
        bus.close();
        stepped.close();
    }

    @Test
    void takesOverAtTheFirstBeatAfterTheLease() {
        assertThat(leaderAfter(1)).isEqualTo(DISPATCHER);
        stepped.write(tx -> lease(tx, -AN_HOUR_MS));
        assertThat(leaderAfter(1)).isEqualTo(stepped.store.replica());
    }

    @Test
    void afterAnOutageTheDispatcherHasTimeToReturn() {
        outlastTheLease();
        assertThat(leaderAfter(1)).isZero();
        assertThat(leaderAfter(1)).isZero();
        stepped.write(tx -> lease(tx, AN_HOUR_MS));
        assertThat(leaderAfter(1)).isEqualTo(DISPATCHER);
    }

    @Test
    void afterAnOutageADispatcherThatStaysAwayIsReplaced() {
        outlastTheLease();
        leaderAfter(1);
        leaderAfter(1);
        assertThat(leaderAfter(1)).isEqualTo(stepped.store.replica());
    }

    /** Keeps the writer from committing for twenty seconds of the clock. */
    private void outlastTheLease() {
        var away = new CompletableFuture<Void>();
        var back = new CompletableFuture<Void>();
        stepped.store
                .write(tx -> {
                    away.complete(null);
                    back.join();
                    return lease(tx, -AN_HOUR_MS);
                })
                .subscribe()
                .with(written -> {});
        away.join();
        stepped.advance(Duration.ofSeconds(20));
        back.complete(null);
        assertThat(leaderAfter(0)).isZero();
    }

    /** The write is answered after that of any beat that has fallen due. */
    private long leaderAfter(int seconds) {
        stepped.advance(Duration.ofSeconds(seconds));
        return stepped.write(Replicas::leader);
    }

    private static boolean lease(Tx tx, long leaseMs) {
        Replicas.keepAlive(tx, DISPATCHER, leaseMs);
        return true;
    }
}
