package dev.sluice.provider.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Observation;
import dev.sluice.support.json.Json;
import org.jspecify.annotations.Nullable;

/**
 * What {@link LivePermits} and {@link PermitServer} tell each other. No prompt or answer is in it. The topics keep
 * their old names, so that replicas of two versions understand each other during an upgrade.
 */
final class PermitMessages {
    enum Phase {
        WAITING,
        IN_FLIGHT,
        OVER
    }

    /** From the replica with the live call. A permit that is over has an ending if its request was sent. */
    record Status(
            String id,
            Phase phase,
            RequestEstimate target,
            @Nullable Observation ending) {
        static final String TOPIC = "loan";

        String toText() {
            ArrayNode fields = Json.MAPPER
                    .createArrayNode()
                    .add(id)
                    .add(phase.name())
                    .add(target.model())
                    .add(target.demand().promptTokens())
                    .add(target.demand().outputCap());
            return (ending == null ? fields : fields.add(ending.toTree())).toString();
        }

        static Status parse(String text) {
            JsonNode fields = Json.tree(text.getBytes(UTF_8));
            var demand = new TokenDemand(fields.path(3).asInt(), fields.path(4).asInt());
            return new Status(
                    fields.path(0).asText(),
                    Phase.valueOf(fields.path(1).asText()),
                    new RequestEstimate(fields.path(2).asText(), demand, 0),
                    fields.has(5) ? Observation.fromTree(fields.path(5)) : null);
        }
    }

    /** From the dispatcher: the tokens that it counted against the provider's ceiling, or why there is no permit. */
    record Reply(String id, long tokens, @Nullable Waiting refusal) {
        static final String TOPIC = "loan-reply";

        String toText() {
            ArrayNode fields = Json.MAPPER.createArrayNode().add(id).add(tokens);
            return (refusal == null ? fields : fields.add(refusal.toTree())).toString();
        }

        static Reply parse(String text) {
            JsonNode fields = Json.tree(text.getBytes(UTF_8));
            return new Reply(
                    fields.path(0).asText(),
                    fields.path(1).asLong(),
                    fields.has(2) ? Waiting.fromTree(fields.path(2)) : null);
        }
    }

    private PermitMessages() {}
}
