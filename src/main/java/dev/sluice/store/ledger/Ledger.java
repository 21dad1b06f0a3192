package dev.sluice.store.ledger;

import dev.sluice.model.Earmark;
import dev.sluice.model.Money;
import dev.sluice.model.Slice;
import dev.sluice.model.Usage;
import dev.sluice.store.budgets.BudgetBook;
import dev.sluice.store.db.BulkStatement;
import dev.sluice.store.db.KeyedStatement;
import dev.sluice.store.db.Sql;
import dev.sluice.store.tasks.TaskTable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The record of every request. An instance gathers one transaction's rows, and their sums by day and by queue. */
public final class Ledger {
    /** In place of the id of a request that must not be sent, as when a budget has no room for it. It has no row. */
    public static final long REFUSED = 0;

    /**
     * A request about to be sent. One that belongs to no task has an empty queue.
     *
     * @param reserved the tokens that its queue counts until its answer says otherwise
     * @param earmark null if it counts against no budget
     */
    public record Entry(
            String step,
            String provider,
            String model,
            String keyName,
            String queue,
            String group,
            long sentAt,
            long reserved,
            @Nullable Earmark earmark) {

        /** The same for a request whose answer any replica can fetch. */
        public Entry outlivingItsSender() {
            Earmark lasting = earmark == null ? null : earmark.outlivingItsHolder();
            return new Entry(step, provider, model, keyName, queue, group, sentAt, reserved, lasting);
        }
    }

    /** How a request ended. {@code status} is 0 if none came, and {@code cost} null if it is unknown. */
    public record Ending(
            String outcome,
            long durationMs,
            int status,
            @Nullable Usage usage,
            @Nullable Money cost,
            @Nullable String providerRequestId) {
        public static final String OK = "ok";
        public static final String CANCELLED = "cancelled";

        /** Of a request whose row was written, and which then stayed here. */
        public static final Ending UNSENT = new Ending("not_sent", 0, 0, null, Money.ZERO, null);

        /** One task's part of it. */
        public Ending part(Slice slice) {
            Slice ofTokens = slice.inTokens(spent().total());
            return new Ending(
                    outcome,
                    durationMs,
                    status,
                    usage == null ? null : usage.part(ofTokens),
                    cost == null ? null : ofTokens.of(cost),
                    providerRequestId);
        }

        /** What it adds to a sum. */
        public Usage spent() {
            return Objects.requireNonNullElse(usage, Usage.NONE).costing(cost);
        }
    }

    /**
     * The request of this id, with its ending.
     *
     * @param charged the tokens that its queue counts for good
     */
    public record Settlement(long id, Entry entry, Ending ending, long charged) {
        /** The same request, whose answer turned out to be of no use. */
        public Settlement withOutcome(String outcome) {
            var changed = new Ending(
                    outcome, ending.durationMs, ending.status, ending.usage, ending.cost, ending.providerRequestId);
            return new Settlement(id, entry, changed, charged);
        }
    }

    /** A task's part in a request, which is that task's attempt of this number. */
    public record Share(long task, int attempt) {}

    /** {@code slice} is null unless the request is a pack, which has an opening for each share. */
    private record Opening(
            long id, Entry entry, Share share, @Nullable Slice slice) {
        boolean makesRow() {
            return slice == null || slice.isFirst();
        }
    }

    private record ErrorText(Share share, String text) {}

    private record Account(long day, String keyName, String model, String provider, String queue, String group) {
        static Account of(Entry entry) {
            long day = Duration.ofMillis(entry.sentAt()).toDays();
            return new Account(day, entry.keyName(), entry.model(), entry.provider(), entry.queue(), entry.group());
        }
    }

    private record Sum(Account account, long requests, Usage usage) {
        Sum plus(Sum other) {
            return new Sum(account, requests + other.requests, usage.plus(other.usage));
        }
    }

