package dev.sluice.store;

import dev.sluice.store.db.Sql;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The store, for a class that changes nothing in it. */
public interface StoreReader {
    /** Reads one moment of the store, blocking the calling thread. */
    <T extends @Nullable Object> T read(Function<Sql, T> work);

    /** Reads on a worker thread, where the {@code Uni} also goes on. */
    default <T extends @Nullable Object> Uni<T> query(Function<Sql, T> work) {
        return Uni.createFrom().item(() -> read(work)).runSubscriptionOn(Infrastructure.getDefaultWorkerPool());
    }
}
