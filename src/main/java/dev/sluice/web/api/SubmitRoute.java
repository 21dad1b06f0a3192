package dev.sluice.web.api;

import dev.sluice.dispatch.DispatchService;
import dev.sluice.intake.Intake;
import dev.sluice.intake.TaskParser;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Submission;
import dev.sluice.model.Task;
import dev.sluice.store.Store;
import dev.sluice.support.Threads;
import dev.sluice.tracker.TaskBodies;
import dev.sluice.tracker.TaskView;
import dev.sluice.web.http.Access;
import dev.sluice.web.http.Answers;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LargeBodies;
import dev.sluice.web.http.Params;
import dev.sluice.web.http.Problems;
import dev.sluice.web.http.RequestBody;
import dev.sluice.web.http.Traceparent;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;

/**
 * Takes one task. It is called once a task, so it sits on Vert.x's router: with 32 callers on a warm JVM, a call takes
 * 15 microseconds of the event loop here and 17 as a REST resource. {@code META-INF/openapi.yaml} describes it.
 */
@Singleton
public final class SubmitRoute {
    public static final String PATH = "/api/tasks";
    public static final List<String> PARAMETERS = List.of("wait", "replace");

    /** After access and tracing. */
    private static final int ORDER = -500;

    /** A single thread, so that comparing repeated ids loads only one large stored input at a time. */
    private final Executor comparer = Threads.upTo(1, "sluice-compare");

    private final Store store;
    private final TaskParser parser;
    private final TaskReader reader;
    private final DispatchService dispatch;
    private final LargeBodies largeBodies;

    SubmitRoute(Store store, TaskParser parser, TaskReader reader, DispatchService dispatch, LargeBodies largeBodies) {
        this.store = store;
        this.parser = parser;
        this.reader = reader;
        this.dispatch = dispatch;
        this.largeBodies = largeBodies;
    }

    void install(@Observes Router router) {
        router.post(PATH).order(ORDER).handler(this::serve);
    }

    private void serve(RoutingContext context) {
        Cancellable work = Uni.createFrom()
                .deferred(() -> submit(context))
                .subscribe()
                .with(sent -> {}, failure -> Problems.send(context, Problems.errorOf(failure)));
        if (context.request().query() != null && !context.response().ended()) {
            // A caller who hangs up waits no longer.
            context.addEndHandler(end -> work.cancel());
        }
    }

    private Uni<Void> submit(RoutingContext context) {
        Caller.of(context).require(Caller.WRITER);
        HttpServerRequest request = context.request();
        Params.only(request, PARAMETERS.toArray(String[]::new));
        long waitMs = Params.waitMs(request.getParam("wait"));
        boolean replaces = Params.flag("replace", request.getParam("replace"), false);
        var defaults = new TaskParser.Defaults(
                QueueSettings.DEFAULT, Scope.ALL, null, null, Access.keyName(context), Traceparent.of(context));
        return RequestBody.parse(
                        request,
                        TaskParser.MAX_BYTES,
                        "A task",
                        body -> parser.parse(body, 0, body.length, defaults, 0))
                .chain(submission -> Intake.submit(store, submission, replaces, comparer)
                        .chain(receipt -> answer(request, submission, receipt, waitMs)));
    }

    private Uni<Void> answer(HttpServerRequest request, Submission submission, Intake.Receipt receipt, long waitMs) {
        if (receipt.refusal() != null) {
            throw receipt.refusal();
        }
        Task task = Objects.requireNonNull(receipt.first());
        boolean accepted = receipt.accepted() > 0;
        Uni<TaskView> view = accepted && waitMs == 0
                ? Uni.createFrom()
                        .item(TaskView.of(
                                task,
                                TaskBodies.of(submission.input(), submission.metadata(), null),
                                dispatch.whyNot(task),
                                null))
                : reader.await(task.spec().id(), waitMs, largeBodies.responseMemory(request));
        return view.chain(shown -> Answers.send(request.response().setStatusCode(accepted ? 202 : 200), shown));
    }
}
