package dev.sluice.web.openai;

import dev.sluice.batch.FileSource;
import dev.sluice.intake.Staging;
import dev.sluice.intake.TaskLoader;
import dev.sluice.model.Names;
import dev.sluice.model.NumberedIds;
import dev.sluice.model.Tenant;
import dev.sluice.store.Store;
import dev.sluice.store.batches.FileTable;
import dev.sluice.store.batches.FileTable.StoredFile;
import dev.sluice.support.ApiError;
import dev.sluice.support.WholeNumbers;
import dev.sluice.web.http.Answers;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.ResponseMemory;
import dev.sluice.web.http.Streams;
import io.quarkus.runtime.annotations.RegisterForReflection;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import jakarta.annotation.security.RolesAllowed;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** OpenAI's Files API, for the input and the results of batches. */
@Path("/v1/files")
@Tag(ref = "Batch")
public class FileResource {
    private static final int MOST_IN_A_PAGE = 10_000;

    private final Store store;
    private final LargeBodies bodies;

    FileResource(Store store, LargeBodies bodies) {
        this.store = store;
        this.bodies = bodies;
    }

    @POST
    @Operation(summary = "Upload a batch's input")
    @RolesAllowed(Caller.WRITER)
    public Uni<FileView> uploadFile(HttpServerRequest request) {
        byte[] boundary = FileForm.boundary(request.getHeader("Content-Type"));
        Tenant tenant = Caller.of(request).tenant();
        long limit = TaskLoader.MAX_BYTES + FileForm.OVERHEAD_BYTES;
        return bodies.read(request, limit, "A file", body -> FileForm.store(store, tenant, body, boundary))
                .map(FileView::of);
    }

    @GET
    @Operation(summary = "List files")
    @RolesAllowed(Caller.READER)
    public Uni<OpenAiPage<FileView>> listFiles(
            @RestQuery @Nullable String purpose,
            @RestQuery @Nullable String order,
            @RestQuery @Nullable String after,
            @RestQuery @Nullable String limit,
            HttpServerRequest request) {
        Tenant tenant = Caller.of(request).tenant();
        boolean ascending = "asc".equals(order);
        if (order != null && !ascending && !order.equals("desc")) {
            throw ApiError.badField("order", "must be asc or desc");
        }
        String only = purpose == null ? null : Names.check("purpose", purpose);
        long cursor = NumberedIds.FILE.cursor(after, ascending ? 0 : Long.MAX_VALUE);
        int size = (int) WholeNumbers.parse("limit", limit, 1, MOST_IN_A_PAGE, MOST_IN_A_PAGE);
        return store.query(sql -> FileTable.page(sql, tenant, only, ascending, cursor, size + 1))
                .map(files -> OpenAiPage.of(files.stream().map(FileView::of).toList(), size, FileView::id));
    }

    @GET
    @Path("/{id}")
    @Operation(summary = "Describe a file")
    @RolesAllowed(Caller.READER)
    public Uni<FileView> getFile(String id, HttpServerRequest request) {
        String stored = Caller.of(request).given(id);
        return store.query(sql -> FileTable.require(sql, stored)).map(FileView::of);
    }

    @GET
    @Path("/{id}/content")
    @Operation(summary = "Download a file")
    @APIResponse(responseCode = "200", ref = "FileContent")
    @RolesAllowed(Caller.READER)
    public Uni<RestResponse<Void>> downloadFile(String id, HttpServerRequest request, HttpServerResponse response) {
        String stored = Caller.of(request).given(id);
        ResponseMemory memory = bodies.responseMemory(request);
        return store.query(sql -> new FileSource(FileTable.require(sql, stored)))
                .chain(source -> Streams.send(
                        response.putHeader("X-Content-Type-Options", "nosniff"),
                        "application/octet-stream",
                        Multi.createBy()
                                .repeating()
                                .uni(() -> memory.read(store.query(sql -> source.next(sql, memory::require))))
                                .until(page -> page.length == 0)
                                .onItem()
                                .transformToMultiAndConcatenate(page -> Answers.slices(List.of(page)))))
                .replaceWith(RestResponse.<Void>ok());
    }

    /** Answers when the file's bytes are gone. */
    @DELETE
    @Path("/{id}")
    @Operation(summary = "Delete a file")
    @RolesAllowed(Caller.WRITER)
    public Uni<DeletedFile> deleteFile(String id, HttpServerRequest request) {
        String stored = Caller.of(request).given(id);
        return store.write(tx -> {
                    StoredFile file = FileTable.require(tx.sql(), stored);
                    FileTable.delete(tx, file);
                    return file.content();
                })
                .chain(content -> Staging.settle(store, content))
                .call(store::scrubbed)
                .replaceWith(new DeletedFile(id, "file", true));
    }

    @RegisterForReflection
    public record DeletedFile(
            String id, @Schema(constValue = "file") String object, boolean deleted) {}
}
