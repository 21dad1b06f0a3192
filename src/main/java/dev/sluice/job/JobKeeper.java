package dev.sluice.job;

import dev.sluice.cluster.Chore;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobCleanup;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.store.write.Commit;
import dev.sluice.support.Scheduler;
import io.smallrye.mutiny.Uni;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finishes what a call to a job began and did not see through, because its caller left or its replica died. It also
 * drops the spare answers of a job whose last row has finished.
 */
public final class JobKeeper extends Chore {
    private static final long LOOK_AGAIN_MS = 1000;

    /** A start that has moved within this time is left to its caller. */
    private static final long ABANDONED_MS = 2000;

    private record Unsettled(@Nullable StoredJob toClear, List<StoredJob> starting, boolean any) {}

    private final RunStarter starter;
    private long revision;
    private boolean watching;
    private long adopted;

    public JobKeeper(Store store, Scheduler loop, RunStarter starter) {
        super("Settling a job", store, loop);
        this.starter = starter;
    }

    @Override
    protected void onCommit(Commit commit) {
        if (watching || commit.controls().revision() != revision) {
            revision = commit.controls().revision();
            wakeBy(loop.now() + LOOK_AGAIN_MS);
        }
    }

    @Override
    protected Uni<Long> step() {
        return store.query(JobKeeper::unsettled).emitOn(loop).chain(found -> {
            watching = found.any();
            for (StoredJob job : found.starting()) {
                if (job.id() == adopted || job.updatedAt() < loop.now() - ABANDONED_MS) {
                    adopted = job.id();
                    return starter.advance(job.id()).replaceWith(AT_ONCE);
                }
            }
            adopted = 0;
            StoredJob toClear = found.toClear();
            if (toClear != null) {
                return store.write(tx -> {
                    JobCleanup.advance(tx, toClear.id());
                    return AT_ONCE;
                });
            }
            return Uni.createFrom().item(found.starting().isEmpty() ? WHEN_WOKEN : loop.now() + LOOK_AGAIN_MS);
        });
    }

    private static Unsettled unsettled(Sql sql) {
        List<StoredJob> jobs = JobTable.unsettled(sql);
        return new Unsettled(
                jobs.stream()
                        .filter(job -> JobCleanup.due(sql, job))
                        .findFirst()
                        .orElse(null),
                jobs.stream().filter(StoredJob::starting).toList(),
                !jobs.isEmpty());
    }
}
