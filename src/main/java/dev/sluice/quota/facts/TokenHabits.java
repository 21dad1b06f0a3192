package dev.sluice.quota.facts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;

/**
 * Learns from a model's reported usage how many tokens a request will really take.
 *
 * <pre>
 * inputRatio = Σ reported input ÷ Σ estimated input       from 0.05 to 20
 * cachedPart = Σ reported cache reads ÷ Σ reported input
 * meanOutput = mean of the reported output                in all, each answer fades those before it by 0.95
 * longOutput = max(output, longOutput + (2 × meanOutput − longOutput) ÷ 20)
 * upperBound = max(1, inputRatio) × estimated input + (the output cap, or longOutput if there is none)
 * </pre>
 */
public final class TokenHabits {
    private static final double DECAY = 0.95;
    private static final double FIRST_GUESS_OF_OUTPUT = 512;

    private double estimatedInput;
    private double reportedInput;
    private double inputRatio = 1;
    private double cachedInput;
    private double answers;
    private double meanOutput = FIRST_GUESS_OF_OUTPUT;
    private double longOutput = 2 * FIRST_GUESS_OF_OUTPUT;

    public void learn(TokenDemand demand, Usage usage) {
        if (usage.inputTokens() > 0 && demand.promptTokens() > 0) {
            estimatedInput = DECAY * estimatedInput + demand.promptTokens();
            reportedInput = DECAY * reportedInput + (double) usage.inputTokens();
            cachedInput = DECAY * cachedInput + (double) usage.cachedTokens();
            inputRatio = Math.max(0.05, Math.min(20, reportedInput / estimatedInput));
        }
        answers = DECAY * answers + 1;
        meanOutput += ((double) usage.outputTokens() - meanOutput) / answers;
        longOutput = Math.max((double) usage.outputTokens(), longOutput + (2 * meanOutput - longOutput) / 20);
    }

    /** The prompt as this model's tokenizer is likely to count it. */
    public double input(TokenDemand demand) {
        return inputRatio * demand.promptTokens();
    }

    /** The same without what is likely to be read from the provider's cache, which a restart assumes to be cold. */
    public double uncachedInput(TokenDemand demand) {
        return cachedInput == 0 ? input(demand) : input(demand) * (1 - cachedInput / reportedInput);
    }

    public double likelyOutput(TokenDemand demand) {
        return demand.uncapped() ? meanOutput : Math.min(meanOutput, demand.outputCap());
    }

    public double likelyTotal(TokenDemand demand) {
        return input(demand) + likelyOutput(demand);
    }

    /** A count that the request is unlikely to pass by any provider's rule. */
    public long upperBound(TokenDemand demand) {
        double output = demand.uncapped() ? longOutput : demand.outputCap();
        return (long) Math.ceil(Math.max(demand.promptTokens(), input(demand)) + output);
    }

    public void save(ObjectNode saved) {
        saved.put("inputRatio", inputRatio).put("meanOutput", meanOutput).put("longOutput", longOutput);
    }

    public void restore(JsonNode saved) {
        inputRatio = saved.path("inputRatio").asDouble(inputRatio);
        meanOutput = saved.path("meanOutput").asDouble(meanOutput);
        longOutput = saved.path("longOutput").asDouble(longOutput);
    }
}
