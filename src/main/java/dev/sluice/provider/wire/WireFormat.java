package dev.sluice.provider.wire;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;
import dev.sluice.quota.facts.Meter;
import io.vertx.core.MultiMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A provider's protocol: how a request is signed, how much it will draw, and what its answer means. It does no I/O. */
public interface WireFormat {
    /** OpenAI's API, in the dialects that docs/quota.md lists. */
    OpenAiFormat OPENAI = new OpenAiFormat();

    WireFormat ANTHROPIC = new AnthropicFormat();

    /** Judges the events of one streamed answer, in their order. */
    interface EventReader {
        Chunk read(byte[] data);

        /** Whether the protocol allows the stream to end here. */
        default boolean mayEnd() {
            return true;
        }
    }

    /** The route decides, since one provider may speak both. */
    static WireFormat of(Endpoint endpoint) {
        return endpoint == Endpoint.MESSAGES ? ANTHROPIC : OPENAI;
    }

    /** Adds the key, and the other headers that every request needs. A relayed call may bring some of its own. */
    void addHeaders(MultiMap request, @Nullable String key, MultiMap callers);

    /** The model that a request names and the tokens that it is likely to use. Refuses one that names no model. */
    RequestEstimate estimate(Endpoint endpoint, byte[] request);

    /** Refuses a request that no task could complete. The refusal names its field after {@code fieldPrefix}. */
    void checkForTask(Endpoint endpoint, byte[] request, String fieldPrefix);

    /** Whether the provider goes on with this request after its connection has ended. */
    boolean runsInBackground(Endpoint endpoint, byte[] request);

    /** The limits that an answer's headers announce. */
    List<Meter> meters(MultiMap headers, long now);

    /** Judges a whole answer to {@code request}. */
    Verdict judge(Endpoint endpoint, byte[] request, int status, MultiMap headers, byte[] body, long now);

    EventReader eventReader();
}
