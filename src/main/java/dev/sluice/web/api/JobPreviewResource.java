package dev.sluice.web.api;

import dev.sluice.job.JobDefinition;
import dev.sluice.job.JobPreview;
import dev.sluice.pipeline.steps.Preview;
import dev.sluice.store.Store;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.write.Controls;
import dev.sluice.support.WholeNumbers;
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
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** Prompts filled in for a row, by the code that fills them in for a run. */
@Path("/api")
@Tag(ref = "Jobs")
public class JobPreviewResource {
    private final Store store;
    private final LargeBodies bodies;

    JobPreviewResource(Store store, LargeBodies bodies) {
        this.store = store;
        this.bodies = bodies;
    }

    @POST
    @Path("/jobs/{name}/preview")
    @Operation(
            summary = "Fill in steps for a row of a job's table",
            description = "Stores and sends nothing. A text is cut after 20,000 characters.")
    @RolesAllowed(Caller.READER)
    public Uni<PreviewList> previewJob(
            @RestPath String name, @RestQuery @Nullable String row, HttpServerRequest request) {
        Params.only(request, "row");
        String job = Caller.of(request).job(name);
        long place = WholeNumbers.parse("row", row, 1, Long.MAX_VALUE, 1);
        ResponseMemory memory = bodies.responseMemory(request);
        Controls controls = store.controls();
        return RequestBody.parse(request, JobDefinition.MAX_BYTES, "A preview", body -> body)
                .emitOn(Infrastructure.getDefaultWorkerPool())
                .map(JobPreview::planOf)
                .chain(plan -> memory.read(store.query(
                        sql -> JobPreview.of(sql, controls, JobTable.require(sql, job), plan, place, memory::require))))
                .map(PreviewList::new);
    }

    @RegisterForReflection
    public record PreviewList(List<Preview> items) implements ListView {}
}
