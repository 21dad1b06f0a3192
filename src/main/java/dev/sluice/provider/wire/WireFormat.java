package dev.sluice.provider.wire;

import dev.sluice.quota.Meter;
import dev.sluice.task.Endpoint;
import dev.sluice.task.Target;
import io.vertx.core.MultiMap;
import java.util.List;

/** A providers' protocol: how much a request in it will draw, and what an answer in it means. It does no I/O. */
public interface WireFormat {
    /** OpenAI's API, in the dialects that docs/quota.md lists. */
    WireFormat OPENAI = new OpenAiFormat();

    /** The model that a request names and the tokens that it is likely to use. Refuses one that names no model. */
    Target estimate(Endpoint endpoint, byte[] request);

    /** The limits that an answer's headers announce. */
    List<Meter> meters(MultiMap headers, long now);

    /** Judges a whole answer to {@code request}. */
    Verdict judge(Endpoint endpoint, byte[] request, int status, MultiMap headers, byte[] body, long now);

    /** Judges the data of one event of a streamed answer. */
    Chunk judgeChunk(byte[] data);
}
