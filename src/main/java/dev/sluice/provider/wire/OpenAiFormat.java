package dev.sluice.provider.wire;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.quota.facts.Meter;
import dev.sluice.support.ApiError;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpHeaders;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** OpenAI's protocol, as OpenAI and the providers that imitate it speak it. Steps write their requests in it. */
public final class OpenAiFormat implements WireFormat {
    @Override
    public void addHeaders(MultiMap request, @Nullable String key, MultiMap callers) {
        if (key != null) {
            request.set(HttpHeaders.AUTHORIZATION, "Bearer " + key);
        }
    }

    @Override
    public RequestEstimate estimate(Endpoint endpoint, byte[] request) {
        return RequestShape.of(request).target(endpoint, request.length, "model");
    }

    @Override
    public void checkForTask(Endpoint endpoint, byte[] request, String fieldPrefix) {
        if (runsInBackground(endpoint, request)) {
            throw ApiError.badField(fieldPrefix + "background", "cannot be true: a task waits for its answer itself");
        }
    }

    @Override
    public boolean runsInBackground(Endpoint endpoint, byte[] request) {
        return endpoint == Endpoint.RESPONSES && new SentRequest(request).isTrue("background");
    }

    @Override
    public List<Meter> meters(MultiMap headers, long now) {
        return RateHeaders.meters(headers, now);
    }

    @Override
    public Verdict judge(Endpoint endpoint, byte[] request, int status, MultiMap headers, byte[] body, long now) {
        return new ReplyReader(new SentRequest(request), status, headers, now).judge(endpoint, body);
    }

    @Override
    public EventReader eventReader() {
        return ReplyReader::judgeChunk;
    }

    /** The body of a chat request. {@code strict} asks the provider to enforce a schema in it. */
    public byte[] chatRequest(ChatRequest request, boolean strict) {
        return LangChain4jCodec.chatRequest(request, strict);
    }

    /** The text, finish reason and prompt tokens (0 if not reported) of an answer that was judged a success. */
    public ChatResponse chatResponse(byte[] answer) {
        return LangChain4jCodec.chatResponse(answer);
    }

    public byte[] embeddingRequest(String model, List<String> texts) {
        return LangChain4jCodec.embeddingRequest(model, texts);
    }

    /** The vectors of an answer that was judged a success, in the texts' order. Throws {@link MalformedAnswer}. */
    public List<Embedding> embeddings(byte[] answer) {
        return LangChain4jCodec.embeddings(answer);
    }
}
