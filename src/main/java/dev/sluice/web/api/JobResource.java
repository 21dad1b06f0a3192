package dev.sluice.web.api;

import dev.sluice.intake.dryrun.DryRuns;
import dev.sluice.job.JobChanges;
import dev.sluice.job.JobDefinition;
import dev.sluice.job.JobDryRun.RunEstimate;
import dev.sluice.job.RunStarter;
import dev.sluice.job.TableImport;
import dev.sluice.job.table.TableOptions;
import dev.sluice.job.table.TableReader;
import dev.sluice.model.Names;
import dev.sluice.pipeline.steps.StepsPipeline;
import dev.sluice.store.StoreReader;
import dev.sluice.store.db.Sql;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.jobs.StoredJob;
import dev.sluice.support.Scheduler;
import dev.sluice.support.WholeNumbers;
import dev.sluice.tracker.Waiters;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.RequestBody;
import dev.sluice.web.http.ResponseMemory;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.PUT;
import jakarta.ws.rs.Path;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Jobs: their steps, their tables and their runs. */
@Path("/api")
@Tag(ref = "Jobs")
public class JobResource {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MOST_IN_A_PAGE = 1000;
    private static final int PAGE_BYTES = 4 << 20;

    private final StoreReader store;
    private final Scheduler loop;
    private final StepsPipeline runtime;
    private final JobChanges changes;
    private final TableImport tables;
    private final RunStarter runs;
    private final DryRuns dryRuns;
    private final Waiters waiters;
    private final LargeBodies bodies;

    JobResource(
            StoreReader store,
            Scheduler loop,
            StepsPipeline runtime,
            JobChanges changes,
            TableImport tables,
            RunStarter runs,
            DryRuns dryRuns,
            Waiters waiters,
            LargeBodies bodies) {
        this.store = store;
        this.loop = loop;
        this.runtime = runtime;
        this.changes = changes;
        this.tables = tables;
        this.runs = runs;
        this.dryRuns = dryRuns;
        this.waiters = waiters;
        this.bodies = bodies;
    }

    @PUT
    @Path("/jobs/{name}")
    @Operation(summary = "Create a job, or change its steps, queue or budget", description = "Runs nothing.")
    @APIResponse(responseCode = "200", description = "The job.")
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<JobView> putJob(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        String job = Caller.of(request).job(name);
        return RequestBody.parse(request, JobDefinition.MAX_BYTES, "A job", body -> body)
                .emitOn(Infrastructure.getDefaultWorkerPool())
                .chain(body -> changes.define(job, new JobDefinition(body, runtime)))
                .chain(() -> view(job, request));
    }

    @PUT
    @Path("/jobs/{name}/rows")
    @Operation(
            summary = "Set a job's table, whole or not at all",
            description = "Runs nothing, and may come before the steps. Rows that have not changed keep their results.")
    @APIResponse(responseCode = "200", description = "The job.")
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<JobView> putJobRows(
            @RestPath String name,
            @RestQuery @Nullable String sheet,
            @RestQuery @Nullable String charset,
            @RestQuery @Nullable String separator,
            @RestQuery @Nullable String header,
            HttpServerRequest request) {
        Params.only(request, "sheet", "charset", "separator", "header");
        String job = Caller.of(request).job(name);
        TableOptions options = TableOptions.parse(sheet, charset, separator, header);
        return bodies.read(request, TableReader.MAX_BYTES, "A table", file -> tables.read(job, file, options))
                .chain(changes::erased)
                .chain(() -> view(job, request));
    }

