package dev.sluice.provider.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.model.Endpoint;
import io.vertx.core.MultiMap;

/** Builds answers from table cells: headers as {@code name=value; name=value}, and JSON with single quotes. */
final class Replies {
    /** 2027-01-15T08:00:00Z. */
    static final long NOW = 1_800_000_000_000L;

    static final String REQUEST = "{'model':'m','messages':[],'max_tokens':100,'previous_response_id':'r'}";

    private Replies() {}

    static MultiMap headers(String cell) {
        MultiMap headers = MultiMap.caseInsensitiveMultiMap();
        for (String header : cell == null ? new String[0] : cell.split("; ", -1)) {
            String[] parts = header.replace("~", "x-ratelimit-").split("=", 2);
            headers.add(parts[0], parts[1]);
        }
        return headers;
    }

    static byte[] json(String cell) {
        return cell == null ? new byte[0] : cell.replace('\'', '"').getBytes(UTF_8);
    }

    static Verdict chat(int status, String headers, String body) {
        return WireFormat.OPENAI.judge(Endpoint.CHAT, json(REQUEST), status, headers(headers), json(body), NOW);
    }

    static Verdict judge(Endpoint endpoint, String request, int status, String body) {
        return WireFormat.OPENAI.judge(endpoint, json(request), status, headers(null), json(body), NOW);
    }
}
