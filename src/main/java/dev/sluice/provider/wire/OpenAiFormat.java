package dev.sluice.provider.wire;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.model.RequestShape;
import dev.sluice.quota.facts.Meter;
import io.vertx.core.MultiMap;
import java.util.List;

/** OpenAI's protocol, as OpenAI and the providers that imitate it speak it. */
final class OpenAiFormat implements WireFormat {
    @Override
    public RequestEstimate estimate(Endpoint endpoint, byte[] request) {
        return RequestShape.of(request).target(endpoint, request.length, "model");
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
    public Chunk judgeChunk(byte[] data) {
        return ReplyReader.judgeChunk(data);
    }

    @Override
    public byte[] chatRequest(ChatRequest request, boolean strict) {
        return LangChain4jCodec.chatRequest(request, strict);
    }

    @Override
    public ChatResponse chatResponse(byte[] answer) {
        return LangChain4jCodec.chatResponse(answer);
    }

    @Override
    public byte[] embeddingRequest(String model, List<String> texts) {
        return LangChain4jCodec.embeddingRequest(model, texts);
    }

    @Override
    public List<Embedding> embeddings(byte[] answer) {
        return LangChain4jCodec.embeddings(answer);
    }
}