    private static final BulkStatement<Opening> OPEN = BulkStatement.<Opening>of()
            .number("id", Opening::id)
            .text("step", row -> row.entry().step())
            .text("provider", row -> row.entry().provider())
            .text("model", row -> row.entry().model())
            .text("key_name", row -> row.entry().keyName())
            .number("sent_at", row -> row.entry().sentAt())
            .number("reserved", row -> row.entry().reserved())
            .optionalNumber("shares_left", row -> part(row.slice(), Slice::sharedBy))
            .insertInto("requests");
    private static final BulkStatement<Opening> SHARE = BulkStatement.<Opening>of()
            .number("task", row -> row.share().task())
            .number("attempt", row -> row.share().attempt())
            .number("request", Opening::id)
            .insertInto("request_shares");
    private static final BulkStatement<ErrorText> KEEP_ERROR = BulkStatement.<ErrorText>of()
            .number("task", row -> row.share().task())
            .number("attempt", row -> row.share().attempt())
            .text("error", row -> Sql.quote(row.text()))
            .insertInto("request_errors", "ON CONFLICT (task, attempt) DO NOTHING");
    private static final KeyedStatement<Long> UNANSWERED = KeyedStatement.byNumber("""
            SELECT id FROM request_shares JOIN requests ON id BETWEEN request AND request
            WHERE task %s AND duration_ms IS NULL AND reserved > 0""");
    private static final KeyedStatement<Long> WRITE_OFF =
            KeyedStatement.byNumber("UPDATE requests SET reserved = 0 WHERE id %s");
    private static final BulkStatement<Settlement> CLOSE = BulkStatement.<Settlement>of()
            .text("outcome", row -> row.ending().outcome())
            .number("duration_ms", row -> row.ending().durationMs())
            .number("status", row -> row.ending().status())
            .optionalNumber("input_tokens", row -> part(row.ending().usage(), Usage::inputTokens))
            .optionalNumber("output_tokens", row -> part(row.ending().usage(), Usage::outputTokens))
            .optionalNumber("cached_tokens", row -> part(row.ending().usage(), Usage::cachedTokens))
            .optionalNumber("cache_write_tokens", row -> part(row.ending().usage(), Usage::cacheWriteTokens))
            .optionalNumber("reasoning_tokens", row -> part(row.ending().usage(), Usage::reasoningTokens))
            .optionalNumber("cost_dollars", row -> part(row.ending().cost(), Money::dollars))
            .optionalNumber("cost_attos", row -> part(row.ending().cost(), Money::attos))
            .text("provider_request_id", row -> row.ending().providerRequestId())
            .where("id", Settlement::id)
            .update("requests");

    private static final BulkStatement<Sum> ADD_USAGE = UsageColumns.add(BulkStatement.<Sum>of(), Sum::usage)
            .number("day", sum -> sum.account().day())
            .text("key_name", sum -> sum.account().keyName())
            .text("model", sum -> sum.account().model())
            .text("provider", sum -> sum.account().provider())
            .text("queue", sum -> sum.account().queue())
            .text("grp", sum -> sum.account().group())
            .number("requests", Sum::requests)
            .insertInto("daily_usage", """
                    ON CONFLICT (day, key_name, model, provider, queue, grp) DO UPDATE SET
                      requests = daily_usage.requests + excluded.requests,
                    """ + UsageColumns.addingTo("daily_usage"));

    private final Sql sql;
    private final LongSupplier ids;
    private final BudgetBook budgets;
    private final List<Opening> opened = new ArrayList<>();
    private final List<Settlement> closed = new ArrayList<>();
    private final List<ErrorText> errors = new ArrayList<>();
    private final List<PackShares.Row> packShares = new ArrayList<>(0);
    private final Map<Long, Settlement> closedPacks = new HashMap<>(0);

    public Ledger(Sql sql, LongSupplier ids, BudgetBook budgets) {
        this.sql = sql;
        this.ids = ids;
        this.budgets = budgets;
    }

    public BudgetBook budgets() {
        return budgets;
    }

    /** Returns the request's id, or {@link #REFUSED}. */
    public long open(Entry entry, Share share) {
        return open(entry, id -> share);
    }

    /** A request of no task has its share under its own id, where retention finds it as it finds an erased task's. */
    public long openAlone(Entry entry) {
        return open(entry, id -> new Share(id, 1));
    }

