package dev.sluice.provider;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.sluice.quota.Observation;
import dev.sluice.task.Demand;
import dev.sluice.task.Json;
import dev.sluice.task.Target;
import dev.sluice.task.Waiting;
import org.jspecify.annotations.Nullable;

/** What {@link LiveQuota} and {@link Lender} tell each other. No prompt or answer is in it. */
final class LoanMessages {
    enum Phase {
        WAITING,
        IN_FLIGHT,
        OVER
    }

    /** From the borrower. A loan that is over has an ending if its request was sent. */
    record Status(
            String id, Phase phase, Target target, @Nullable Observation ending) {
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
            var demand = new Demand(fields.path(3).asInt(), fields.path(4).asInt());
            return new Status(
                    fields.path(0).asText(),
                    Phase.valueOf(fields.path(1).asText()),
                    new Target(fields.path(2).asText(), demand, 0),
                    fields.has(5) ? Observation.fromTree(fields.path(5)) : null);
        }
    }

    /** From the lender: the tokens that it counted against the provider's ceiling, or why there is no pass. */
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

    private LoanMessages() {}
}
