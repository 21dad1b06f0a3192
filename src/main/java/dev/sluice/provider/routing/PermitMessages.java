package dev.sluice.provider.routing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Tenant;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Waiting;
import dev.sluice.quota.facts.Observation;
import dev.sluice.support.json.Json;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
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

    /**
     * From the replica with the live call. A permit that is over has an ending if its request was sent.
     *
     * @param failedAt the providers that have already failed the call
     * @param provider the one that was granted
     * @param width that of the answer's vectors, in a pool
     */
    record Status(
            String id,
            Phase phase,
            RequestEstimate target,
            Tenant tenant,
            @Nullable Observation ending,
            Set<String> failedAt,
            @Nullable String provider,
            @Nullable VectorWidth width) {
        static final String TOPIC = "loan";

        String toText() {
            ArrayNode fields = Json.MAPPER
                    .createArrayNode()
                    .add(id)
                    .add(phase.name())
                    .add(target.model())
                    .add(target.demand().promptTokens())
                    .add(target.demand().outputCap())
                    .add(ending == null ? null : ending.toTree())
                    .add(target.boundTo())
                    .add(provider);
            failedAt.forEach(fields.addArray()::add);
            fields.add(tenant.name());
            return (width == null ? fields : fields.add(width.options()).add(width.numbers())).toString();
        }

        static Status parse(String text) {
            JsonNode fields = Json.tree(text.getBytes(UTF_8));
            var demand = new TokenDemand(fields.path(3).asInt(), fields.path(4).asInt());
            return new Status(
                    fields.path(0).asText(),
                    Phase.valueOf(fields.path(1).asText()),
                    new RequestEstimate(
                            fields.path(2).asText(), demand, 0, fields.path(6).asLong()),
                    new Tenant(fields.path(9).asText(Tenant.DEFAULT.name())),
                    fields.hasNonNull(5) ? Observation.fromTree(fields.path(5)) : null,
                    fields.path(8).valueStream().map(JsonNode::asText).collect(Collectors.toSet()),
                    fields.path(7).textValue(),
                    fields.has(10)
                            ? new VectorWidth(
                                    fields.path(10).asInt(), fields.path(11).asInt())
                            : null);
        }
    }

    /**
     * From the dispatcher: the provider that it chose, or why there is no permit.
     *
     * @param tokens what it counted against that provider's ceiling
     * @param widths the model's {@link KnownWidths}
     */
    record Reply(
            String id,
            long tokens,
            @Nullable Waiting refusal,
            @Nullable String provider,
            Map<Integer, Integer> widths) {
        static final String TOPIC = "loan-reply";

        String toText() {
            return Json.MAPPER
                    .createArrayNode()
                    .add(id)
                    .add(tokens)
                    .add(refusal == null ? null : refusal.toTree())
                    .add(provider)
                    .add(KnownWidths.toTree(widths))
                    .toString();
        }

        static Reply parse(String text) {
            JsonNode fields = Json.tree(text.getBytes(UTF_8));
            return new Reply(
                    fields.path(0).asText(),
                    fields.path(1).asLong(),
                    fields.hasNonNull(2) ? Waiting.fromTree(fields.path(2)) : null,
                    fields.path(3).textValue(),
                    KnownWidths.fromTree(fields.path(4)));
        }
    }

    private PermitMessages() {}
}
