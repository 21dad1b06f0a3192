package dev.sluice.dispatch;

import static dev.sluice.testing.Bodies.object;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.testing.Call;
import dev.sluice.testing.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An embeddings provider with a quota, on a {@link DispatchRig}'s clock. Its vectors come in any order. */
final class SimulatedEmbedder {
    static final int MEAN_LATENCY_MS = 500;

    /** One request. */
    record Seen(List<String> texts, int status) {}

    final List<Seen> seen = Collections.synchronizedList(new ArrayList<>());
    volatile boolean countsEachInput;
    volatile boolean announces = true;
    volatile long billedTokens;
    /** May answer a request that the quota has admitted in the provider's place. */
    volatile Function<List<String>, @Nullable Reply> fault = texts -> null;

    private final DispatchRig rig;
    private final Random random;
    private final MinuteLimit requests;
    private final MinuteLimit tokens;

    SimulatedEmbedder(DispatchRig rig, long seed, long rpm, long tpm) {
        this.rig = rig;
        this.random = new Random(seed);
        this.requests = new MinuteLimit(rpm);
        this.tokens = new MinuteLimit(tpm);
        rig.answer(this::answer);
        rig.latencyMs =
                call -> seen.get(seen.size() - 1).status == 200 ? MEAN_LATENCY_MS - 300 + random.nextInt(600) : 40;
    }

    static List<Integer> vectorOf(String text) {
        return List.of(text.hashCode() >> 16, text.hashCode() & 0xffff);
    }

    /** Its tokenizer differs from Sluice's estimate, and by text. */
    static long tokensOf(List<String> texts) {
        return texts.stream()
                .mapToLong(text -> 1 + text.length() * (18L + Math.floorMod(text.hashCode(), 9)) / 100)
                .sum();
    }

    /** The least time in which the quota admits so many requests and all that was billed, and a last answer comes. */
    double leastMs(double requestCount) {
        double minutes =
                Math.max(requestCount / (double) requests.perMinute, (double) billedTokens / (double) tokens.perMinute);
        return 60_000 * (minutes - MinuteLimit.FILL) + MEAN_LATENCY_MS;
    }

    long count(int status) {
        return seen.stream().filter(request -> request.status == status).count();
    }

    Reply answer(Call call) {
        JsonNode input = call.json().path("input");
        List<String> texts =
                input.isArray() ? input.valueStream().map(JsonNode::asText).toList() : List.of(input.asText());
        long charge = countsEachInput ? texts.size() : 1;
        boolean hasRequests = requests.has(charge, rig.now());
        Reply reply;
        if (tokens.has(tokensOf(texts), rig.now()) && hasRequests) {
            requests.level -= (double) charge;
            Reply odd = fault.apply(texts);
            reply = odd == null ? vectors(texts) : odd;
        } else {
            reply = Reply.error(429, "rate_limit_exceeded", "Slow down.");
            if (announces) {
                reply.header("retry-after-ms", Math.max(requests.msUntil(charge), tokens.msUntil(tokensOf(texts))));
            }
        }
        if (announces) {
            requests.announce(reply, "requests");
            tokens.announce(reply, "tokens");
        }
        seen.add(new Seen(texts, reply.status()));
        return reply;
    }

    synchronized Reply vectors(List<String> texts) {
        long used = tokensOf(texts);
        tokens.level -= (double) used;
        billedTokens += used;
        List<JsonNode> data = new ArrayList<>();
        texts.forEach(text -> data.add(object("index", data.size(), "embedding", vectorOf(text))));
        Collections.shuffle(data, random);
        return Reply.of(200, object("data", data, "usage", object("prompt_tokens", used, "total_tokens", used)));
    }
}
