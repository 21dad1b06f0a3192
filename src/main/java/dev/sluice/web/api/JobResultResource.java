package dev.sluice.web.api;

import dev.sluice.job.JobPlans;
import dev.sluice.job.JobResults;
import dev.sluice.job.JobResults.Page;
import dev.sluice.job.ResultFile;
import dev.sluice.job.ResultFile.Format;
import dev.sluice.job.RowResult;
import dev.sluice.store.Commits;
import dev.sluice.store.StoreReader;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.write.Controls;
import dev.sluice.support.ApiError;
import dev.sluice.support.WholeNumbers;
import dev.sluice.web.http.Answers;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.ListView;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.ResponseMemory;
import dev.sluice.web.http.Streams;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** A job's rows with their results: a page of them, or all as a file. */
@Path("/api")
@Tag(ref = "Jobs")
public class JobResultResource {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MOST_IN_A_PAGE = 1000;
    private static final int PAGE_BYTES = 4 << 20;

    /** A reader who stalls holds a page, so a file has small ones. */
    private static final int FILE_PAGE_BYTES = 1 << 20;

    private record Piece(List<byte[]> bytes, boolean more) {}

    private final StoreReader store;
    private final Commits commits;
    private final JobPlans plans;
    private final LargeBodies bodies;

    JobResultResource(StoreReader store, Commits commits, JobPlans plans, LargeBodies bodies) {
        this.store = store;
        this.commits = commits;
        this.plans = plans;
        this.bodies = bodies;
    }

    @GET
    @Path("/jobs/{name}/results")
    @Operation(
            summary = "Read or download a job's rows with their results",
            description = "In the table's order, at any time. With `format` every match is streamed as a file.")
    @APIResponse(responseCode = "200", ref = "Results")
    @RolesAllowed(Caller.READER)
    public Uni<RestResponse<ResultPage>> listJobResults(
            @RestPath String name,
            @RestQuery @Nullable String format,
            @RestQuery @Nullable String status,
            @RestQuery @Nullable String after,
            @RestQuery @Nullable String limit,
            HttpServerRequest request,
            HttpServerResponse response) {
        Params.only(request, "format", "status", "after", "limit");
        String job = Caller.of(request).job(name);
        Format kind = format == null ? null : Format.named(format);
        String wanted = status == null ? null : RowResult.checkStatus(status);
        long cursor = WholeNumbers.parse("after", after, 0, Long.MAX_VALUE, 0);
        int size = (int) WholeNumbers.parse("limit", limit, 1, MOST_IN_A_PAGE, DEFAULT_LIMIT);
        if (kind != null && limit != null) {
            throw ApiError.badField("limit", "does not go with format: a file has every row");
        }
        ResponseMemory memory = bodies.responseMemory(request);
        return store.query(sql -> new JobResults(JobTable.require(sql, job), wanted))
                .chain(results -> kind == null
                        ? read(results, cursor, size, PAGE_BYTES, 0, memory).map(ResultPage::answer)
                        : store.query(sql -> ResultFile.of(kind, sql, results.job(), plans))
                                .chain(file -> Streams.send(
                                        response, kind.mediaType, stream(results, kind, file, cursor, memory)))
                                .replaceWith(RestResponse.<ResultPage>ok()));
    }

    private Multi<Buffer> stream(
            JobResults results, Format format, ResultFile file, long after, ResponseMemory memory) {
        var cursor = new AtomicLong(after);
        return Multi.createBy()
                .repeating()
                .uni(() -> read(results, cursor.get(), MOST_IN_A_PAGE, FILE_PAGE_BYTES, format.heldBytes, memory)
                        .invoke(page -> cursor.set(page.cursor()))
                        .map(page -> new Piece(file.add(page), page.more())))
                .whilst(Piece::more)
                .onItem()
                .transformToMultiAndConcatenate(piece -> Answers.slices(piece.bytes()));
    }

    /** Goes on on a worker thread. */
    private Uni<Page> read(
            JobResults results, long after, int limit, long pageBytes, long heldBytes, ResponseMemory memory) {
        return memory.read(Uni.createFrom().deferred(() -> {
            Controls controls = commits.controls();
            return store.query(sql ->
                    results.page(sql, controls, after, limit, pageBytes, bytes -> memory.require(bytes + heldBytes)));
        }));
    }

    @RegisterForReflection
    @Schema(description = "A page of a job's rows.")
    public record ResultPage(
            List<RowResult> items,

            @Schema(description = "The `after` of the next page, or null at the end.") @Nullable
            String next)
            implements ListView {
        static RestResponse<ResultPage> answer(Page page) {
            return RestResponse.ok(new ResultPage(page.rows(), page.more() ? String.valueOf(page.cursor()) : null));
        }
    }
}
