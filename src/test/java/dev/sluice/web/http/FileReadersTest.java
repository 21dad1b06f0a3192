package dev.sluice.web.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.model.Tenant;
import dev.sluice.testing.Patience;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class FileReadersTest {
    private final BlockingQueue<String> begun = new LinkedBlockingQueue<>();

    @Test
    void oneTenantsUploadsLeaveAThreadAndTakeTurnsWithOthers() throws InterruptedException {
        var readers = new FileReaders(2, "test", () -> true);
        Semaphore a1 = upload(readers, "a", 1);
        Semaphore a2 = upload(readers, "a", 2);
        assertThat(next()).isEqualTo("a1");
        assertThat(readers.keepOthersWaiting()).isTrue();

        Semaphore b1 = upload(readers, "b", 1);
        assertThat(next()).isEqualTo("b1");
        Semaphore c1 = upload(readers, "c", 1);
        a1.release();
        assertThat(next()).isEqualTo("c1");
        b1.release();
        assertThat(next()).isEqualTo("a2");
        assertThat(readers.keepOthersWaiting()).isFalse();
        a2.release();
        c1.release();
    }

    @Test
    void withoutTenantsEveryThreadIsUsed() throws InterruptedException {
        var readers = new FileReaders(2, "test", () -> false);
        Semaphore first = upload(readers, "default", 1);
        assertThat(next()).isEqualTo("default1");
        upload(readers, "default", 2).release();
        assertThat(next()).isEqualTo("default2");
        first.release();
    }

    /** It lasts until its semaphore is released. */
    private Semaphore upload(FileReaders readers, String tenant, int number) {
        var end = new Semaphore(0);
        readers.read(new Tenant(tenant), () -> {
            begun.add(tenant + number);
            end.acquireUninterruptibly();
        });
        return end;
    }

    private String next() throws InterruptedException {
        return begun.poll(Patience.LIMIT.toMillis(), TimeUnit.MILLISECONDS);
    }
}
