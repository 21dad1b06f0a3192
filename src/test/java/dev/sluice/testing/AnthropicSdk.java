package dev.sluice.testing;

import com.anthropic.client.AnthropicClient;
import com.anthropic.client.okhttp.AnthropicOkHttpClient;
import com.anthropic.helpers.MessageAccumulator;
import com.anthropic.models.messages.Message;
import com.anthropic.models.messages.MessageCreateParams;

/** Anthropic's own client, pointed at a local server. It retries nothing. */
public final class AnthropicSdk implements AutoCloseable {
    public final AnthropicClient client;

    public AnthropicSdk(Client server, String key) {
        client = AnthropicOkHttpClient.builder()
                .baseUrl(server.uri("").toString())
                .apiKey(key)
                .maxRetries(0)
                .build();
    }

    public static MessageCreateParams asking(String model) {
        return MessageCreateParams.builder()
                .model(model)
                .maxTokens(100)
                .addUserMessage("Hi")
                .putAdditionalHeader("anthropic-beta", "novel-2031-01-01")
                .build();
    }

    public Message ask(String model) {
        return client.messages().create(asking(model));
    }

    /** Puts a streamed message together. The latch is released by its first event. */
    public Message stream(String model, Latch begun) {
        var whole = MessageAccumulator.create();
        try (var stream = client.messages().createStreaming(asking(model))) {
            stream.stream().peek(event -> begun.release()).forEach(whole::accumulate);
        }
        return whole.message();
    }

    @Override
    public void close() {
        client.close();
    }
}