    @POST
    @Path("/jobs/{name}/run")
    @Operation(
            summary = "Run the rows that lack a current result",
            description = "Those are the new, changed, failed and cancelled rows. No valid answer is paid for twice.")
    @APIResponse(
            responseCode = "200",
            description = "The job, once its rows are queued or the wait is over. For a dry run, the estimate.",
            content =
                    @Content(
                            mediaType = "application/json",
                            schema = @Schema(oneOf = {JobView.class, RunEstimate.class})))
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<? extends Record> runJob(
            @RestPath String name,
            @RestQuery @Nullable String limit,
            @RestQuery @Nullable String wait,
            @RestQuery @Nullable String dryRun,
            RoutingContext context) {
        Params.only(context.request(), "limit", "wait", "dryRun");
        long rows = WholeNumbers.parse("limit", limit, 1, Long.MAX_VALUE, Long.MAX_VALUE);
        long waitMs = Params.waitMs(wait);
        String job = Caller.of(context).job(name);
        if (Params.flag("dryRun", dryRun, false)) {
            return runs.rehearse(job, rows, dryRuns);
        }

        return runs.start(job, rows, Access.keyName(context)).chain(() -> await(job, waitMs, context.request()));
    }

    @GET
    @Path("/jobs/{name}")
    @Operation(summary = "Read a job, or wait for its run to end")
    @RolesAllowed(Caller.READER)
    public Uni<JobView> getJob(@RestPath String name, @RestQuery @Nullable String wait, HttpServerRequest request) {
        Params.only(request, "wait");
        return await(Caller.of(request).job(name), Params.waitMs(wait), request);
    }

    @GET
    @Path("/jobs")
    @Operation(summary = "List the jobs, by name")
    @RolesAllowed(Caller.READER)
    public Uni<JobPage> listJobs(
            @RestQuery @Nullable String limit, @RestQuery @Nullable String after, HttpServerRequest request) {
        Params.only(request, "limit", "after");
        int size = (int) WholeNumbers.parse("limit", limit, 1, MOST_IN_A_PAGE, DEFAULT_LIMIT);
        String start = Caller.of(request).tenant().stored(after == null ? "" : Names.check("after", after));
        ResponseMemory memory = bodies.responseMemory(request);
        return memory.read(store.query(sql -> page(sql, start, size, memory)));
    }

    @DELETE
    @Path("/jobs/{name}")
    @Operation(
            summary = "Erase a job",
            description = "Its steps, table, tasks and answers go. The sums of usage stay. Cancel a run first.")
    @APIResponse(responseCode = "204", description = "Erased.")
    @APIResponse(responseCode = "409", ref = "Conflict")
    @RolesAllowed(Caller.WRITER)
    public Uni<Void> eraseJob(@RestPath String name, HttpServerRequest request) {
        Params.only(request);
        return changes.delete(Caller.of(request).job(name));
    }

    private Uni<JobView> await(String name, long waitMs, HttpServerRequest request) {
        return waitMs == 0
                ? view(name, request)
                : waiters.until(store.query(sql -> !JobTable.running(sql, JobTable.require(sql, name))), waitMs)
                        .chain(() -> view(name, request));
    }

    private Uni<JobView> view(String name, HttpServerRequest request) {
        ResponseMemory memory = bodies.responseMemory(request);
        return memory.read(store.query(sql -> {
            JobView view = JobView.of(sql, JobTable.require(sql, name), loop.now());
            memory.require(view.bytes());
            return view;
        }));
    }

    private JobPage page(Sql sql, String after, int size, ResponseMemory memory) {
        List<JobView> views = new ArrayList<>();
        long bytes = 0;
        for (StoredJob job : JobTable.page(sql, after, size + 1)) {
            if (views.size() == size || bytes >= PAGE_BYTES) {
                return new JobPage(views, views.get(views.size() - 1).name());
            }
            JobView view = JobView.of(sql, job, loop.now());
            bytes += view.bytes();
            memory.require(bytes);
            views.add(view);
        }
        return new JobPage(views, null);
    }

    @RegisterForReflection
    public record JobPage(
            List<JobView> items,

            @Schema(description = "The `after` of the next page, or null at the end.") @Nullable
            String next)
            implements ListView {}
}
