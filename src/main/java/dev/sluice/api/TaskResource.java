package dev.sluice.api;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.sluice.http.Access;
import dev.sluice.http.Answers;
import dev.sluice.http.Params;
import dev.sluice.http.RequestBody;
import dev.sluice.http.Traceparent;
import dev.sluice.queue.Commands;
import dev.sluice.queue.Engine;
import dev.sluice.queue.Intake;
import dev.sluice.queue.TaskParser;
import dev.sluice.store.Ledger;
import dev.sluice.store.Store;
import dev.sluice.task.Json;
import dev.sluice.task.Names;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Refusal;
import dev.sluice.task.Submission;
import dev.sluice.task.Task;
import dev.sluice.task.Usage;
import dev.sluice.tracker.TaskView;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** One task at a time. */
@Path("/api")
public class TaskResource {
    private static final int LONGEST_WAIT_SECONDS = 3600;

    private final Store store;
    private final TaskParser parser;
    private final TaskReader reader;
    private final Commands commands;
    private final Engine engine;

    TaskResource(Store store, TaskParser parser, TaskReader reader, Commands commands, Engine engine) {
        this.store = store;
        this.parser = parser;
        this.reader = reader;
        this.commands = commands;
        this.engine = engine;
    }

    @POST
    @Path("/tasks")
    public Uni<RestResponse<byte[]>> submit(
            @RestQuery("wait") @Nullable String waitSeconds,
            @RestQuery @Nullable String replace,
            RoutingContext context) {
        Params.only(context.request(), "wait", "replace");
        long waitMs = waitMs(waitSeconds);
        boolean replaces = Params.flag("replace", replace, false);
        var defaults =
                new TaskParser.Defaults(QueueSettings.DEFAULT, "", Access.keyName(context), Traceparent.of(context));
        return RequestBody.parse(
                        context.request(),
                        TaskParser.MAX_BYTES,
                        "A task",
                        body -> parser.parse(body, 0, body.length, defaults, 0))
                .chain(submission -> store.write(Intake.BATCH, new Intake.Order(List.of(submission), replaces))
                        .chain(receipt -> answer(submission, receipt, waitMs)));
    }

    private Uni<RestResponse<byte[]>> answer(Submission submission, Intake.Receipt receipt, long waitMs) {
        if (receipt.refusal() != null) {
            throw receipt.refusal();
        }
        Task task = Objects.requireNonNull(receipt.first());
        boolean accepted = receipt.accepted() > 0;
        Uni<TaskView> view = accepted && waitMs == 0
                ? Uni.createFrom().item(new TaskView(task, submission.input(), null, engine.whyNot(task), null))
                : reader.await(task.spec().id(), waitMs);
        return view.map(shown -> Answers.json(accepted ? 202 : 200, shown.toJson()));
    }

    @GET
    @Path("/tasks/{id}")
    public Uni<RestResponse<byte[]>> read(
            @RestPath String id, @RestQuery("wait") @Nullable String waitSeconds, HttpServerRequest request) {
        Params.only(request, "wait");
        return reader.await(Names.check("id", id), waitMs(waitSeconds)).map(TaskResource::ok);
    }

    @POST
    @Path("/tasks/{id}/cancel")
    public Uni<RestResponse<byte[]>> cancel(@RestPath String id) {
        return commands.cancel(Names.check("id", id)).chain(reader::of).map(TaskResource::ok);
    }

    @POST
    @Path("/tasks/{id}/retry")
    public Uni<RestResponse<byte[]>> retry(@RestPath String id) {
        return commands.retry(Names.check("id", id)).chain(reader::of).map(TaskResource::ok);
    }

    @GET
    @Path("/tasks/{id}/requests")
    public Uni<RestResponse<byte[]>> requests(@RestPath String id) {
        Names.check("id", id);
        return store.query(sql -> Ledger.of(sql, TaskReader.require(sql, id).seq()))
                .map(lines -> Answers.items(lines, TaskResource::writeRequest));
    }

    private static void writeRequest(JsonGenerator json, Ledger.Line line) throws IOException {
        Ledger.Ending ending = line.ending();
        json.writeStartObject();
        json.writeStringField("step", line.step());
        json.writeStringField("provider", line.provider());
        json.writeStringField("model", line.model());
        Json.time(json, "sentAt", line.sentAt());
        Json.number(json, "duration", ending == null ? null : ending.durationMs());
        Json.number(json, "status", ending == null || ending.status() == 0 ? null : (long) ending.status());
        json.writeStringField("outcome", ending == null ? "unknown" : ending.outcome());
        Usage.write(json, ending == null ? null : ending.usage());
        json.writeStringField("providerRequestId", ending == null ? null : ending.providerRequestId());
        json.writeEndObject();
    }

    private static RestResponse<byte[]> ok(TaskView view) {
        return Answers.json(200, view.toJson());
    }

    private static long waitMs(@Nullable String seconds) {
        if (seconds == null) {
            return 0;
        }
        if (!seconds.matches("\\d{1,9}(\\.\\d{1,9})?") || Double.parseDouble(seconds) > LONGEST_WAIT_SECONDS) {
            throw Refusal.badField("wait", "must be a number of seconds from 0 to " + LONGEST_WAIT_SECONDS);
        }
        return Math.round(Double.parseDouble(seconds) * 1000);
    }
}
