package dev.sluice.request.budget;

import static dev.sluice.request.budget.OutputCaps.MAX_COMPLETION_TOKENS;
import static dev.sluice.request.budget.OutputCaps.MAX_OUTPUT_TOKENS;
import static dev.sluice.request.budget.OutputCaps.MAX_TOKENS;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.node.LongNode;
import dev.sluice.model.Endpoint;
import dev.sluice.model.FinishReason;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.Usage;
import dev.sluice.provider.transport.Provider;
import dev.sluice.provider.wire.Fault;
import dev.sluice.request.Outcome;
import dev.sluice.request.ProviderFailure;
import dev.sluice.support.ApiError;
import dev.sluice.support.json.JsonMembers;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An output cap that Sluice has written into a request so that it fits a budget, and what came of that. */
public final class SentCap {
    /**
     * The cap, not the task, is why there is no whole answer.
     *
     * @param leastCap the least output with which to ask again
     */
    public record Setback(boolean cut, int leastCap) {
        /** The request's outcome in the ledger. */
        public String outcome() {
            return cut ? "cut_by_budget" : "cap_refused";
        }
    }

    private static final Setback ASK_AGAIN = new Setback(false, 0);
    private static final Setback ONLY_WHOLE = new Setback(false, Integer.MAX_VALUE);

    private static final Pattern NAMES_A_CAP =
            Pattern.compile("(?i)max(imum)?[ _]?(completion|output|new)?[ _]?tokens");
    private static final Pattern UNKNOWN_FIELD =
            Pattern.compile("(?i)unsupported|not supported|unrecogni[sz]ed|unknown|unexpected|extra[ _]|not permitted");

    private final OutputCaps caps;
    private final RequestEstimate estimate;
    private final Endpoint endpoint;
    private final Provider provider;
    private final String model;
    private final long output;
    private List<String> fields = List.of();
    private long perAnswer;

    /** {@code model} is the model's name at the provider, and {@code output} is for all the answers together. */
    SentCap(
            OutputCaps caps,
            RequestEstimate estimate,
            Endpoint endpoint,
            Provider provider,
            String model,
            long output) {
        this.caps = caps;
        this.estimate = estimate;
        this.endpoint = endpoint;
        this.provider = provider;
        this.model = model;
        this.output = output;
    }

    /** A caller's own cap is lowered in the field that the caller chose. Throws {@link ApiError} if there is no way. */
    byte[] writeInto(byte[] body) {
        JsonMembers request = members(body);
        Map<String, Long> own = new HashMap<>();
        for (String field : List.of(MAX_TOKENS, MAX_COMPLETION_TOKENS, MAX_OUTPUT_TOKENS)) {
            Double cap = request.kind(field).isNumeric() ? request.read(field, JsonParser::getDoubleValue) : null;
            if (cap != null && cap >= 1) {
                own.put(field, cap.longValue());
            }
        }
        long answers =
                Math.max(1, estimate.demand().mostOutput(1) / (own.isEmpty() ? 1 : Collections.max(own.values())));
        perAnswer = output / answers;
        if (perAnswer == 0) {
            throw new ApiError(400, "The request asks for more answers than there are tokens left.");
        }
        fields = own.isEmpty() ? List.of(caps.fieldFor(endpoint, provider, model)) : List.copyOf(own.keySet());
        byte[] capped = body;
        for (String field : fields) {
            capped = members(capped)
                    .with(field, LongNode.valueOf(Math.min(perAnswer, own.getOrDefault(field, perAnswer))));
        }
        return capped;
    }

    private static JsonMembers members(byte[] body) {
        return new JsonMembers(body, 0, body.length, "The request");
    }

    /** Null if the cap did no harm. Doubling keeps all the answers that are cut cheaper than the last cap. */
    @Nullable
    Setback judge(Outcome outcome) {
        if (fields.isEmpty()) {
            // The body could not be given a cap, and was not sent.
            return ONLY_WHOLE;
        }
        Usage usage = outcome.settlement().ending().usage();
        // An answer that stopped far short of the cap met a limit of the model's own.
        if (outcome.finishReason() == FinishReason.LENGTH && (usage == null || 2 * usage.outputTokens() >= perAnswer)) {
            return new Setback(true, (int) Math.min(Integer.MAX_VALUE, 2 * output));
        }
        ProviderFailure failure = outcome.failure();
        return failure != null && mayBeAboutTheCap(failure) ? learnFrom(failure.detail()) : null;
    }

    private static boolean mayBeAboutTheCap(ProviderFailure failure) {
        return failure.fault() == Fault.TOO_LARGE
                || (failure.code().equals("rejected")
                        && NAMES_A_CAP.matcher(failure.detail()).find());
    }

    private Setback learnFrom(String refusal) {
        if (!estimate.demand().uncapped()) {
            return ONLY_WHOLE;
        }
        boolean anotherWay;
        if (UNKNOWN_FIELD.matcher(refusal).find()) {
            anotherWay = endpoint == Endpoint.CHAT && caps.refusedField(provider, model, fields.get(0));
        } else {
            // Where the prompt is the larger part, the refusal says little about other requests.
            anotherWay = perAnswer > estimate.demand().promptTokens()
                    && caps.refusedSize(estimate.model(), perAnswer, Quote.mostInput(estimate), refusal);
        }
        return anotherWay ? ASK_AGAIN : ONLY_WHOLE;
    }
}
