package dev.sluice.job;

import dev.sluice.model.JobNames;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.steps.KeptOutputs;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobAnswers;
import dev.sluice.store.jobs.JobAnswers.Answer;
import dev.sluice.store.jobs.JobAnswers.RowRequest;
import io.smallrye.mutiny.Uni;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The answers of one row, for one attempt: those that it holds, the job's spare ones, and those that it pays for. */
final class RowAnswers implements KeptOutputs {
    /** {@code held} is all that the row holds, and is read with the first look only. */
    private record Found(byte @Nullable [] own, boolean spare, List<String> held) {}

    private final Store store;
    private final Steps steps;
    private final boolean rerun;
    private final long job;
    private final long slot;
    private final Set<String> asked = new HashSet<>();
    private final Set<String> held = new HashSet<>();

    RowAnswers(Store store, Steps steps, boolean rerun) {
        this.store = store;
        this.steps = steps;
        this.rerun = rerun;
        this.job = JobNames.jobOf(steps.taskId());
        this.slot = JobNames.slotOf(steps.taskId());
    }

    @Override
    public Uni<Optional<byte[]>> find(String request) {
        if (!rerun) {
            return Uni.createFrom().item(Optional.empty());
        }
        boolean first = asked.isEmpty();
        asked.add(request);
        var key = new RowRequest(job, slot, request);
        return steps.offload(() -> store.read(sql -> look(sql, key, first))).chain(found -> {
            held.addAll(found.held());
            return found.spare()
                    ? store.writeUntilCommitted(tx -> Optional.ofNullable(JobAnswers.takeSpare(tx.sql(), key)))
                    : Uni.createFrom().item(Optional.ofNullable(found.own()));
        });
    }

    private static Found look(Sql sql, RowRequest key, boolean first) {
        byte[] own = JobAnswers.held(sql, key);
        return new Found(
                own,
                own == null && JobAnswers.spareFor(sql, key) != 0,
                first ? JobAnswers.heldBy(sql, key.slot()) : List.of());
    }

    @Override
    public void keep(String request, byte[] output) {
        steps.keep(new Answer(new RowRequest(job, slot, request), output));
    }

    /** Only a row that has run to its end knows what it no longer asks. */
    Uni<?> releaseUnasked() {
        if (rerun && asked.isEmpty()) {
            return steps.offload(() -> store.read(sql -> JobAnswers.heldBy(sql, slot)))
                    .chain(this::release);
        }
        return release(held.stream().filter(request -> !asked.contains(request)).toList());
    }

    private Uni<?> release(List<String> requests) {
        return requests.isEmpty()
                ? Uni.createFrom().voidItem()
                : store.writeUntilCommitted(tx -> {
                    requests.forEach(request -> JobAnswers.makeSpare(tx.sql(), new RowRequest(job, slot, request)));
                    return requests;
                });
    }
}
