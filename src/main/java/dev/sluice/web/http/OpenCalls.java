package dev.sluice.web.http;

import dev.sluice.model.TenantKey;
import dev.sluice.model.Tenants;
import dev.sluice.store.Commits;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.util.IdentityHashMap;
import java.util.Map;

/** The unanswered calls of tenants' keys, so that a revocation ends streams and waits too. Lives on the event loop. */
final class OpenCalls {
    private final Map<HttpServerRequest, TenantKey> calls = new IdentityHashMap<>();
    private long revision;

    OpenCalls(Commits commits) {
        commits.listen(commit -> follow(commits.controls().tenants()));
    }

    void add(RoutingContext call, TenantKey key) {
        HttpServerRequest request = call.request();
        if (!request.response().closed()) {
            calls.put(request, key);
            call.addEndHandler(end -> calls.remove(request));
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
