package dev.sluice.provider;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.provider.transport.Provider;
import java.net.URI;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyHeaderTest {
    @ParameterizedTest
    @CsvSource({
        "https://house.openai.azure.com/openai/v1, true",
        "https://House.OpenAI.Azure.com:443/openai/v1, true",
        "https://house.cognitiveservices.azure.com/openai/v1, true",
        "https://house.services.ai.azure.com/openai/v1, true",
        "https://house.openai.azure.us/openai/v1, true",
        "https://gateway.example/openai/deployments/house, true",
        "https://gateway.example/llm?api-version=preview, true",
        "http://gpu-box.westeurope.cloudapp.azure.com:8000/v1, false",
        "https://llama.eastus2.inference.ml.azure.com/v1, false",
        "https://myopenai.azure.com/v1, false",
        "https://house.openai.azure.com.example/v1, false"
    })
    void onlyAzureOpenAiGetsItsKeyAsApiKey(String baseUrl, boolean apiKey) {
        assertThat(Provider.isAzureOpenAi(URI.create(baseUrl))).isEqualTo(apiKey);
    }
}
