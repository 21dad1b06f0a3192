package dev.sluice.web.openai;

import static dev.sluice.testing.Bodies.chatInput;
import static dev.sluice.testing.Bodies.lines;
import static dev.sluice.testing.Bodies.object;
import static dev.sluice.testing.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.openai.client.OpenAIClient;
import com.openai.client.okhttp.OpenAIOkHttpClient;
import com.openai.core.http.HttpResponse;
import com.openai.models.batches.Batch;
import com.openai.models.batches.BatchCreateParams;
import com.openai.models.files.FileCreateParams;
import com.openai.models.files.FilePurpose;
import dev.sluice.testing.Bodies;
import dev.sluice.testing.Client;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The official client, which checks every answer against its own models. */
final class Sdk implements AutoCloseable {
    static final String CHAT = "/v1/chat/completions";

    final OpenAIClient client;

    Sdk(Client api) {
        client = OpenAIOkHttpClient.builder()
                .baseUrl(api.uri("/v1").toString())
                .apiKey("unused")
                .responseValidation(true)
                .build();
    }

    static ObjectNode line(String customId, String url, JsonNode body) {
        return object("custom_id", customId, "method", "POST", "url", url, "body", body);
    }

    /** Chat lines whose ids and prompts count from 0. */
    static List<ObjectNode> chatLines(String model, int count) {
        return IntStream.range(0, count)
                .mapToObj(n -> line(String.valueOf(n), CHAT, chatInput(model, String.valueOf(n))))
                .toList();
    }

    String upload(String file) {
        return upload(file.getBytes(UTF_8));
    }

    String upload(byte[] file) {
        return client.files()
                .create(FileCreateParams.builder()
                        .file(file)
                        .purpose(FilePurpose.BATCH)
                        .build())
                .id();
    }

    String create(String fileId, String url) {
        return client.batches()
                .create(BatchCreateParams.builder()
                        .inputFileId(fileId)
                        .endpoint(BatchCreateParams.Endpoint.of(url))
                        .completionWindow(BatchCreateParams.CompletionWindow._24H)
                        .build())
                .id();
    }

    String start(List<ObjectNode> chatLines) {
        return create(upload(lines(chatLines)), CHAT);
    }

    Batch await(String id, Batch.Status status) {
        eventually(() -> assertThat(client.batches().retrieve(id).status()).isEqualTo(status));
        return client.batches().retrieve(id);
    }

    String download(String fileId) throws IOException {
        try (HttpResponse content = client.files().content(fileId)) {
            return new String(content.body().readAllBytes(), UTF_8);
        }
    }

    List<JsonNode> results(Optional<String> fileId) throws IOException {
        return download(fileId.orElseThrow()).lines().map(Bodies::parse).toList();
    }

    @Override
    public void close() {
        client.close();
    }
}
