package dev.sluice.web.http;

import dev.sluice.model.Tenant;
import dev.sluice.model.TenantKey;
import dev.sluice.model.Tenants;
import dev.sluice.store.Commits;
import dev.sluice.support.ApiError;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The unanswered calls of tenants' keys, so that a revocation ends streams and waits too. A call may end on any thread. */
final class OpenCalls {
    /** Each holds a connection, and a process has only so many for everyone. */
    static final int MOST_FOR_A_TENANT = 4096;

    private final Map<HttpServerRequest, TenantKey> calls = new ConcurrentHashMap<>();
    private final Map<Tenant, Integer> counts = new ConcurrentHashMap<>();
    private long revision;

    OpenCalls(Commits commits) {
        commits.listen(commit -> follow(commits.controls().tenants()));
    }

    void add(RoutingContext call, TenantKey key) {
        HttpServerRequest request = call.request();
        if (counts.getOrDefault(key.tenant(), 0) >= MOST_FOR_A_TENANT) {
            throw new ApiError(429, "A tenant may have " + MOST_FOR_A_TENANT + " calls and streams open at once.");
        }
        if (!request.response().closed() && calls.put(request, key) == null) {
            counts.merge(key.tenant(), 1, Integer::sum);
            call.addEndHandler(end -> {
                calls.remove(request);
                counts.computeIfPresent(key.tenant(), (tenant, open) -> open == 1 ? null : open - 1);
            });
        }
    }

    /** To every route, a call that is cut off is one whose caller has left. */
    private void follow(Tenants tenants) {
        if (tenants.revision() != revision) {
            revision = tenants.revision();
            calls.entrySet().stream()
                    .filter(call ->
                            !tenants.keysByHash().containsKey(call.getValue().hash()))
                    .map(Map.Entry::getKey)
                    .toList()
                    .forEach(request -> new ReadingClient(request).cutOff());
        }
    }
}
