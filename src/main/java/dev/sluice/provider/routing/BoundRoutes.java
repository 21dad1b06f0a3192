package dev.sluice.provider.routing;

import dev.sluice.model.Binding;
import dev.sluice.provider.transport.Provider;
import dev.sluice.support.Caches;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The dispatcher's view of {@link Origins}, which answers at once or calls back when it can. */
final class BoundRoutes {
    private static final int MOST_KEYS = 16_384;

    private final Origins origins;
    private final Runnable onFound;
    private final Map<Long, String> makers = Caches.leastRecentlyUsed(MOST_KEYS);
    private final Set<Long> sought = new HashSet<>();

    BoundRoutes(Origins origins, Runnable onFound) {
        this.origins = origins;
        this.onFound = onFound;
    }

    /** The member that made what the key stands for, or else the first. Null while the store is being asked. */
    @Nullable
    Provider memberFor(long key, Pool pool) {
        String maker = key == Binding.MADE_ELSEWHERE ? "" : makers.get(key);
        if (maker != null) {
            return pool.namedOrFirst(maker);
        }
        if (sought.add(key)) {
            origins.lookUp(key).subscribe().with(name -> {
                sought.remove(key);
                makers.put(key, name);
                onFound.run();
            });
        }
        return null;
    }
}
