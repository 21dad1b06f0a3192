package dev.sluice.store.budgets;

import dev.sluice.model.Budget;
import dev.sluice.model.Budget.Amounts;
import dev.sluice.model.Earmark;
import dev.sluice.model.Renewal;
import dev.sluice.model.Tenant;
import dev.sluice.store.budgets.ReservationTable.ReservationId;
import dev.sluice.store.budgets.ReservationTable.Row;
import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.write.Tx;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One transaction's reservations and settlements. Replicas take turns to write, so this has the last word on whether a
 * request fits: whatever its sender believed, none gets a ledger row that could pass a budget.
 */
public final class BudgetBook {
    private final Tx tx;
    private final Map<Budget.Key, Budget> balances = new HashMap<>();
    private final List<Row> reserved = new ArrayList<>(0);
    private final List<Ledger.Settlement> unsettled = new ArrayList<>(0);
    private final List<Budget> written = new ArrayList<>(0);

    public BudgetBook(Tx tx) {
        this.tx = tx;
    }

    /** Whether every budget that applies has room for the request. */
    public boolean admits(Ledger.Entry entry) {
        Earmark earmark = entry.earmark();
        if (earmark == null || tx.controls().budgets().isEmpty()) {
            return true;
        }
        settle();
        return over(entry.queue(), groupOf(entry)).stream().allMatch(earmark::fits);
    }

    /** The same for the shares of a pack, which go all or none. */
    public boolean admitsTogether(List<Ledger.Entry> shares) {
        Map<Budget.Key, Long> wanted = new HashMap<>();
        for (Ledger.Entry share : shares) {
            if (!admits(share)) {
                return false;
            }
            Amounts amounts = Objects.requireNonNull(share.earmark()).known();
            for (Budget budget : over(share.queue(), groupOf(share))) {
                if (wanted.merge(budget.key(), amounts.in(budget.unit()), Long::sum) > budget.free()) {
                    return false;
                }
            }
        }
        return true;
    }

    /** For a request that has just been admitted. */
    public void reserve(long request, Ledger.Entry entry) {
        Earmark earmark = entry.earmark();
        if (earmark == null || earmark.equals(Earmark.NONE)) {
            return;
        }
        Amounts amounts = earmark.known();
        long day = Renewal.dayOf(tx.now());
        for (Budget budget : over(entry.queue(), groupOf(entry))) {
            balances.put(budget.key(), budget.plus(0, amounts.in(budget.unit())));
            // Another replica's clock may have begun the period already.
            day = Math.max(day, budget.since());
        }
        reserved.add(new Row(
                new ReservationId(request, earmark.task()),
                entry.queue(),
                groupOf(entry),
                day,
                amounts,
                earmark.holder()));
    }

    public void close(Ledger.Settlement settlement) {
        Earmark earmark = settlement.entry().earmark();
        // One that left before its budget was set has reserved nothing, and still counts.
        if (earmark != null
                && !(earmark.equals(Earmark.NONE) && tx.controls().budgets().isEmpty())) {
            unsettled.add(settlement);
        }
    }

    /** Counts as spent what a dead replica's requests had reserved, since the provider may have charged for them. */
    public void writeOff(long replica) {
        for (Row row : ReservationTable.writeOff(tx.sql(), replica)) {
            charge(row, row.amounts());
        }
    }

    /** Has tasks stand back from the budget until then. */
    public void want(Budget.Key key, long until) {
        Budget budget = load(key);
        if (budget != null) {
            balances.put(key, budget.wanted(until));
        }
    }

    /** Writes what was gathered so far. */
    public void write() {
        settle();
        writeReservations();
        for (Budget balance : balances.values()) {
            Budget next = balance.withVersion(tx.nextSeq());
            BudgetTable.save(tx.sql(), next);
            written.add(next);
        }
        balances.clear();
    }

    /** Every budget that the transaction has looked at, as it left it. */
    public List<Budget> written() {
        return written;
    }

    private void writeReservations() {
        ReservationTable.insert(tx.sql(), reserved);
        reserved.clear();
    }

    private void settle() {
        if (unsettled.isEmpty()) {
            return;
        }
        writeReservations();
        List<Long> requests = unsettled.stream()
                .filter(settlement -> !Earmark.NONE.equals(settlement.entry().earmark()))
                .map(Ledger.Settlement::id)
                .toList();
        Map<ReservationId, Row> rows = ReservationTable.ofRequests(tx.sql(), requests).stream()
                .collect(Collectors.toMap(Row::id, Function.identity()));
        List<ReservationId> settled = new ArrayList<>();
        for (Ledger.Settlement settlement : unsettled) {
            Ledger.Entry entry = settlement.entry();
            var id = new ReservationId(
                    settlement.id(), Objects.requireNonNull(entry.earmark()).task());
            // In a pack, a share that has reserved nothing has the id of the first share's reservation.
            Row row = Earmark.NONE.equals(entry.earmark()) ? null : rows.get(id);
            if (row == null) {
                // Its queue has counted its estimate as used, and so has a token budget that was set since.
                var estimate = new Amounts(entry.reserved(), 0);
                long day = Renewal.dayOf(entry.sentAt());
                row = new Row(id, entry.queue(), groupOf(entry), day, estimate, ReservationTable.WRITTEN_OFF);
            } else {
                settled.add(id);
            }
            charge(row, new Amounts(settlement.charged(), moneyFor(settlement, row)));
        }
        ReservationTable.delete(tx.sql(), settled);
        unsettled.clear();
    }

    /** With no known cost, a request is charged the same part of its money as of its tokens, or else all of it. */
    private long moneyFor(Ledger.Settlement settlement, Row row) {
        Ledger.Ending ending = settlement.ending();
        if (ending.cost() != null) {
            return Math.min(Budget.COUNTLESS, ending.cost().ceilPicos());
        }
        Amounts held = row.amounts();
        long assumed = ending.usage() != null || settlement.charged() >= held.tokens()
                ? held.money()
                : (long) Math.ceil((double) held.money() * (double) settlement.charged() / (double) held.tokens());
        if (assumed > 0) {
            PastSpending.assume(tx.sql(), row, assumed);
        }
        return assumed;
    }

    /** Puts the charge in the reservation's place, in each budget that is still in the period of the request. */
    private void charge(Row row, Amounts charged) {
        for (Budget budget : over(row.queue(), row.group())) {
            if (row.day() >= budget.since()) {
                long held = row.amounts().in(budget.unit());
                long cost = charged.in(budget.unit());
                boolean countedAsSpent = row.holder() == ReservationTable.WRITTEN_OFF;
                balances.put(budget.key(), countedAsSpent ? budget.plus(cost - held, 0) : budget.plus(cost, -held));
            }
        }
    }

    private List<Budget> over(String queue, String group) {
        return Budget.over(queue, group, this::load);
    }

    private @Nullable Budget load(Budget.Key key) {
        return tx.controls().budgets().containsKey(key)
                ? balances.computeIfAbsent(
                        key,
                        first -> Objects.requireNonNull(BudgetTable.find(tx.sql(), key))
                                .on(Renewal.dayOf(tx.now())))
                : null;
    }

    /** A live call is booked as its tenant's tasks without a group are. */
    private static String groupOf(Ledger.Entry entry) {
        return entry.queue().isEmpty() ? Tenant.of(entry.keyName()).prefix() : entry.group();
    }
}
