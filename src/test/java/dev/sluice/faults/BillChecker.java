package dev.sluice.faults;

import static java.util.stream.Collectors.flatMapping;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingLong;
import static java.util.stream.Collectors.toSet;

import dev.sluice.faults.History.Balance;
import dev.sluice.faults.History.Books;
import dev.sluice.faults.History.Kind;
import dev.sluice.faults.History.Request;
import dev.sluice.faults.History.Row;
import dev.sluice.faults.History.Task;
import dev.sluice.faults.History.Usage;
import dev.sluice.faults.History.Verb;
import dev.sluice.faults.History.Work;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Holds Sluice's ledger, its sums of usage and its budgets' balances against the provider's bill. */
final class BillChecker {
    private final Evidence seen;
    private final Books books;

    BillChecker(Evidence seen) {
        this.seen = seen;
        this.books = seen.history.books();
    }

    void check() {
        checkRows();
        checkSumsOfGroups();
        checkSumsOfTenants();
        books.balances().forEach(this::checkBalance);
    }

    /** Each answered request has its exact cost, which the tasks that are left of a pack can only fall short of. */
    private void checkRows() {
        Map<String, Long> bill = seen.requests.stream().collect(groupingBy(Request::id, summingLong(Request::cost)));
        books.tasks().stream()
                .flatMap(task -> task.ledger().stream())
                .filter(row -> row.cost() > 0 || row.outcome().equals("ok"))
                .collect(groupingBy(Row::request))
                .forEach((request, shares) -> {
                    long cost = shares.stream().mapToLong(Row::cost).sum();
                    long billed = bill.getOrDefault(request, -1L);
                    if (shares.size() < shares.get(0).sharedBy() ? cost > billed : cost != billed) {
                        seen.report("bill", billed + " was billed for " + shares);
                    }
                });
    }

    /** Where no task has been erased or replaced, the sums are those of the ledger. */
    private void checkSumsOfGroups() {
        Set<String> lacking = seen.works.values().stream()
                .filter(work -> !seen.tasks.containsKey(work.key())
                        || (work.kind() == Kind.ROW && seen.wasAsked(Verb.REDO, work.key())))
                .map(Work::group)
                .collect(toSet());
        Map<String, Long> sums = books.usage().stream().collect(groupingBy(Usage::group, summingLong(Usage::cost)));
        books.tasks().stream()
                .filter(task -> seen.works.containsKey(task.work())
                        && !lacking.contains(seen.works.get(task.work()).group()))
                .collect(groupingBy(Task::group, flatMapping(task -> task.ledger().stream(), summingLong(Row::cost))))
                .forEach((group, cost) -> {
                    if (!cost.equals(sums.getOrDefault(group, 0L))) {
                        seen.report("bill", group + " has used " + sums.get(group) + ", and its ledger " + cost);
                    }
                });
    }

    /** Whatever was erased, a tenant's sum for a model lacks only what may have been lost in flight. */
    private void checkSumsOfTenants() {
        Map<String, List<Request>> billed = seen.requests.stream()
                .collect(groupingBy(request -> History.tenantOf(request.work()) + "/" + request.model()));
        Map<String, List<Usage>> summed =
                books.usage().stream().collect(groupingBy(sum -> History.tenantOf(sum.group()) + "/" + sum.model()));
        Stream.concat(billed.keySet().stream(), summed.keySet().stream())
                .distinct()
                .forEach(account -> {
                    List<Request> requests = billed.getOrDefault(account, List.of());
                    List<Usage> sums = summed.getOrDefault(account, List.of());
                    long whole = requests.stream().mapToLong(Request::cost).sum();
                    long sure = requests.stream()
                            .filter(request -> request.answered() && !seen.mayBeLost(request))
                            .mapToLong(Request::cost)
                            .sum();
                    long cost = sums.stream().mapToLong(Usage::cost).sum();
                    if (cost < sure || cost > whole) {
                        seen.report(
                                "bill",
                                account + " has used " + cost + " of a bill of " + whole + ", of which " + sure
                                        + " cannot have been lost");
                    }
                    if (sums.stream().mapToLong(Usage::requests).sum()
                            < requests.stream().map(Request::id).distinct().count()) {
                        seen.report("ledger", account + " counts fewer requests than the provider saw");
                    }
                });
    }

    /** Sluice shares out a pack by its own estimates, so only a tenant is sure to be charged the provider's parts. */
    private void checkBalance(Balance balance) {
        boolean tenant = Limits.TENANTS.contains(balance.scope());
        long billed = seen.within(List.of(balance.scope())).stream()
                .filter(request -> tenant || !request.model().endsWith(Limits.VECTORS))
                .mapToLong(Request::cost)
                .sum();
        if (balance.reserved() != 0 || balance.spent() < billed) {
            seen.report("budget", balance + " at rest, after a bill of " + billed);
        }
    }
}
