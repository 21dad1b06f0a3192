package dev.sluice.pipeline;

import dev.sluice.model.Endpoint;
import dev.sluice.provider.wire.ComposedRequest;
import dev.sluice.store.jobs.JobAnswers;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What a running task may do. A pipeline starts from its beginning on every attempt; steps that were answered
 * before are replayed from the store, so a pipeline must reach each step under the same name every time.
 */
public interface Steps {
    /** Reading more than this would hold up every connection of the event loop. */
    int SMALL_BYTES = 16 << 10;

    /** One request. {@code step} is its name in the ledger and {@code part} tells apart the requests of a step. */
    record Request(String step, String part, ComposedRequest composed) {}

    /** The task's number, which no other task ever has. */
    long taskSeq();

    String taskId();

    /** Claims the task, and gives its input. */
    Uni<byte[]> input();

    /** Claims the task and sends its input as it is, with one commit for both. */
    Uni<Pipeline.Result> sendInput(Endpoint endpoint);

    /**
     * Reads the saved answer to this step and part, or else sends the request and saves the answer once {@code read}
     * accepts it. Fails with the {@code ProviderFailure} of the request, or with one that {@code read} throws. A large
     * answer is read on a worker thread. Subscribe on the event loop.
     *
     * <p>Many may be under way at once, though each holds its body, so a pipeline keeps them to some dozens. One that has
     * left is seen through and saved even if its subscriber is gone. Of several failures, collected in a
     * {@code CompositeException}, the gravest ends the attempt.
     */
    <T> Uni<T> ask(Request request, Function<byte[], T> read);

    /** Whether {@link #ask} would read an earlier attempt's answer. Any thread may ask. */
    boolean isSaved(Request request);

    /**
     * Whether requests go into a provider's batch, and so fail with {@code Parked} until a later attempt. Each attempt is
     * then a round of up to a day, in which a pipeline should ask all that it can.
     */
    default boolean inRounds() {
        return false;
    }

    /** The part with this prefix that an earlier round has asked for, unless it was refused. Any thread may ask. */
    default Optional<String> partInBatch(String step, String prefix) {
        return Optional.empty();
    }

    /** Computes a value on a worker thread once, and saves it, so that later attempts see the same one. */
    Uni<byte[]> remember(String name, Callable<byte[]> value);

    /** What {@link #remember} saved under this name in an earlier attempt. */
    Uni<Optional<byte[]>> recall(String name);

    /** Runs slow or blocking work on a worker thread and continues on the event loop's. */
    <T> Uni<T> offload(Callable<T> work);

    /** Does work on so many bytes or characters in place if they are few, and else as {@link #offload} does. */
    default <T> Uni<T> compute(long size, Supplier<T> work) {
        return size <= SMALL_BYTES ? Uni.createFrom().item(work) : offload(work::get);
    }

    /** The task is going to hold about so many more bytes of outputs, which leaves less memory for starting others. */
    void expectOutput(long bytes);

    /** Has a job's answer stored with the task's next write, which is that of the answer it was read from. */
    void keep(JobAnswers.Answer answer);

    /** Saves the result so far, which the task shows if it never completes. */
    Uni<Void> show(byte[] partialResult);
}
