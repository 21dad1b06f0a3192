package dev.sluice.provider;

import dev.sluice.quota.Meter;
import dev.sluice.quota.Observation;
import dev.sluice.task.Endpoint;
import io.vertx.core.MultiMap;
import java.util.List;

/** Reads providers' answers. So far it goes by the status alone. */
public final class ReplyReader {
    private ReplyReader() {}

    public static Verdict read(Endpoint endpoint, int status, MultiMap headers, byte[] body, long now) {
        return status == 200
                ? new Verdict(Observation.of(Observation.Kind.ANSWERED), null, null, null)
                : new Verdict(Observation.of(Observation.Kind.UNAVAILABLE), "provider_error", "HTTP " + status, null);
    }

    public static List<Meter> meters(MultiMap headers, long now) {
        return List.of();
    }

    public static Chunk readChunk(byte[] data) {
        return Chunk.PLAIN;
    }
}
