package dev.sluice.pipeline.steps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.steps.StepCall.Output;
import dev.sluice.pipeline.steps.template.Path;
import dev.sluice.pipeline.steps.template.Values;
import dev.sluice.pipeline.structured.JsonChat;
import dev.sluice.provider.wire.Fault;
import dev.sluice.request.Parked;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.CompositeException;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at one row, on the event loop. A step starts as soon as those that it reads have ended. After a failure
 * nothing more starts, and what is under way is seen through, since it is paid for.
 */
final class RowRun {
    static final int MAX_ITEMS = 1000;
    private static final int MAX_SIDE_BY_SIDE = 32;
    private static final int MAX_CHARACTERS_UNDER_WAY = 1 << 20;
    private static final long MAX_OUTPUT_CHARACTERS = 64_000_000;
    /** 1,536 numbers as text, and the copies of them in the row's result and its commit. */
    private static final long BYTES_A_VECTOR = 80 << 10;

    /** The outputs of a step's items, as they come. */
    private static final class Items {
        final ArrayNode outputs = Json.MAPPER.createArrayNode();
        int missing;
    }

    private record Work(Step step, Values values, @Nullable Items items, int index) {}

    private final Plan plan;
    private final Steps steps;
    private final JsonChat jsonChat;
    private final @Nullable Reuse reuse;

    /** Worker threads read this while they render. */
    private final Map<String, JsonNode> outputs = new ConcurrentHashMap<>();

    private final Values values;
    private final List<Step> waiting;
    private final Deque<Work> ready = new ArrayDeque<>();
    private final List<Throwable> failures = new ArrayList<>(0);
    private @Nullable UniEmitter<? super Void> whenEnded;
    private int running;
    private long charactersUnderWay;
    private long outputCharacters;
    private boolean stopping;
    private boolean rendering;
    private boolean advancing;

    RowRun(Plan plan, JsonNode row, Steps steps, JsonChat jsonChat, @Nullable KeptOutputs kept) {
        this.plan = plan;
        this.steps = steps;
        this.jsonChat = jsonChat;
        this.reuse = kept == null ? null : new Reuse(kept, steps);
        this.values = Values.of(row, outputs);
        this.waiting = new ArrayList<>(plan.inRunningOrder());
    }

    /** The outputs by step name, as JSON. If it fails, the task shows those of the steps that ended. */
    Uni<byte[]> outputs() {
        return Uni.createFrom()
                .<Void>emitter(caller -> {
                    whenEnded = caller;
                    advance();
                })
                .chain(() -> failures.isEmpty() ? written() : showAndFail());
    }

    private Uni<byte[]> showAndFail() {
        Throwable failure = failures.size() == 1 ? failures.get(0) : new CompositeException(failures);
        return outputs.isEmpty()
                ? Uni.createFrom().failure(failure)
                : written()
                        .call(steps::show)
                        .onItemOrFailure()
                        .transformToUni((shown, lost) -> Uni.createFrom().failure(failure));
    }

    private Uni<byte[]> written() {
        ObjectNode result = Json.MAPPER.createObjectNode();
        for (Step step : plan.steps()) {
            JsonNode output = outputs.get(step.key());
            if (output != null) {
                result.set(step.name(), output);
            }
        }
        return steps.compute(outputCharacters, () -> Json.bytes(result));
    }

    /** Work that ends at once calls back in here, and is left to the loop so that the stack stays flat. */
    private void advance() {
        if (advancing) {
            return;
        }
        advancing = true;
        for (openSteps(); mayStart(); openSteps()) {
            start(ready.remove());
        }
        advancing = false;
        if (running == 0 && whenEnded != null) {
            whenEnded.complete(null);
        }
    }

    /** One is rendered at a time, since its size is not known before. */
    private boolean mayStart() {
        return !stopping
                && !ready.isEmpty()
                && !rendering
                && running < MAX_SIDE_BY_SIDE
                && charactersUnderWay < MAX_CHARACTERS_UNDER_WAY;
    }

    private void openSteps() {
        for (var each = waiting.iterator(); each.hasNext() && !stopping; ) {
            Step step = each.next();
            if (outputs.keySet().containsAll(step.after())) {
                each.remove();
                open(step);
            }
        }
    }

    private void open(Step step) {
        Path forEach = step.forEach();
        if (step.skips(values)) {
            outputs.put(step.key(), NullNode.getInstance());
        } else if (forEach == null) {
            // It goes ahead of another step's items, which may be many.
            ready.addFirst(new Work(step, values, null, 0));
        } else {
            openItems(step, values.at(forEach));
        }
    }

    private void openItems(Step step, JsonNode list) {
        if (list.size() > MAX_ITEMS && list.isArray()) {
            fail(
                    step.name(),
                    StepCall.tooLarge("It has " + list.size() + " items, and takes " + MAX_ITEMS + " at most."));
        } else if (list.isArray()) {
            var items = new Items();
            List<@Nullable Values> turns = step.turns(values);
            for (int i = 0; i < turns.size(); i++) {
                Values withItem = turns.get(i);
                items.outputs.addNull();
                if (withItem != null) {
                    items.missing++;
                    ready.add(new Work(step, withItem, items, i));
                }
            }
            if (items.missing == 0) {
                outputs.put(step.key(), items.outputs);
            } else if (step.action() instanceof Step.Embed) {
                steps.expectOutput(items.missing * BYTES_A_VECTOR);
            }
        } else if (Values.holds(list)) {
            fail(step.name(), ProviderFailure.finalAnswer(Fault.REJECTED, step.forEach() + " is not a list."));
        } else {
            outputs.put(step.key(), NullNode.getInstance());
        }
    }

    private void start(Work work) {
        running++;
        rendering = true;
        Uni.createFrom()
                .deferred(() -> StepCall.render(work.step, work.values, steps))
                .onTermination()
                .invoke(() -> rendering = false)
                .chain(call -> {
                    charactersUnderWay += call.size();
                    advance();
                    Uni<Output> made =
                            Uni.createFrom().deferred(() -> call.make(Integer.toString(work.index), steps, jsonChat));
                    return (reuse == null || work.step.model() == null ? made : reuse.answer(call, made))
                            .onTermination()
                            .invoke(() -> charactersUnderWay -= call.size());
                })
                .invoke(output -> keep(work, output))
                .subscribe()
                .with(output -> ended(), failure -> {
                    fail(work.step.name() + (work.items == null ? "" : "." + work.index), failure);
                    ended();
                });
    }

    private void keep(Work work, Output output) {
        outputCharacters += output.size();
        if (outputCharacters > MAX_OUTPUT_CHARACTERS) {
            throw StepCall.tooLarge("The row's outputs come to more than " + MAX_OUTPUT_CHARACTERS + " characters.");
        } else if (work.items == null) {
            outputs.put(work.step.key(), output.value());
        } else {
            work.items.outputs.set(work.index, output.value());
            if (--work.items.missing == 0) {
                outputs.put(work.step.key(), work.items.outputs);
            }
        }
    }

    /** A round of batches goes on past what the next round can mend, or each such failure would cost a round. */
    private void fail(String place, Throwable failure) {
        stopping |= !(failure instanceof Parked
                || (steps.inRounds() && failure instanceof ProviderFailure refused && refused.retryable()));
        failures.add(failure instanceof ProviderFailure known ? known.prefixed("Step " + place + ": ") : failure);
    }

    private void ended() {
        running--;
        advance();
    }
}