    private long open(Entry entry, LongFunction<Share> share) {
        if (!budgets.admits(entry)) {
            return REFUSED;
        }
        long id = ids.getAsLong();
        budgets.reserve(id, entry);
        opened.add(new Opening(id, entry, share.apply(id), null));
        return id;
    }

    /** Opens one request for several tasks, and returns its id, or {@link #REFUSED}. */
    public long openPack(List<PackShares.Part> parts) {
        if (!budgets.admitsTogether(parts.stream().map(PackShares.Part::entry).toList())) {
            return REFUSED;
        }
        long id = ids.getAsLong();
        for (PackShares.Part part : parts) {
            budgets.reserve(id, part.entry());
            opened.add(new Opening(id, part.entry(), part.share(), part.slice()));
            packShares.add(new PackShares.Row(id, part));
        }
        return id;
    }

    /** The row gets the whole, and each task's queue and group its part. */
    public void closePack(Settlement whole, List<Settlement> parts) {
        closedPacks.put(whole.id(), whole);
        parts.forEach(this::close);
    }

    /** Why a task's request failed, in words that may quote its input. */
    public void explain(Share share, String error) {
        errors.add(new ErrorText(share, error));
    }

    public void close(Settlement settlement) {
        closed.add(settlement);
        budgets.close(settlement);
    }

    /** Writes what was gathered so far. */
    public void write() {
        Map<Account, Sum> sums = new HashMap<>();
        Map<String, Long> tokensByQueue = new HashMap<>();
        for (Opening opening : opened) {
            Entry entry = opening.entry();
            var account = Account.of(entry);
            sums.merge(account, new Sum(account, opening.makesRow() ? 1 : 0, Usage.NONE), Sum::plus);
            tokensByQueue.merge(entry.queue(), entry.reserved(), Long::sum);
        }
        Map<Long, Settlement> rows = new LinkedHashMap<>();
        for (Settlement settlement : closed) {
            boolean first =
                    rows.putIfAbsent(settlement.id(), closedPacks.getOrDefault(settlement.id(), settlement)) == null;
            Usage spent = settlement.ending().spent();
            Entry entry = settlement.entry();
            var account = Account.of(entry);
            sums.merge(account, new Sum(account, 0, first ? spent : spent.ofNoRequest()), Sum::plus);
            tokensByQueue.merge(entry.queue(), settlement.charged() - entry.reserved(), Long::sum);
        }
        sql.each(OPEN, opened.stream().filter(Opening::makesRow).toList());
        sql.each(SHARE, opened.stream().filter(opening -> opening.slice == null).toList());
        sql.each(PackShares.INSERT, packShares);
        sql.each(CLOSE, List.copyOf(rows.values()));
        keepErrors();
        sql.each(ADD_USAGE, List.copyOf(sums.values()));
        tokensByQueue.forEach((queue, tokens) ->
                sql.run("UPDATE queues SET tokens_used = tokens_used + ? WHERE name = ?", tokens, queue));
        budgets.write();
        opened.clear();
        closed.clear();
        errors.clear();
        packShares.clear();
        closedPacks.clear();
    }

    /** Only erasing a task removes such text, so none is kept of a task that is gone already. */
    private void keepErrors() {
        Set<Long> stored = TaskTable.existing(
                sql, errors.stream().map(row -> row.share().task()).toList());
        sql.each(
                KEEP_ERROR,
                errors.stream()
                        .filter(row -> stored.contains(row.share().task()))
                        .toList());
    }

    /** These tasks start again, so the tokens that their unanswered requests reserved now count as used. */
    public static void writeOff(Sql sql, List<Long> tasks) {
        sql.each(WRITE_OFF, sql.lookUp(UNANSWERED, tasks, row -> row.getLong(1)));
    }

    /** Replaces the outcome of a settled request, whose answer turned out to be of no use. */
    public static void amend(Sql sql, long id, String outcome) {
        sql.run("UPDATE requests SET outcome = ? WHERE id = ?", outcome, id);
    }

    private static <T> @Nullable Long part(@Nullable T whole, ToLongFunction<T> part) {
        return whole == null ? null : part.applyAsLong(whole);
    }
}
