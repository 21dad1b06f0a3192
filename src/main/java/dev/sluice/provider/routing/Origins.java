package dev.sluice.provider.routing;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.sluice.model.Binding;
import dev.sluice.model.Endpoint;
import dev.sluice.model.StoredReferences;
import dev.sluice.model.Tenant;
import dev.sluice.provider.transport.Provider;
import dev.sluice.store.Store;
import dev.sluice.store.db.StoreFaults;
import dev.sluice.store.ledger.OriginTable;
import dev.sluice.store.ledger.OriginTable.Origin;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonStrings;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Remembers which provider made what a later request can refer to, since only that account can read it, and for which tenant, since no other may. */
public final class Origins {
    private static final Store.Batch<List<Origin>, List<Origin>> RECORD = (tx, answers) -> {
        OriginTable.record(tx, answers.stream().flatMap(List::stream).distinct().toList());
        return answers;
    };

    private final Store store;
    private final Scheduler loop;
    private final Providers providers;

    public Origins(Store store, Scheduler loop, Providers providers) {
        this.store = store;
        this.loop = loop;
        this.providers = providers;
    }

    /**
     * Records what an answer, or one event of its stream, has made. Pass that on only afterwards, or the request that
     * follows it might come first. It never fails, since the answer is paid for.
     */
    public Uni<Void> record(Endpoint endpoint, Provider maker, Tenant tenant, byte[] json) {
        if (!records(endpoint, tenant)) {
            return Uni.createFrom().voidItem();
        }
        List<Origin> made = keysIn(json).stream()
                .map(key -> new Origin(key, maker.name(), tenant, loop.now()))
                .toList();
        return made.isEmpty()
                ? Uni.createFrom().voidItem()
                : store.write(RECORD, made)
                        .onFailure()
                        .invoke(StoreFaults.logUnlessOutage("Recording who made a response"))
                        .onItemOrFailure()
                        .transform((recorded, lost) -> (Void) null);
    }

    public boolean records(Endpoint endpoint, Tenant tenant) {
        return endpoint == Endpoint.RESPONSES && (providers.all().size() > 1 || !tenant.isDefault());
    }

    /** What {@link #requireOwn} must be asked before this request is sent. It parses the body only if there are tenants. */
    public Set<String> referencesToCheck(Endpoint endpoint, byte[] request) {
        return endpoint == Endpoint.RESPONSES && store.controls().tenants().any()
                ? StoredReferences.in(request)
                : Set.of();
    }

    /** Fails with a 404 for an id that is another tenant's. */
    public Uni<Void> requireOwn(Tenant tenant, Collection<String> ids) {
        return ids.isEmpty() || !store.controls().tenants().any()
                ? Uni.createFrom().voidItem()
                : store.query(sql -> {
                            OriginTable.requireOwn(sql, tenant, ids);
                            return ids;
                        })
                        .emitOn(loop)
                        .replaceWithVoid();
    }

    /** Null if no answer that Sluice saw had this id, or if its provider is gone. */
    public Uni<@Nullable Provider> providerOf(String id) {
        return store.query(sql -> providers.findNamed(OriginTable.providerOf(sql, Binding.keyOf(id))));
    }

    /** The provider's name, or the empty string. It reads through the writer, and so sees what is about to be recorded. */
    Uni<String> lookUp(long key) {
        return store.writeUntilCommitted(tx -> {
            String name = OriginTable.providerOf(tx.sql(), key);
            return name == null ? "" : name;
        });
    }

    private static Set<Long> keysIn(byte[] body) {
        Set<Long> keys = new HashSet<>();
        var strings = new JsonStrings(body, 0);
        try (JsonParser json = Json.FACTORY.createParser(body)) {
            for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                if (token == JsonToken.VALUE_STRING && isMade(json.currentName())) {
                    keys.add(Binding.keyOf(json, strings));
                } else if (token.isStructStart() && !holdsWhatIsMade(json.currentName())) {
                    json.skipChildren();
                }
            }
        } catch (IOException notJson) {
            // A stream may end with a line such as [DONE].
        }
        keys.remove(Binding.NONE);
        return keys;
    }

    /** Any other part may repeat the request, whose sender could so claim an id that is someone else's. */
    private static boolean holdsWhatIsMade(@Nullable String field) {
        return field == null || field.equals("response") || field.equals("output") || field.equals("item");
    }

    private static boolean isMade(@Nullable String field) {
        return "id".equals(field) || "encrypted_content".equals(field) || "container_id".equals(field);
    }
}
