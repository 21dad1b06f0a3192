package dev.sluice.callback;

import static dev.sluice.testing.Patience.eventually;
import static dev.sluice.testing.Patience.throughout;
import static dev.sluice.testing.SteppedStore.add;
import static dev.sluice.testing.SteppedStore.complete;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.config.CallbackSettings;
import dev.sluice.model.CallbackHost;
import dev.sluice.model.Delivery;
import dev.sluice.model.Task;
import dev.sluice.provider.transport.Network;
import dev.sluice.store.events.Outbox;
import dev.sluice.support.LogThrottle;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Delivery over time, to real receivers. */
@ParameterizedClass
@EnumSource(StoreKind.class)
class CallbackSenderTest {
    private static final Duration A_WHILE = Duration.ofMillis(200);

    @AutoClose
    private final MockProvider receiver = new MockProvider();

    @AutoClose
    private final SteppedStore world;

    CallbackSenderTest(StoreKind kind) throws IOException {
        world = new SteppedStore(kind);
    }

    @Test
    void waitsOutItsBackOffAndInTheEndGivesUp() {
        receiver.on(call -> true, call -> Reply.of(503, "{}").header("retry-after", 60));
        begin("127.0.0.1");
        Task task = finish(receiver, "", 1).get(0);
        awaitAttempts(task, 1);

        world.advance(Duration.ofSeconds(59));
        throughout(A_WHILE, () -> assertThat(receiver.calls()).hasSize(1));
        world.advance(Duration.ofSeconds(16));
        assertThat(awaitAttempts(task, 2).dueAt()).isGreaterThan(world.now());
        world.advance(Duration.ofDays(3));

        for (int attempts = 3; attempts < 20; attempts++) {
            assertThat(awaitAttempts(task, attempts).dueAt()).isGreaterThan(world.now());
            world.advance(Duration.ofHours(2));
        }
        assertThat(awaitAttempts(task, 20).dueAt()).isZero();
    }

    @Test
    void hangsUpOnAReceiverThatDoesNotAnswer() {
        receiver.on(call -> true, call -> Reply.stall());
        begin("127.0.0.1");
        Task task = finish(receiver, "", 1).get(0);
        receiver.awaitCalls(call -> true, 1);

        world.advance(Duration.ofSeconds(15));

        assertThat(awaitAttempts(task, 1).error()).contains("15 s");
        eventually(() -> assertThat(receiver.calls().get(0).closedEarly()).isTrue());
    }

    @Test
    void aFailingReceiverGetsFewAttemptsASecondAndHoldsUpNoOther() {
        receiver.on(call -> true, call -> Reply.of(500, "{}"));
        begin("127.0.0.1");
        finish(receiver, "", 300);

        try (var healthy = new MockProvider()) {
            finish(healthy, "", 100);
            eventually(() -> assertThat(world.number("SELECT sum(attempts) FROM callbacks"))
                    .isEqualTo(100 + HostOutbox.SLOTS));
            assertThat(healthy.calls()).hasSize(100);
        }
        assertThat(receiver.calls()).hasSize(HostOutbox.SLOTS);

        world.advance(Duration.ofSeconds(1));
        receiver.awaitCalls(call -> true, 2 * HostOutbox.SLOTS);
        throughout(A_WHILE, () -> assertThat(receiver.calls()).hasSize(2 * HostOutbox.SLOTS));
    }

    @Test
    void holdsFewLargeBodiesAtOnce() {
        receiver.on(call -> true, call -> Reply.stall());
        finish(receiver, "x".repeat(1_500_000), 4);
        begin("127.0.0.1");

        receiver.awaitCalls(call -> true, 2);
        throughout(A_WHILE, () -> assertThat(receiver.calls()).hasSize(2));
    }

    @Test
    void keepsACallbackBackWhileItsHostIsNotAllowed() {
        Task task = finish(receiver, "", 1).get(0);
        CallbackSender strict = begin("hooks.invalid");
        assertThat(awaitAttempts(task, 1).error()).contains("SLUICE_CALLBACK_HOSTS");
        assertThat(receiver.calls()).isEmpty();

        world.run(strict::end);
        world.advance(Duration.ofSeconds(2));
        begin("127.0.0.1");

        assertThat(awaitAttempts(task, 2).error()).isNull();
        assertThat(receiver.calls()).hasSize(1);
    }

    @Test
    void logsFewOfTheCallbacksThatAreGivenUpOneByOne() {
        var lines = new AtomicInteger();
        Logger log = Logger.getLogger(HostOutbox.class.getName());
        log.setFilter(line -> lines.incrementAndGet() < 0);
        try {
            receiver.on(call -> true, call -> Reply.of(410, "{}"));
            begin("127.0.0.1");
            for (int i = 0; i < LogThrottle.LINES + 10; i++) {
                Task task = finish(receiver, "", 1).get(0);
                awaitAttempts(task, 1);
                world.advance(Duration.ofMillis(HostOutbox.REST_MS));
                throughout(Duration.ofMillis(30), () -> assertThat(lines).hasValueLessThanOrEqualTo(LogThrottle.LINES));
            }
            assertThat(lines).hasValue(LogThrottle.LINES);
        } finally {
            log.setFilter(null);
        }
    }

    private CallbackSender begin(String host) {
        var settings =
                new CallbackSettings(List.of(new CallbackHost(host, CallbackHost.ANY_PORT)), List.of(new byte[32]));
        var courier = new CallbackSender(world.store, world, settings, Network.direct(world.vertx));
        world.run(() -> courier.begin(1));
        return courier;
    }

    private List<Task> finish(MockProvider target, String text, int count) {
        return world.write(tx -> Stream.generate(() -> complete(tx, add(tx, "", text, target.url("/hook"))))
                .limit(count)
                .toList());
    }

    private Delivery awaitAttempts(Task task, int attempts) {
        eventually(() -> assertThat(deliveryOf(task).attempts()).isEqualTo(attempts));
        return deliveryOf(task);
    }

    private Delivery deliveryOf(Task task) {
        return world.store.read(sql -> Objects.requireNonNull(Outbox.of(sql, task)));
    }
}
