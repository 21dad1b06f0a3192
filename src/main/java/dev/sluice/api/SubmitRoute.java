package dev.sluice.api;

import dev.sluice.http.Access;
import dev.sluice.http.Answers;
import dev.sluice.http.LargeBodies;
import dev.sluice.http.Params;
import dev.sluice.http.Problems;
import dev.sluice.http.RequestBody;
import dev.sluice.http.Traceparent;
import dev.sluice.queue.Engine;
import dev.sluice.queue.Intake;
import dev.sluice.queue.TaskParser;
import dev.sluice.store.Bodies;
import dev.sluice.store.Store;
import dev.sluice.task.QueueSettings;
import dev.sluice.task.Scope;
import dev.sluice.task.Submission;
import dev.sluice.task.Task;
import dev.sluice.task.Threads;
import dev.sluice.tracker.TaskView;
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

/** Takes one task. Callers send it once a task, so it sits on Vert.x's router and skips a REST resource's handlers. */
@Singleton
public final class SubmitRoute {
    public static final String PATH = "/api/tasks";
    public static final List<String> PARAMETERS = List.of("wait", "replace");

    /** After access and tracing. */
    private static final int ORDER = -500;

    /** One, so that many callers who repeat the ids of large tasks hold one stored input between them. */
    private final Executor comparer = Threads.upTo(1, "sluice-compare");

    private final Store store;
    private final TaskParser parser;
    private final TaskReader reader;
    private final Engine engine;
    private final LargeBodies largeBodies;

    SubmitRoute(Store store, TaskParser parser, TaskReader reader, Engine engine, LargeBodies largeBodies) {
        this.store = store;
        this.parser = parser;
        this.reader = reader;
        this.engine = engine;
        this.largeBodies = largeBodies;
    }

    void install(@Observes Router router) {
        router.post(PATH).order(ORDER).handler(this::serve);
    }

    private void serve(RoutingContext context) {
        Cancellable work = Uni.createFrom()
                .deferred(() -> submit(context))
                .subscribe()
                .with(sent -> {}, failure -> Problems.send(context, Problems.refusalOf(failure)));
        if (context.request().query() != null) {
            // A caller who hangs up waits no longer.
            context.addEndHandler(end -> work.cancel());
        }
    }

    private Uni<Void> submit(RoutingContext context) {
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
                        .item(new TaskView(
                                task,
                                new Bodies.Input(task.seq(), submission.input(), submission.metadata()),
                                null,
                                engine.whyNot(task),
                                null))
                : reader.await(task.spec().id(), waitMs, largeBodies.turnToAnswer(request));
        return view.chain(shown -> Answers.send(request.response().setStatusCode(accepted ? 202 : 200), shown::write));
    }
}
