package dev.sluice.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.cluster.Leadership;
import dev.sluice.cluster.ReplicaBus;
import dev.sluice.config.ProviderSettings;
import dev.sluice.intake.TaskLoader;
import dev.sluice.intake.TaskParser;
import dev.sluice.lifecycle.BudgetSetting;
import dev.sluice.lifecycle.QueuePatch;
import dev.sluice.lifecycle.TaskCommands;
import dev.sluice.model.Budget;
import dev.sluice.model.BudgetScope;
import dev.sluice.model.Counts;
import dev.sluice.model.Endpoint;
import dev.sluice.model.Money;
import dev.sluice.model.PriceParser;
import dev.sluice.model.QueueSettings;
import dev.sluice.model.Scope;
import dev.sluice.model.Task;
import dev.sluice.model.TaskType;
import dev.sluice.model.Tenant;
import dev.sluice.model.Tenants;
import dev.sluice.model.Waiting;
import dev.sluice.pipeline.Pipeline;
import dev.sluice.pipeline.Pipelines;
import dev.sluice.provider.routing.LivePermits;
import dev.sluice.provider.routing.Origins;
import dev.sluice.provider.routing.Providers;
import dev.sluice.provider.transport.Network;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.quota.facts.ModelReport;
import dev.sluice.request.Request;
import dev.sluice.request.StandaloneRequest;
import dev.sluice.request.prices.PriceBook;
import dev.sluice.store.Store;
import dev.sluice.store.budgets.BudgetTable;
import dev.sluice.store.ledger.PriceTable;
import dev.sluice.store.queues.CountTable;
import dev.sluice.store.tasks.TaskTable;
import dev.sluice.store.write.Tx;
import dev.sluice.support.MemoryBudget;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonFields;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Call;
import dev.sluice.testing.Latch;
import dev.sluice.testing.MockProvider;
import dev.sluice.testing.Patience;
import dev.sluice.testing.Reply;
import dev.sluice.testing.SteppedStore;
import dev.sluice.testing.StoreKind;
import dev.sluice.tracker.Waiters;
import dev.sluice.tracker.Waits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The shipped dispatcher, gate, retry policy and governor on a real store and a real mock provider, under a stepped
 * clock. The clock moves only when nothing else can, so minutes take moments and every wait is exact.
 */
final class DispatchRig implements AutoCloseable {
    static final String MODEL = "m";

    /** A request as the provider saw it. {@code at} counts from the start. */
    record Arrival(long at, String prompt, Call call) {}

    final List<Arrival> arrivals = new CopyOnWriteArrayList<>();
    final Store store;

    /** Unless it is zero, the clock moves by this much at a time, and not to its next action. Days then take moments too. */
    Duration stride = Duration.ZERO;

    /** How long the provider takes over each call. */
    volatile ToLongFunction<Call> latencyMs = call -> 200;

    private final SteppedStore clock;
    private final long start;
    private final boolean answersAtOnce;
    private final MockProvider provider = new MockProvider();
    private final Set<Call> beingAnswered = ConcurrentHashMap.newKeySet();
    private final Providers providers;
    private final Pipelines pipelines;
    private final DispatchService dispatch;
    private final ReplicaBus bus;
    private final Leadership leadership;
    private final LivePermits livePermits;
    private volatile Function<Call, Reply> script = call -> ok();

    DispatchRig() {
        this(Map.of());
    }

    DispatchRig(Map<TaskType, Pipeline> withSteps) {
        this(withSteps, List.of());
    }

    /** A pool whose members are paths of the mock. One that is named {@code standby} is. */
    DispatchRig(Map<TaskType, Pipeline> withSteps, List<String> members) {
        this(withSteps, members, null);
    }

    /** With another provider than the mock, which answers at once. */
    DispatchRig(ProviderSettings other) {
        this(Map.of(), List.of(), other);
    }

