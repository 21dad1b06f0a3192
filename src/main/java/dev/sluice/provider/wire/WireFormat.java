package dev.sluice.provider.wire;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.model.chat.request.ChatRequest;
import dev.langchain4j.model.chat.response.ChatResponse;
import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.quota.facts.Meter;
import io.vertx.core.MultiMap;
import java.util.List;

/** A provider's protocol: how to write a request, how much it will draw, and what its answer means. It does no I/O. */
public interface WireFormat {
    /** OpenAI's API, in the dialects that docs/quota.md lists. */
    WireFormat OPENAI = new OpenAiFormat();

    /** The model that a request names and the tokens that it is likely to use. Refuses one that names no model. */
    RequestEstimate estimate(Endpoint endpoint, byte[] request);

    /** Whether the provider would answer this request with a receipt, and do the work later. */
    boolean runsInBackground(Endpoint endpoint, byte[] request);

    /** The limits that an answer's headers announce. */
    List<Meter> meters(MultiMap headers, long now);

    /** Judges a whole answer to {@code request}. */
    Verdict judge(Endpoint endpoint, byte[] request, int status, MultiMap headers, byte[] body, long now);

    /** Judges the data of one event of a streamed answer. */
    Chunk judgeChunk(byte[] data);

    /** The body of a chat request. {@code strict} asks the provider to enforce a schema in it. */
    byte[] chatRequest(ChatRequest request, boolean strict);

    /** The text, finish reason and prompt tokens (0 if not reported) of an answer that was judged a success. */
    ChatResponse chatResponse(byte[] answer);

    byte[] embeddingRequest(String model, List<String> texts);

    /** The vectors of an answer that was judged a success, in the texts' order. Throws {@link MalformedAnswer}. */
    List<Embedding> embeddings(byte[] answer);
}
