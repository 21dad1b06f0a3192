package dev.sluice.api;

import dev.sluice.http.Access;
import dev.sluice.http.Answers;
import dev.sluice.http.Params;
import dev.sluice.http.RequestBody;
import dev.sluice.http.Traceparent;
import dev.sluice.queue.Intake;
import dev.sluice.queue.TaskParser;
import dev.sluice.store.Store;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Refusal;
import dev.sluice.task.Submission;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** Many tasks in one request, as JSON Lines. */
@Path("/api")
public class BulkResource {
    private static final int MAX_BYTES = 64 << 20;

    private final Store store;
    private final Scopes scopes;
    private final TaskParser parser;

    BulkResource(Store store, Scopes scopes, TaskParser parser) {
        this.store = store;
        this.scopes = scopes;
        this.parser = parser;
    }

    @POST
    @Path("/tasks/bulk")
    public Uni<RestResponse<byte[]>> submit(
            @RestQuery @Nullable String queue,
            @RestQuery @Nullable String group,
            @RestQuery @Nullable String replace,
            RoutingContext context) {
        Params.only(context.request(), "queue", "group", "replace");
        boolean replaces = Params.flag("replace", replace, false);
        var defaults = new TaskParser.Defaults(
                Objects.requireNonNullElse(queue, QueueSettings.BULK),
                Objects.requireNonNullElse(group, ""),
                Access.keyName(context),
                Traceparent.of(context));
        return scopes.of(queue, group)
                .chain(() ->
                        RequestBody.parse(context.request(), MAX_BYTES, "A bulk request", body -> read(body, defaults)))
                .chain(tasks -> store.write(Intake.BATCH, new Intake.Order(tasks, replaces)))
                .map(receipt -> {
                    if (receipt.refusal() != null) {
                        throw receipt.refusal();
                    }
                    return Answers.object(202, json -> {
                        json.writeNumberField("accepted", receipt.accepted());
                        json.writeNumberField("duplicates", receipt.duplicates());
                    });
                });
    }

    private List<Submission> read(byte[] body, TaskParser.Defaults defaults) {
        List<Submission> tasks = new ArrayList<>();
        List<Refusal.Fault> faults = new ArrayList<>();
        long line = 1;
        for (int from = 0, to = 0; from < body.length; from = ++to, line++) {
            while (to < body.length && body[to] != '\n') {
                to++;
            }
            try {
                if (to - from > 1) {
                    tasks.add(parser.parse(body, from, to - from, defaults, line));
                }
            } catch (Refusal refusal) {
                faults.add(refusal.atLine(line));
            }
        }
        if (!faults.isEmpty()) {
            throw Refusal.of(400, faults);
        }
        return tasks;
    }
}