    private DispatchRig(Map<TaskType, Pipeline> withSteps, List<String> members, @Nullable ProviderSettings other) {
        answersAtOnce = other != null;
        try {
            clock = new SteppedStore(StoreKind.selected());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        start = clock.now();
        store = clock.store;
        provider.on(call -> true, this::answer);
        providers = new Providers(
                other != null
                        ? List.of(other)
                        : members.isEmpty()
                                ? List.of(ProviderSettings.demo(URI.create(provider.url())))
                                : members.stream().map(this::member).toList(),
                Network.direct(clock.vertx));
        new PriceBook(store, null).serve(providers.all());
        pipelines = new Pipelines(providers, withSteps);
        bus = new ReplicaBus(store, clock);
        leadership = new Leadership(store, clock, bus);
        dispatch = new DispatchService(
                store,
                clock,
                MemoryBudget.ofHeap(clock),
                leadership,
                bus,
                providers,
                pipelines,
                new SteppedRunner(clock));
        leadership.assign(dispatch);
        livePermits = new LivePermits(
                providers, new Origins(store, clock, providers), clock, bus, store.replica(), dispatch::line);
    }

    private ProviderSettings member(String name) {
        return ProviderSettings.of(
                name,
                Map.of(
                        "base-url",
                        provider.url("/" + name + "/v1"),
                        "standby",
                        String.valueOf(name.equals("standby"))));
    }

    static Reply ok() {
        return Reply.echo().withAmpleQuota();
    }

    /** The script must make a new reply for each call. */
    void answer(Function<Call, Reply> replies) {
        script = replies;
    }

    /** Starts dispatching what has been added so far, as after a restart. */
    DispatchRig begin() {
        clock.run(leadership::start);
        settle();
        return this;
    }

    /** A chat task of the bulk queue, whose id is its prompt. Change it before it is added. */
    static ObjectNode chat(String prompt) {
        return Bodies.chatTask(MODEL, prompt).put("id", prompt);
    }

    static List<ObjectNode> chats(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> chat(prefix + i)).toList();
    }

    void add(List<ObjectNode> tasks) {
        add(tasks, "");
    }

