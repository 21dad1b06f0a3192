package dev.sluice.tracker;

import dev.sluice.model.Scope;
import dev.sluice.store.Store;
import dev.sluice.store.db.Head;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.events.EventTable;
import dev.sluice.store.events.EventTable.Page;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Alarm;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The durable events as a {@code Multi} of pages. A page is read from the store only when it is asked for, so a
 * client that stops reading holds one page and a cursor.
 */
public final class History {
    /** Commits within this time share one read. */
    private static final long GATHER_MS = 25;
    /** An idle stream gets an empty page this often. */
    private static final long QUIET_MS = 10_000;

    private record Place(Scope scope, long cursor) {}

    private final Store store;
    private final Scheduler loop;
    private final Alarm alarm;
    private final Map<Place, List<UniEmitter<? super Page>>> caughtUp = new HashMap<>();
    private long lastEvent;

    public History(Store store, Scheduler loop) {
        this.store = store;
        this.loop = loop;
        this.alarm = new Alarm(loop, this::readForAll);
        this.lastEvent = store.read(Head::read).lastEvent();
        store.listen(this::onCommit);
    }

    /** The cursor of this moment. */
    public Uni<Long> now() {
        return store.query(sql -> Head.read(sql).lastEvent());
    }

    /** Every event of the scope after the cursor, without end. */
    public Multi<Page> after(Scope scope, long start) {
        var cursor = new AtomicLong(start);
        var lastSent = new AtomicLong(loop.now());
        Uni<Page> first = read(new Place(scope, start));
        Uni<Page> next = Uni.createFrom()
                .<Page>emitter(reader -> loop.execute(() -> next(new Place(scope, cursor.get()), reader)));
        return Multi.createBy()
                .concatenating()
                .streams(
                        first.invoke(page -> cursor.set(page.through())).toMulti(),
                        next.invoke(page -> cursor.set(page.through()))
                                .repeat()
                                .indefinitely()
                                .filter(page -> isWorthSending(page, lastSent)));
    }

    /** Other scopes' events make many empty pages, of which only enough to keep a stream open are passed on. */
    private boolean isWorthSending(Page page, AtomicLong lastSent) {
        boolean worth = !page.events().isEmpty() || page.reset() || loop.now() - lastSent.get() >= QUIET_MS / 2;
        if (worth) {
            lastSent.set(loop.now());
        }
        return worth;
    }

    private void next(Place place, UniEmitter<? super Page> reader) {
        if (place.cursor() < lastEvent - EventTable.SPAN) {
            read(place).subscribe().with(reader::complete, reader::fail);
        } else {
            caughtUp.computeIfAbsent(place, first -> new ArrayList<>()).add(reader);
            alarm.ringBy(loop.now() + (place.cursor() < lastEvent ? GATHER_MS : QUIET_MS));
        }
    }

    private void onCommit(Commit commit) {
        if (!commit.changes().isEmpty()) {
            lastEvent =
                    commit.changes().get(commit.changes().size() - 1).event().id();
            if (!caughtUp.isEmpty()) {
                alarm.ringBy(loop.now() + GATHER_MS);
            }
        }
    }

    private void readForAll() {
        caughtUp.forEach((place, readers) -> read(place)
                .subscribe()
                .with(
                        page -> readers.forEach(reader -> reader.complete(page)),
                        failure -> readers.forEach(reader -> reader.fail(failure))));
        caughtUp.clear();
    }

    /** While the store is away the stream stays open, and goes on where it was. */
    private Uni<Page> read(Place place) {
        return store.query(sql -> EventTable.after(sql, place.scope(), place.cursor()))
                .onFailure(failure -> failure instanceof StoreException e && e.unavailable())
                .recoverWithUni(Uni.createFrom()
                        .item(new Page(List.of(), place.cursor(), false))
                        .onItem()
                        .delayIt()
                        .by(Duration.ofSeconds(1)));
    }
}
