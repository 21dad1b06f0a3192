package dev.sluice.store.remote;

import dev.sluice.store.ledger.Ledger;
import dev.sluice.store.write.Tx;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The lines that one write of a running task adds and takes. */
public final class LineChanges {
    /** A write that was applied, and the ids of the ledger rows that it opened. */
    public record Written(LineChanges changes, long task, long[] requestIds) {}

    private record Addition(int place, RemoteLine.Content content, byte[] body) {}

    private record Taken(
            RemoteLine line,
            @Nullable String outcome,
            @Nullable String error) {}

    private final List<Addition> additions = new ArrayList<>(1);
    private final List<Taken> taken = new ArrayList<>(1);

    /** {@code place} is that of its ledger row among those that the write opens. */
    public void add(int place, RemoteLine.Content content, byte[] body) {
        additions.add(new Addition(place, content, body));
    }

    /** Deletes an answered line. An outcome replaces the one in the ledger. */
    public void take(RemoteLine line, @Nullable String outcome, @Nullable String error) {
        taken.add(new Taken(line, outcome, error));
    }

    public static void store(Tx tx, List<Written> writes) {
        List<RemoteLineTable.Added> added = new ArrayList<>();
        List<Long> deleted = new ArrayList<>();
        for (Written write : writes) {
            for (Addition line : write.changes.additions) {
                long id = write.requestIds[line.place];
                if (id != Ledger.REFUSED) {
                    added.add(new RemoteLineTable.Added(id, write.task, line.content, line.body));
                }
            }
            for (Taken answer : write.changes.taken) {
                deleted.add(answer.line.id());
                if (answer.outcome != null) {
                    Ledger.amend(tx.sql(), answer.line.id(), answer.outcome);
                }
                if (answer.error != null) {
                    tx.ledger()
                            .explain(
                                    new Ledger.Share(
                                            write.task, answer.line.content().attempt()),
                                    answer.error);
                }
            }
        }
        RemoteLineTable.delete(tx.sql(), deleted);
        RemoteLineTable.insert(tx.sql(), added);
    }
}
