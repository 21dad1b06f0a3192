package dev.sluice.web.openai;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.Endpoint;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.wire.Fault;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.Scheduler;
import dev.sluice.support.json.Json;
import dev.sluice.support.json.JsonMembers;
import dev.sluice.web.http.LiveCalls;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Asks for the usage of one relayed stream whose caller did not, since the stream would otherwise count no tokens. If
 * the provider refuses the option, the question is withdrawn and the call sent again. Lives on the event loop.
 */
final class UsageQuestion {
    private static final String OPTIONS = "stream_options";
    private static final String INCLUDE_USAGE = "include_usage";
    private static final Set<Integer> BAD_REQUEST = Set.of(400, 422);

    /** Which models of which providers take the question, as far as this replica has seen. */
    static final class Experience {
        /** A provider may be upgraded, or the refusal may have had another cause. */
        private static final long ASK_AGAIN_MS = 3_600_000;

        /** Some servers answer under any name that a caller makes up. */
        private static final int MOST_MODELS = 1_000;

        private static final long TAKEN = 0;

        private final Map<String, Long> refusedUntil = new HashMap<>();
        private final Scheduler loop;

        Experience(Scheduler loop) {
            this.loop = loop;
        }

        private boolean refuses(String model) {
            return loop.now() < refusedUntil.getOrDefault(model, TAKEN);
        }

        private boolean takes(String model) {
            return Long.valueOf(TAKEN).equals(refusedUntil.get(model));
        }

        private void note(String model, boolean taken) {
            if (refusedUntil.size() >= MOST_MODELS) {
                refusedUntil.clear();
            }
            refusedUntil.put(model, taken ? TAKEN : loop.now() + ASK_AGAIN_MS);
        }
    }

    private final Experience experience;
    private final String model;
    private final ObjectNode options;
    private final Set<String> refusedBy = new HashSet<>();
    private String addressee = "";
    private boolean asked;

    private UsageQuestion(Experience experience, String model, ObjectNode options) {
        this.experience = experience;
        this.model = model;
        this.options = options;
    }

    /** For a call that streams. Null if its answer will have the usage anyway, or if its options make no sense. */
    static @Nullable UsageQuestion of(LiveCalls.Call call, Experience experience) {
        if (call.endpoint() != Endpoint.CHAT && call.endpoint() != Endpoint.COMPLETIONS) {
            return null;
        }
        byte[] own = fieldsOf(call.body()).value(OPTIONS);
        JsonNode given = own == null ? Json.MAPPER.createObjectNode() : Json.tree(own);
        return given instanceof ObjectNode options
                        && !options.path(INCLUDE_USAGE).asBoolean()
                ? new UsageQuestion(experience, call.estimate().model(), options.put(INCLUDE_USAGE, true))
                : null;
    }

    private static JsonMembers fieldsOf(byte[] body) {
        return new JsonMembers(body, 0, body.length, "The body");
    }

    /** The body with the question in it, unless this provider refuses that. */
    byte[] addedTo(byte[] body, Provider provider) {
        addressee = provider.name() + "/" + model;
        asked = !refusedBy.contains(addressee) && !experience.refuses(addressee);
        return asked ? fieldsOf(body).with(OPTIONS, options) : body;
    }

    /** Whether it was in the body that was sent last. */
    boolean asked() {
        return asked;
    }

    /** Only now is it plain that the question was the cause of an earlier refusal. */
    void streamBegan() {
        if (asked || refusedBy.contains(addressee)) {
            experience.note(addressee, asked);
        }
    }

    /** Whether the call is to be sent again without it. Not every provider says which field it minds. */
    boolean withdrawAfter(ProviderFailure failure) {
        if (!asked || failure.status() < 400) {
            return false;
        }
        String words = new String(failure.body(), UTF_8);
        boolean named = words.contains(OPTIONS) || words.contains(INCLUDE_USAGE);
        boolean suspect = BAD_REQUEST.contains(failure.status())
                && failure.code().equals(Fault.REJECTED.errorCode())
                && !experience.takes(addressee);
        return (named || suspect) && refusedBy.add(addressee);
    }

    /** Whether a chunk that has the usage has nothing else. Some providers add it to one that the caller needs. */
    static boolean isOnlyUsage(byte[] chunk) {
        return Json.tree(chunk).path("choices").valueStream().allMatch(UsageQuestion::saysNothing);
    }

    private static boolean saysNothing(JsonNode value) {
        if (value.isObject()) {
            return value.propertyStream()
                    .allMatch(field -> field.getKey().equals("index") || saysNothing(field.getValue()));
        }
        return value.isEmpty() && value.asText("").isEmpty();
    }
}
