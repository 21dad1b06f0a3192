package dev.sluice.provider.wire;

import dev.sluice.model.Endpoint;
import dev.sluice.model.RequestEstimate;

/** The body of a request that Sluice has written, with its estimate. */
public record ComposedRequest(Endpoint endpoint, byte[] body, RequestEstimate estimate) {
    /** Reads the whole body, so it belongs on the thread that wrote it. */
    public static ComposedRequest of(Endpoint endpoint, byte[] body) {
        return new ComposedRequest(endpoint, body, WireFormat.OPENAI.estimate(endpoint, body));
    }
}
