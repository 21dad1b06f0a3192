package dev.sluice.dispatch.attempt;

import dev.sluice.model.Waiting;
import dev.sluice.pipeline.Steps;
import dev.sluice.provider.routing.Postponed;
import dev.sluice.provider.wire.MalformedAnswer;
import dev.sluice.provider.wire.WireFormat;
import dev.sluice.request.ProviderFailure;
import dev.sluice.store.Store;
import dev.sluice.store.db.StoreException;
import dev.sluice.store.tasks.Bodies;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;

/** The steps of one attempt. Each answer is on disk before the pipeline sees it, so none is paid for twice. */
final class SavedSteps implements Steps {
    private final Attempt attempt;
    private final Store store;
    private final Set<String> saved;
    private final long taskSeq;
    private final String taskId;

    SavedSteps(Attempt attempt, Store store, List<String> saved) {
        this.attempt = attempt;
        this.store = store;
        this.saved = Set.copyOf(saved);
        this.taskSeq = attempt.task().seq();
        this.taskId = attempt.task().spec().id();
    }

    @Override
    public long taskSeq() {
        return taskSeq;
    }

    @Override
    public String taskId() {
        return taskId;
    }

    @Override
    public <T> Uni<T> ask(Request request, Function<byte[], T> read) {
        String name = nameOf(request);
        if (saved.contains(name)) {
            return load(name).chain(answer -> decode(answer, read));
        }
        return offload(() -> WireFormat.OPENAI.estimate(request.endpoint(), request.body()))
                .chain(target -> attempt.send(request.step(), request.endpoint(), target, request.body()))
                .chain(answer ->
                        decode(answer, read).call(() -> attempt.save(true, update -> update.saving(name, answer))));
    }

    @Override
    public boolean isSaved(Request request) {
        return saved.contains(nameOf(request));
    }

    private static String nameOf(Request request) {
        return request.step() + "/" + request.part();
    }

    /** Megabytes of embeddings would hold up every connection if they were decoded on the event loop. */
    private <T> Uni<T> decode(byte[] answer, Function<byte[], T> read) {
        return offload(() -> read.apply(answer))
                .onFailure(MalformedAnswer.class)
                .transform(malformed -> ProviderFailure.invalidAnswer(String.valueOf(malformed.getMessage())));
    }

    @Override
    public Uni<byte[]> remember(String name, Callable<byte[]> value) {
        return saved.contains(name)
                ? load(name)
                : offload(value).call(body -> attempt.save(false, update -> update.saving(name, body)));
    }

    @Override
    public Uni<Optional<byte[]>> recall(String name) {
        return saved.contains(name)
                ? load(name).map(Optional::of)
                : Uni.createFrom().item(Optional.empty());
    }

    @Override
    public <T> Uni<T> offload(Callable<T> work) {
        return Uni.createFrom()
                .<T>emitter(emitter -> {
                    try {
                        emitter.complete(work.call());
                    } catch (Exception e) {
                        emitter.fail(e instanceof StoreException down && down.unavailable() ? storeAway() : e);
                    }
                })
                .runSubscriptionOn(Infrastructure.getDefaultWorkerPool())
                .emitOn(store.loop());
    }

    @Override
    public Uni<Void> show(byte[] partialResult) {
        return Uni.createFrom()
                .deferred(() -> attempt.save(false, update -> update.showing(Bodies.Result.OK, partialResult)));
    }

    /** A step that has vanished belongs to a task that was erased, whose attempt can write nothing more. */
    private Uni<byte[]> load(String name) {
        return offload(() -> store.read(sql -> Bodies.step(sql, taskSeq, name)))
                .onItem()
                .ifNull()
                .failWith(SavedSteps::storeAway);
    }

    private static Postponed storeAway() {
        return new Postponed(
                new Waiting(Waiting.Reason.STORE_UNAVAILABLE, Waiting.INDEFINITELY, "a saved step could not be read"));
    }
}