    void add(List<ObjectNode> tasks, String keyName) {
        var parser = new TaskParser(clock, providers, pipelines, null, () -> Tenants.NONE);
        var defaults = new TaskParser.Defaults(QueueSettings.BULK, Scope.ALL, null, null, keyName, null);
        // A commit at a time, since a larger upload needs a replica that has begun.
        for (int from = 0; from < tasks.size(); from += 1000) {
            byte[] file = Bodies.lines(tasks.subList(from, Math.min(tasks.size(), from + 1000)))
                    .getBytes(StandardCharsets.UTF_8);
            try {
                TaskLoader.submit(
                        store, new ByteArrayInputStream(file), line -> parser.parseLine(line, defaults), false);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        settle();
    }

    /** Makes a live call, and another whenever one has ended. */
    void keepCalling(Tenant tenant, JsonNode chat) {
        var call = ComposedRequest.of(Endpoint.CHAT, Json.bytes(chat));
        var request = Request.standalone(
                Endpoint.CHAT,
                call.estimate(),
                Duration.ofHours(1),
                Request.Sender.withKey(tenant.stored("app"), null));
        clock.execute(() -> new StandaloneRequest(store, clock, MemoryBudget.ofHeap(clock), request, call.body(), null)
                .send(livePermits.acquire(call.estimate(), tenant, Set.of()))
                .subscribe()
                .with(outcome -> keepCalling(tenant, chat), ended -> {}));
    }

    void setQueue(String name, Object... fields) {
        clock.write(new QueuePatch(name, Json.bytes(Bodies.object(fields)))::apply);
        settle();
    }

    void setPrice(JsonNode price) {
        clock.write(tx -> {
            PriceTable.save(tx, new PriceTable.Key(MODEL, ""), PriceParser.parse(Json.bytes(price)));
            return 0;
        });
        settle();
    }

    void setBudget(BudgetScope scope, BigDecimal dollars, @Nullable String per) {
        byte[] body = Json.bytes(Bodies.object("budget", Bodies.object("usd", dollars, "per", per)));
        clock.write(tx -> {
            JsonFields.readObject(
                    body, 0, body.length, "It", (field, json) -> new BudgetSetting(json).apply(tx, scope));
            return 0;
        });
        settle();
    }

    /** In dollars, in the period in which the budget was last used. */
    BigDecimal spent(BudgetScope scope) {
        return Money.ofPicos(store.read(sql -> BudgetTable.find(sql, Budget.Key.money(scope)))
                        .spent())
                .decimal();
    }

    /** Goes on with a dispatcher that knows only what is stored, while the last one's requests finish. */
    void handOver() {
        clock.run(dispatch::end);
        long epoch = clock.write(Tx::epoch);
        clock.run(() -> dispatch.begin(epoch));
        settle();
    }

    void cancelAll() {
        new TaskCommands(store, new Waiters(store, clock))
                .cancelAll(Scope.ALL, true)
                .await()
                .indefinitely();
        settle();
    }

    /** Milliseconds since the start. */
    long now() {
        return clock.now() - start;
    }

    String timeIn(Duration time) {
        return Instant.ofEpochMilli(clock.now()).plus(time).toString();
    }

    void runFor(Duration time) {
        long end = clock.now() + time.toMillis();
        while (clock.now() < end) {
            step(end);
            settle();
        }
    }

    private void step(long end) {
        if (stride.isZero()) {
            clock.step(end);
        } else {
            clock.advance(Duration.ofMillis(Math.min(stride.toMillis(), end - clock.now())));
        }
    }

    /** Fails unless the condition comes true within the limit. */
    void runUntil(Duration limit, BooleanSupplier done) {
        long end = clock.now() + limit.toMillis();
        while (!done.getAsBoolean()) {
            assertThat(clock.now())
                    .as("still waiting, with %s and %s", counts(), waits())
                    .isLessThan(end);
            step(end);
            settle();
        }
    }

    void finishWithin(Duration limit) {
        runUntil(limit, () -> counts().active() == 0);
    }

    Counts counts() {
        return store.read(sql -> CountTable.covered(sql, Scope.ALL, start).counts());
    }

    Task task(String id) {
        return store.read(sql -> TaskTable.byId(sql, id));
    }

    /** When the task finished, counted from the start. */
    long finishedAt(String id) {
        return task(id).finishedAt() - start;
    }

    List<Arrival> arrivals(String prompt) {
        return arrivals.stream()
                .filter(arrival -> arrival.prompt.equals(prompt))
                .toList();
    }

    /** How long the queued tasks will take, by the limits that the forecast is given. */
    double secondsUnderQuota() {
        double queued = (double) counts().queued();
        return clock.call(dispatch::outlooks).await().indefinitely().byModel().get(MODEL).own().stream()
                .mapToDouble(limit -> limit.secondsFor(queued, clock.now()))
                .max()
                .orElseThrow();
    }

    Waits waits() {
        return clock.call(dispatch::waits).await().indefinitely();
    }

    @Nullable
    Waiting hold() {
        return reports().stream()
                .map(ModelReport::hold)
                .filter(Objects::nonNull)
                .findAny()
                .orElse(null);
    }

    private List<ModelReport> reports() {
        return clock.call(() -> dispatch.router() == null
                        ? List.<ModelReport>of()
                        : providers.all().stream()
                                .flatMap(each -> dispatch.router().governor(each).report(clock.now()).stream())
                                .toList())
                .await()
                .indefinitely();
    }

    private Reply answer(Call call) {
        var latch = new Latch();
        Reply reply = script.apply(call).after(latch);
        arrivals.add(new Arrival(now(), call.prompt(), call));
        long due = clock.now() + latencyMs.applyAsLong(call);
        clock.execute(() -> {
            beingAnswered.add(call);
            clock.at(due, () -> {
                beingAnswered.remove(call);
                latch.release();
            });
        });
        return reply;
    }

    /** Waits until the store has nothing to write, and each request that has a permit is waiting at the provider. */
    private void settle() {
        long giveUpAt = System.nanoTime() + Patience.LIMIT.toNanos();
        while (true) {
            clock.run(() -> {});
            boolean awaiting = awaitsOtherProvider();
            long before = clock.actionsRun();
            // It changes nothing, and so is answered as soon as the writes before it are.
            clock.write(tx -> 0);
            clock.run(() -> {});
            int inFlight = reports().stream().mapToInt(ModelReport::inFlight).sum();
            beingAnswered.removeIf(Call::closedEarly);
            if (inFlight == beingAnswered.size() && !awaiting && clock.actionsRun() - before <= 3) {
                return;
            }
            assertThat(System.nanoTime())
                    .as("%d in flight, %d at the provider", inFlight, beingAnswered.size())
                    .isLessThan(giveUpAt);
        }
    }

    private boolean awaitsOtherProvider() {
        return answersAtOnce
                && (counts().processing() > 0
                        || clock.call(dispatch::sendingBatches).await().indefinitely());
    }

    @Override
    public void close() {
        clock.run(dispatch::end);
        bus.close();
        clock.close();
        provider.close();
    }
}
