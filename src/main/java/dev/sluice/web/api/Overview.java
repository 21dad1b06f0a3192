package dev.sluice.web.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.dispatch.DispatchService;
import dev.sluice.model.Counts;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.store.StoreReader;
import dev.sluice.store.db.Sql;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.queues.CountTable.Group;
import dev.sluice.store.queues.CountTable.Place;
import dev.sluice.store.queues.QueueTable;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import dev.sluice.tracker.CountsView;
import dev.sluice.tracker.Snapshot;
import dev.sluice.tracker.Tracker;
import dev.sluice.web.api.OverviewView.GroupProgress;
import dev.sluice.web.api.OverviewView.QueueProgress;
import dev.sluice.web.api.QueueView.Spending;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Everything that the dashboard's first page shows, as one JSON object. */
@Singleton
final class Overview {
    private static final int GROUPS_SHOWN = 5;

    private record Stored(
            Scope scope,
            List<QueueSettings> queues,
            Spending spending,
            Map<String, Counts> counts,
            List<String> groups) {
        Counts countsOf(QueueSettings queue) {
            return counts.getOrDefault(queue.name(), Counts.NONE);
        }

        Scope scopeOf(QueueSettings queue) {
            return new Scope(scope.tenant(), queue.name(), null);
        }

        /** Idle queues are left out: there may be a thousand. */
        Stream<Scope> followed() {
            Stream<Scope> activeQueues = queues.stream()
                    .filter(queue -> countsOf(queue).active() > 0)
                    .map(this::scopeOf);
            return Stream.concat(Stream.of(scope), activeQueues);
        }
    }

    private final StoreReader store;
    private final Scheduler loop;
    private final Tracker tracker;
    private final DispatchService dispatch;
    private final GroupOverviews groupOverviews;

    Overview(
            StoreReader store,
            Scheduler loop,
            Tracker tracker,
            DispatchService dispatch,
            GroupOverviews groupOverviews) {
        this.store = store;
        this.loop = loop;
        this.tracker = tracker;
        this.dispatch = dispatch;
        this.groupOverviews = groupOverviews;
    }

    /** The scope is all of one tenant, or of everyone. */
    Uni<byte[]> read(Scope scope) {
        return store.query(sql -> stored(sql, scope))
                .chain(stored -> snapshots(stored)
                        .chain(progress -> groupOverviews
                                .of(stored.groups())
                                .chain(groups -> providers(scope)
                                        .map(providers -> Json.bytes(view(stored, progress, groups, providers))))));
    }

    /** What queues and providers have used tells of other tenants' work. */
    private static boolean isForOperators(Scope scope) {
        return scope.tenant() == null || scope.tenant().isDefault();
    }

    private Uni<JsonNode> providers(Scope scope) {
        return isForOperators(scope)
                ? dispatch.providerReport().map(report -> Json.tree(report).path("items"))
                : Uni.createFrom().item(Json.MAPPER.createArrayNode());
    }

    private Stored stored(Sql sql, Scope scope) {
        return new Stored(
                scope,
                isForOperators(scope) ? QueueTable.all(sql) : List.of(),
                Spending.read(sql, loop.now()),
                CountTable.byQueue(sql, scope),
                CountTable.listed(sql, scope, Place.START, GROUPS_SHOWN).stream()
                        .map(Group::group)
                        .distinct()
                        .toList());
    }

    /** One after another, so that the overview never takes more than one of the store's readers. */
    private Uni<Map<Scope, Snapshot>> snapshots(Stored stored) {
        return Multi.createFrom()
                .items(stored::followed)
                .onItem()
                .transformToUniAndConcatenate(
                        scope -> tracker.snapshot(scope, 0).map(snapshot -> Map.entry(scope, snapshot)))
                .collect()
                .asMap(Map.Entry::getKey, Map.Entry::getValue);
    }

    private OverviewView view(
            Stored stored, Map<Scope, Snapshot> progress, List<GroupProgress> groups, JsonNode providers) {
        return new OverviewView(
                Instant.ofEpochMilli(loop.now()),
                CountsView.of(stored.counts().values().stream().reduce(Counts.NONE, Counts::plus)),
                Objects.requireNonNull(progress.get(stored.scope())),
                stored.queues().stream()
                        .map(queue -> new QueueProgress(
                                QueueView.of(queue, stored.spending()),
                                CountsView.of(stored.countsOf(queue)),
                                progress.get(stored.scopeOf(queue))))
                        .toList(),
                groups,
                providers);
    }
}
