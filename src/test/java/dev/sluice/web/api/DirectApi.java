package dev.sluice.web.api;

import static dev.sluice.testing.Bodies.object;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.intake.Intake;
import dev.sluice.intake.TaskLoader;
import dev.sluice.intake.TaskParser;
import dev.sluice.job.JobChanges;
import dev.sluice.job.JobDefinition;
import dev.sluice.job.JobPlans;
import dev.sluice.job.RunStarter;
import dev.sluice.job.TableImport;
import dev.sluice.job.table.TableOptions;
import dev.sluice.lifecycle.BudgetSetting;
import dev.sluice.lifecycle.Erasure;
import dev.sluice.lifecycle.QueuePatch;
import dev.sluice.lifecycle.TaskCommands;
import dev.sluice.lifecycle.TenantPatch;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Counts;
import dev.sluice.model.Endpoint;
import dev.sluice.model.PriceParser;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Status;
import dev.sluice.model.Task;
import dev.sluice.model.Tenant;
import dev.sluice.pipeline.steps.StepsPipeline;
import dev.sluice.provider.wire.Fault;
import dev.sluice.store.Store;
import dev.sluice.store.db.Sql;
import dev.sluice.store.events.Outbox;
import dev.sluice.store.jobs.JobTable;
import dev.sluice.store.ledger.LedgerLines;
import dev.sluice.store.ledger.PriceTable;
import dev.sluice.store.ledger.UsageTable;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.TaskPages;
import dev.sluice.store.write.Tx;
import dev.sluice.support.ApiError;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Stub;
import dev.sluice.tracker.CountsView;
import dev.sluice.tracker.TaskBodies;
import dev.sluice.tracker.TaskView;
import dev.sluice.tracker.Waiters;
import dev.sluice.web.http.Caller;
import dev.sluice.web.http.LiveCalls;
import dev.sluice.web.http.Params;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.io.ByteArrayInputStream;
import java.time.LocalDate;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes that the fault suite uses, without a server: each calls what its resource calls, and gives the same view. */
public final class DirectApi {
    private static final int PAGE = 1000;

    private record Asked(Caller caller, String name, QueryStringDecoder uri, byte[] body) {
        Tenant tenant() {
            return caller.tenant();
        }

        String stored() {
            return tenant().stored(name);
        }

        @Nullable
        String parameter(String key) {
            return uri.parameters().containsKey(key) ? uri.parameters().get(key).get(0) : null;
        }

        Scope scope() {
            return new Scope(
                    tenant(),
                    parameter("queue"),
                    parameter("group") == null ? null : tenant().stored(parameter("group")));
        }

        TaskParser.Defaults defaults() {
            return new TaskParser.Defaults(QueueSettings.BULK, Scope.ALL, null, null, caller.keyName(), null);
        }
    }

    public final RunStarter runs;

    private final Store store;
    private final Scheduler loop;
    private final TaskParser parser;
    private final StepsPipeline steps;
    private final LiveCalls liveCalls;
    private final Function<Callable<?>, Uni<Object>> blocking;
    private final Waiters waiters;
    private final TaskCommands commands;
    private final Erasure erasure;
    private final JobChanges jobs;
    private final TableImport tables;

    /** {@code blocking} runs what the service runs on its readers of files. */
    public DirectApi(
            Store store,
            Scheduler loop,
            TaskParser parser,
            StepsPipeline steps,
            JobPlans plans,
            LiveCalls liveCalls,
            Function<Callable<?>, Uni<Object>> blocking) {
        this.store = store;
        this.loop = loop;
        this.parser = parser;
        this.steps = steps;
        this.liveCalls = liveCalls;
        this.blocking = blocking;
        this.waiters = new Waiters(store, loop);
        this.commands = new TaskCommands(store, waiters);
        this.erasure = new Erasure(store, waiters);
        this.jobs = new JobChanges(store);
        this.tables = new TableImport(store, plans, jobs);
        this.runs = new RunStarter(store, plans, jobs, steps);
    }

    /** Emits the body of a 2xx, or fails with an {@link ApiError}. */
    public Uni<String> call(Tenant tenant, String method, String path, String body) {
        var uri = new QueryStringDecoder(path);
        String[] parts = uri.path().split("/", -1);
        boolean named = parts.length > 3 && !uri.path().matches("/v1/.*|/api/queue/.*|/api/tasks/bulk");
        var asked = new Asked(
                new Caller(tenant, Caller.OPERATOR, tenant.stored(""), false),
                named ? parts[3] : "",
                uri,
                body.getBytes(UTF_8));
        String route = method + " " + (named ? uri.path().replaceFirst("(/api/\\w+/)[^/]+", "$1*") : uri.path());
        return Uni.createFrom()
                .deferred(() ->
                        answer(route, asked).map(view -> view instanceof JsonNode json ? Bodies.text(json) : "{}"));
    }

