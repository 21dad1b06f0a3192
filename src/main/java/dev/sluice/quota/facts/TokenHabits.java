package dev.sluice.quota.facts;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.model.TokenDemand;
import dev.sluice.model.Usage;

/** How a model's reported usage compares with what was estimated from the requests. */
public final class TokenHabits {
    private static final double MEMORY = 0.95;
    private static final double FIRST_GUESS_OF_OUTPUT = 512;

    private double estimatedInput;
    private double reportedInput;
    private double inputRatio = 1;
    private double answers;
    private double meanOutput = FIRST_GUESS_OF_OUTPUT;
    private double longOutput = 2 * FIRST_GUESS_OF_OUTPUT;

    public void learn(TokenDemand demand, Usage usage) {
        if (usage.inputTokens() > 0 && demand.promptTokens() > 0) {
            estimatedInput = MEMORY * estimatedInput + demand.promptTokens();
            reportedInput = MEMORY * reportedInput + (double) usage.inputTokens();
            inputRatio = Math.max(0.05, Math.min(20, reportedInput / estimatedInput));
        }
        answers = MEMORY * answers + 1;
        meanOutput += ((double) usage.outputTokens() - meanOutput) / answers;
        longOutput = Math.max((double) usage.outputTokens(), longOutput + (2 * meanOutput - longOutput) / 20);
    }

    /** The prompt as this model's tokenizer is likely to count it. */
    public double input(TokenDemand demand) {
        return inputRatio * demand.promptTokens();
    }

    public double likelyOutput(TokenDemand demand) {
        return demand.uncapped() ? meanOutput : Math.min(meanOutput, demand.outputCap());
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
