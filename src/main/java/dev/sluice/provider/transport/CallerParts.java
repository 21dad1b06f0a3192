package dev.sluice.provider.transport;

import io.vertx.core.MultiMap;

/**
 * What a relayed call brings to its request, besides the body.
 *
 * @param id of the model or the stored response in the path; empty if there is none
 * @param query as the caller encoded it; empty if there is none
 * @param headers all of the caller's, of which the wire format picks those that are passed on
 */
public record CallerParts(String id, String query, MultiMap headers) {
    static final CallerParts NONE = new CallerParts("", "", MultiMap.caseInsensitiveMultiMap());
}