    private Uni<?> answer(String route, Asked asked) {
        return switch (route) {
            case "PUT /api/prices/*" ->
                store.write(
                        tx -> PriceTable.save(tx, new PriceTable.Key(asked.name, ""), PriceParser.parse(asked.body)));
            case "PUT /api/queues/*" ->
                setting(BudgetScope.ofQueue(asked.name), new QueuePatch(asked.name, asked.body)::apply);
            case "PUT /api/tenants/*" ->
                setting(
                        BudgetScope.of(new Tenant(asked.name)),
                        new TenantPatch(new Tenant(asked.name), asked.body)::apply);
            case "PUT /api/groups/*" -> setGroup(BudgetScope.ofGroup(asked.stored()), asked.body);
            case "POST /api/tasks" -> submit(asked);
            case "POST /api/tasks/bulk" ->
                blocking.apply(() -> TaskLoader.submit(
                        store,
                        new ByteArrayInputStream(asked.body),
                        line -> parser.parseLine(line, asked.defaults()),
                        false));
            case "GET /api/tasks/*" ->
                waiters.untilFinished(
                                asked.stored(),
                                Params.waitMs(asked.parameter("wait")),
                                store.query(sql -> require(sql, asked).status().finished()))
                        .chain(() -> store.query(sql -> view(sql, require(sql, asked))));
            case "POST /api/tasks/*/cancel" ->
                commands.cancel(asked.stored()).chain(task -> store.query(sql -> view(sql, task)));
            case "POST /api/tasks/*/retry" -> commands.retry(asked.stored());
            case "DELETE /api/tasks/*" -> erasure.task(asked.stored());
            case "DELETE /api/tasks" -> erasure.group(asked.scope());
            case "POST /api/queue/cancel" ->
                commands.cancelAll(asked.scope(), Boolean.parseBoolean(asked.parameter("running")));
            case "PUT /api/jobs/*" ->
                jobs.define(asked.stored(), new JobDefinition(asked.body, steps))
                        .chain(() -> job(asked));
            case "PUT /api/jobs/*/rows" ->
                blocking.apply(() ->
                                tables.read(asked.stored(), new ByteArrayInputStream(asked.body), TableOptions.NONE))
                        .chain(job -> jobs.erased((Long) job));
            case "POST /api/jobs/*/run" -> runs.start(asked.stored(), Long.MAX_VALUE, asked.caller.keyName());
            case "GET /api/jobs/*" -> job(asked);
            case "DELETE /api/jobs/*" -> jobs.delete(asked.stored());
            case "POST /v1/chat/completions" -> relay(asked);
            case "GET /api/tasks" -> store.query(sql -> page(sql, asked));
            case "GET /api/tasks/*/requests" ->
                store.query(sql -> items(
                        LedgerLines.of(sql, require(sql, asked).seq()).stream().map(RequestView::of)));
            case "GET /api/queue/status" ->
                store.query(sql -> status(
                        CountTable.covered(sql, asked.scope(), loop.now()).counts()));
            case "GET /api/usage" ->
                store.query(sql -> items(UsageTable.totals(
                                sql,
                                Set.of(UsageTable.Dimension.MODEL, UsageTable.Dimension.GROUP),
                                asked.scope(),
                                LocalDate.MIN,
                                LocalDate.MAX)
                        .stream()
                        .map(total -> UsageResource.UsageSum.of(total, asked.caller))));
            default -> throw new IllegalArgumentException(route);
        };
    }

    private Uni<JsonNode> setting(BudgetScope scope, Consumer<Tx> change) {
        return store.write(tx -> {
            change.accept(tx);
            return object("budget", BudgetView.of(tx.sql(), scope, tx.now()));
        });
    }

    private Uni<JsonNode> setGroup(BudgetScope group, byte[] body) {
        return setting(
                group,
                tx -> JsonFields.readObject(
                        body, 0, body.length, "A group", (field, json) -> new BudgetSetting(json).apply(tx, group)));
    }

    private Uni<?> submit(Asked asked) {
        return Intake.submit(store, parser.parse(asked.body, 0, asked.body.length, asked.defaults(), 0), false, loop)
                .invoke(receipt -> {
                    if (receipt.refusal() != null) {
                        throw receipt.refusal();
                    }
                });
    }

    private Uni<JsonNode> relay(Asked asked) {
        HttpServerResponse response =
                Stub.of(HttpServerResponse.class, (method, given) -> method.equals("headWritten") ? false : null);
        RoutingContext context = Stub.of(
                RoutingContext.class,
                (method, given) ->
                        method.equals("response") ? response : "sluice.caller".equals(given[0]) ? asked.caller : null);
        return liveCalls.send(
                LiveCalls.Call.of(Endpoint.CHAT, asked.body),
                null,
                context,
                (outcome, memory) ->
                        outcome.failure() == null || outcome.failure().fault() == Fault.CUT_OFF
                                ? Uni.createFrom().item(Json.tree(outcome.body()))
                                : Uni.createFrom()
                                        .failure(new ApiError(
                                                LiveCalls.statusFor(outcome.failure()),
                                                outcome.failure().detail())));
    }

    private Uni<JsonNode> job(Asked asked) {
        return store.query(sql -> treeOf(JobView.of(sql, JobTable.require(sql, asked.stored()), loop.now())));
    }

    private JsonNode page(Sql sql, Asked asked) {
        long after = asked.parameter("after") == null ? 0 : Long.parseLong(asked.parameter("after"));
        List<Task> tasks = TaskPages.page(sql, asked.scope(), Status.ALL, TaskPages.Order.ARRIVAL, after, PAGE);
        return object(
                "items",
                tasks.stream().map(task -> view(sql, task)).toList(),
                "next",
                tasks.size() < PAGE ? null : tasks.get(PAGE - 1).seq());
    }

    private Task require(Sql sql, Asked asked) {
        return store.controls().effective(TaskReader.require(sql, asked.stored()));
    }

    private JsonNode view(Sql sql, Task task) {
        return treeOf(
                TaskView.of(store.controls().effective(task), TaskBodies.load(sql, task), null, Outbox.of(sql, task)));
    }

    private static JsonNode status(Counts counts) {
        return treeOf(CountsView.of(counts));
    }

    private static JsonNode items(Stream<? extends Record> views) {
        return object("items", views.map(DirectApi::treeOf).toList());
    }

    private static JsonNode treeOf(Record view) {
        return Json.tree(Json.bytes(view));
    }
}
