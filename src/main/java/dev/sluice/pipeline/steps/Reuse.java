package dev.sluice.pipeline.steps;

import dev.sluice.pipeline.Steps;
import dev.sluice.pipeline.steps.StepCall.Output;
import dev.sluice.support.json.Json;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.Map;

/** Makes a request of one row only if no answer to it is kept. */
final class Reuse {
    /** Names one row's requests. A row that asks the same twice may want two samples, so each asking has a number. */
    static final class Namer {
        private final Map<String, Integer> timesAsked = new HashMap<>();

        String next(String fingerprint) {
            return fingerprint + timesAsked.merge(fingerprint, 1, Integer::sum);
        }
    }

    private final KeptOutputs kept;
    private final Steps steps;

    private final Namer names = new Namer();

    Reuse(KeptOutputs kept, Steps steps) {
        this.kept = kept;
        this.steps = steps;
    }

    Uni<Output> answer(StepCall call, Uni<Output> ask) {
        return steps.compute(call.size(), call::fingerprint).chain(fingerprint -> {
            String request = names.next(fingerprint);
            return kept.find(request)
                    .chain(found -> found.isPresent()
                            ? steps.compute(found.get().length, () -> call.outputOf(found.get()))
                            : ask.invoke(output -> kept.keep(request, Json.bytes(output.value()))));
        });
    }
}
